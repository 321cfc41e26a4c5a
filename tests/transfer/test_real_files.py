"""Files as other programs really write them, with invented content."""

import json

import pytest

from tests.transfer import samples
from tests.transfer.samples import json_lines
from tests.transfer.test_readers import read, said, staged_from, utc, zipped

ROOT = "00000000-0000-4000-8000-000000000000"
SESSION = "0f8fad5b-d9cb-469f-a165-70867728950e"


@pytest.fixture
def folder_of(tmp_path):
    """Imports a folder of these files, and gives the episodes and all of the notices."""

    def read_folder(files):
        for name, content in files.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        items, notices = staged_from(tmp_path / "in")
        return [item.episode for item in items], " ".join(notices)

    return read_folder


def texts(episodes):
    return [episode.content for episode in episodes]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ('entity\ue202["people","Baruch Spinoza","philosopher"]', "Baruch Spinoza"),
        ('product_entity\ue202["turn0product1","A \\"big\\" kiln"]', 'A "big" kiln'),
        ("url\ue202the guide\ue202https://kiln.example", "the guide (https://kiln.example)"),
        ("url\ue202the guide\ue202turn0search1", "the guide"),
        ("cite\ue202turn0search1\ue202turn0search2", ""),
        ("entity\ue202[broken", ""),
    ],
)
def test_chatgpts_markup_becomes_what_the_user_saw(markup, shown):
    chat = samples.chatgpt_conversation()
    chat["mapping"]["answer"]["message"]["content"]["parts"] = [f"See \ue200{markup}\ue201."]
    assert read("conversations.json", json.dumps([chat]))[1].content == f"See {shown}."


@pytest.mark.parametrize(
    ("parents", "leaf", "shown"),
    [
        ([ROOT, "0", "1", "2", "1", "4"], None, "0145"),
        ([ROOT, "0", "1", "2", "1", "4"], "3", "0123"),
        ([ROOT, "0", ROOT, "2"], None, "23"),
        ([ROOT, ROOT, ROOT], None, "012"),
        ([None, "0", "lost", None], None, "0123"),
    ],
)
def test_a_claude_export_gives_the_latest_branch(parents, leaf, shown):
    messages = [
        {"uuid": str(n), "parent_message_uuid": parent, "sender": "human", "text": str(n)}
        for n, parent in enumerate(parents)
    ]
    chat = {"uuid": "k", "chat_messages": messages, "current_leaf_message_uuid": leaf}
    assert "".join(texts(read("conversations.json", json.dumps([chat])))) == shown


def test_of_nested_archives_the_conversations_are_read_and_the_uploads_are_not():
    inner = {"conversations-000.json": [samples.chatgpt_conversation()], "recipe.md": b"Theirs"}
    archive = {
        "Activity/Conversations_1-chatgpt-0001.zip": zipped(inner),
        "Activity/Files_1-files-0001.zip": zipped({"essay.txt": b"Theirs"}),
        "Activity/broken.zip": b"PK",
    }
    for export in (archive, inner):
        assert texts(read("export.zip", zipped(export))) == ["I keep bees in Ashby.", "Lovely."]


def test_a_folder_of_claudes_archives_gives_conversations_and_memories(folder_of):
    memory = {
        "conversations_memory": "Odalys fires pots.",
        "project_memories": {"p1": "The kiln is electric."},
        "memory_files": [{"path": "glaze.md", "content": "Likes ash glaze."}],
    }
    episodes, notices = folder_of(
        {
            "conversations-000.zip": zipped(
                {"conversations.json": [samples.claude_conversation()]}
            ),
            "memories-000.zip": zipped({"memories/account.json": memory}),
            "frames-000.zip": zipped({"artifacts/a/page.md": b"Not a note"}),
        }
    )
    assert texts(episodes[3:]) == [
        "Odalys fires pots.",
        "The kiln is electric.",
        "Likes ash glaze.",
    ]
    assert "other files of the export (1)" in notices


def test_an_archive_of_notes_is_read_unless_it_lies_beside_the_notes_themselves(folder_of):
    files = {"Part-1.zip": zipped({"a.md": b"Old"})}
    assert texts(folder_of(files)[0]) == ["Old"]
    episodes, notices = folder_of({**files, "a.md": "New"})
    assert (texts(episodes), "zip archives" in notices) == (["New"], True)


def test_mem0s_fields_mean_what_they_mean_there(folder_of):
    page = {**samples.mem0_dump("Was told to rest"), "next": "?page=2"}
    page["results"][0] |= {"attributed_to": "assistant", "expiration_date": "2030-01-31"}
    [memory], notices = folder_of({"page.json": json.dumps(page)})
    assert (memory.role, memory.speaker, memory.expires_at) == ("assistant", None, utc(2030, 2, 1))
    assert memory.metadata == {"topic": "health"}
    assert "page.json is one page" in notices


@pytest.mark.parametrize(
    "table",
    [
        "Actor,Type,Content\nuser,message,I keep bees\n",
        ",Type,Content\n0,note,I keep bees\n",
        "Notes\n\nActor;Type;Content\nuser;message;I keep bees\n",
        "Content,Actor,Type\nI keep bees,user,message\n",
    ],
)
def test_a_row_of_field_names_is_not_the_header(table):
    assert texts(read("a.csv", table)) == ["I keep bees"]


