"""Small exports in other programs' formats, with invented content."""

import json


def json_lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def _node(parent, role, parts, time=None, **extra):
    content = {"content_type": "text", "parts": parts}
    message = {"author": {"role": role}, "create_time": time, "content": content, **extra}
    return {"parent": parent, "message": message}


def chatgpt_conversation(name="c1"):
    image = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-1"}
    hidden = {"is_visually_hidden_from_conversation": True}
    return {
        "conversation_id": name,
        "title": "Bees, mostly",
        "create_time": 1683100800.5,
        "current_node": "answer",
        "mapping": {
            "root": {"parent": None, "message": None},
            "system": _node("root", "system", [""], metadata=hidden),
            "question": _node("system", "user", [image, "I keep bees in Ashby."]),
            "search": _node("question", "assistant", ["bees ashby"], 1683100810, recipient="web"),
            "answer": _node(
                "search", "assistant", ["Lovely.\ue200cite\ue202turn0\ue201"], 1683100860
            ),
            "regenerated": _node("question", "assistant", ["An answer set aside."], 1683100900),
        },
    }


def claude_conversation():
    return {
        "uuid": "k1",
        "name": "Kiln",
        "created_at": "2024-06-01T08:00:00.000000Z",
        "chat_messages": [
            {
                "uuid": "m1",
                "sender": "human",
                "text": "My kiln fires at 1200 C.",
                "content": [],
                "created_at": "2024-06-01T08:00:05.000000Z",
                "attachments": [{"file_name": "log.txt", "extracted_content": "Cone 6, slow."}],
            },
            {
                "uuid": "m2",
                "sender": "assistant",
                "text": "Let me think. That is hot.",
                "content": [
                    {"type": "thinking", "thinking": "Let me think."},
                    {"type": "text", "text": "That is hot."},
                ],
                "created_at": "2024-06-01T08:00:09.000000Z",
            },
        ],
    }


def mem0_dump(text="Is allergic to latex"):
    memory = {
        "id": "7f0c",
        "memory": text,
        "hash": "0" * 32,
        "metadata": {"topic": "health"},
        "created_at": "2024-07-20T01:30:36.275141-07:00",
        "updated_at": None,
        "user_id": "ilvane",
    }
    return {"results": [memory], "relations": []}


def transcript(folder="/work/larkspur"):
    line = {"sessionId": "s1", "cwd": folder, "timestamp": "2025-02-03T10:00:00.000Z"}
    answer = {"role": "assistant", "content": [{"type": "text", "text": "Switched to harbor."}]}
    return json_lines(
        {"type": "summary", "summary": "Deploys", "leafUuid": "u2"},
        {**line, "type": "user", "uuid": "u1", "message": {"content": "Deploy from harbor."}},
        {**line, "type": "assistant", "uuid": "u2", "message": answer},
    )