def test_a_job_is_not_a_role_in_a_chat_and_ai_is_a_name():
    table = "Name,Role,Notes\nOdalys,Developer,Owns billing\nIlse,Nurse,Away\nAi,,I keep bees\n"
    rows = [(e.speaker, e.role, e.metadata) for e in read("staff.csv", table)]
    jobs = [("Odalys", None, {"role": "Developer"}), ("Ilse", None, {"role": "Nurse"})]
    assert rows == [*jobs, ("Ai", None, None)]
    chat = [{"role": role, "content": role} for role in ("developer", "user", "ipython")]
    assert said(read("a.json", json.dumps(chat))) == [("user", "user"), ("tool", "ipython")]


@pytest.mark.parametrize("time", ["9 PM", "9pm", "21.00", "21h00", "21.00.00", "9.00 PM"])
@pytest.mark.parametrize("row", ["2024-03-01,{}", "2024-03-01 {},", "2024-03-01 00:00:00,{}"])
def test_a_time_of_day_is_read_as_people_write_it(row, time):
    [episode] = read("a.csv", f"date,time,text\n{row.format(time)},Tea\n")
    assert episode.occurred_at == utc(2024, 3, 1, 21)


def test_what_is_not_read_of_a_row_is_named(folder_of):
    photo = {"from": "Ilse", "photo": "a.jpg", "text": ""}
    linked = {"from": "Ilse", "text": ["See ", {"type": "link", "text": "kiln.example"}, " today"]}
    episodes, notices = folder_of(
        {
            "a.csv": "date,time,text,text\n2024-03-01,teatime,Tea,More\n",
            "b.json": json.dumps({"messages": [photo, {**linked, "mood": "calm"}]}),
        }
    )
    assert texts(episodes) == ["Tea", "See kiln.example today"]
    for cause in ("column 'time'", "column 'text (4)'", "key 'mood'", "rows without text (1)"):
        assert cause in notices


def test_a_vault_is_imported_around_its_templates_and_oddities(folder_of):
    episodes, notices = folder_of(
        {
            "a.md": "---\ndate: 2024-03-01\nplace:\n  town: Ashby\ntags: [bees]\n---\nSwarm.",
            "b.md": "---\ndate: spring\n---\nSow.",
            "c.txt": "Café".encode("utf-16"),
            "d.txt": "Café".encode("cp1252"),
            "e.json": "// Settings\n{}",
            "templates/daily.md": '---\ndate: "{{date}}"\n---\n# Today',
            "templates/weekly.md": "---\ndate: {{date:YYYY}}\n---\n# This week",
        }
    )
    assert texts(episodes) == ["place: town: Ashby\n\nSwarm.", "date: spring\n\nSow.", "Café"]
    assert (episodes[0].occurred_at, episodes[0].tags) == (utc(2024, 3, 1), ["bees"])
    for cause in (
        "templates (2)",
        "e.json",
        "dates that are not full",
        "d.txt, line 1: this is not UTF-8",
    ):
        assert cause in notices


@pytest.mark.parametrize(
    ("name", "text", "stored"),
    [
        ("Ottoline Brack.md", "Allergic.", "Ottoline Brack\n\nAllergic."),
        (f"Kiln log {'a' * 32}.md", "Cone 6.", "Kiln log\n\nCone 6."),
        ("李明.md", "对花生过敏", "李明\n\n对花生过敏"),
        ("kiln-log.md", "# Kiln log\nCone 6.", "# Kiln log\nCone 6."),
        ("2024-03-01.md", "Cone 6.", "Cone 6."),
        ("README.md", "Cone 6.", "Cone 6."),
    ],
)
def test_a_notes_name_is_its_title_unless_it_adds_nothing(name, text, stored):
    assert texts(read(name, text)) == [stored]


def test_the_mcp_memory_servers_graph_gives_a_sentence_for_each_entry():
    entity = {"name": "Ilse", "entityType": "person", "observations": ["Keeps bees", "Is tall"]}
    bare = {"name": "Tern", "entityType": "company", "observations": []}
    relation = {"from": "Ilse", "to": "Tern", "relationType": "works_at"}
    lines = [
        {"type": "entity", **entity},
        {"type": "entity", **bare},
        {"type": "relation", **relation},
    ]
    episodes = read("memory.jsonl", json_lines(*lines))
    assert texts(episodes) == [
        "Ilse: Keeps bees",
        "Ilse: Is tall",
        "Tern (company)",
        "Ilse works at Tern.",
    ]
    whole = {"entities": [entity, bare], "relations": [relation]}
    assert read("memory.json", json_lines(*lines)) == episodes == read("a.json", json.dumps(whole))


def test_a_codex_transcript_goes_to_its_project(tmp_path):
    lines = [
        {"type": "session_meta", "payload": {"id": "s1", "cwd": "/larkspur"}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Deploy it."}},
    ]
    (tmp_path / "rollout-1.jsonl").write_text(json_lines(*lines))
    [item], _ = staged_from(tmp_path, project_of=lambda folder: "/projects" + folder)
    assert (item.episode.content, item.namespace) == ("Deploy it.", "/projects/larkspur")


def test_claude_codes_working_files_are_not_notes(folder_of):
    episodes, notices = folder_of(
        {
            f"p/{SESSION}.jsonl": samples.transcript(),
            f"p/{SESSION}/session-memory/summary.md": "A recalled secret",
            "p/gone/tool-results/a.txt": "A recalled secret",
            "p/gone/tool-results/b.json": '[{"type": "text", "text": "A recalled secret"}]',
            "p/memory/index.md": "A note",
        }
    )
    assert texts(episodes) == ["Deploy from harbor.", "Switched to harbor.", "A note"]
    assert "working files of Claude Code (3)" in notices
