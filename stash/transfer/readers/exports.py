"""What ChatGPT, Claude and Mem0 export."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from stash.domain.episodes import NewEpisode
from stash.domain.errors import InvalidInputError
from stash.domain.limits import EPISODE_BYTES
from stash.transfer.readers.cursor import Cursor
from stash.transfer.readers.rows import digest, label, labels, text_of, tidy

# ChatGPT marks citations with characters from the private use area.
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201")
_PART_CHARACTERS = EPISODE_BYTES // 4


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _ChatGptMessage(_Shape):
    author: dict[str, Any]
    content: dict[str, Any] | None = None
    create_time: float | str | None = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class _ChatGptNode(_Shape):
    message: _ChatGptMessage | None = None
    parent: str | None = None


class _ChatGptConversation(_Shape):
    id: str | None = Field(None, validation_alias=AliasChoices("conversation_id", "id"))
    title: str | None = None
    create_time: float | str | None = None
    current_node: str | None = None
    mapping: dict[str, _ChatGptNode]

    def shown(self) -> list[tuple[str, _ChatGptMessage]]:
        """The branch that the user last saw, without the edited and regenerated messages."""
        parents = {node.parent for node in self.mapping.values()}
        last_leaf = next((key for key in reversed(self.mapping) if key not in parents), None)
        key = self.current_node if self.current_node in self.mapping else last_leaf
        branch: dict[str, _ChatGptMessage | None] = {}
        while key and key in self.mapping and key not in branch:
            branch[key] = self.mapping[key].message
            key = self.mapping[key].parent
        return [(key, message) for key, message in reversed(branch.items()) if message]


def read_chatgpt(cursor: Cursor, entry: Any) -> Iterator[NewEpisode]:
    conversation = _ChatGptConversation.model_validate(entry)
    session = conversation.id or digest(conversation.title, conversation.create_time)
    moment = cursor.dates.read(conversation.create_time or None)
    for key, message in conversation.shown():
        cursor.part = f"message {key[:64]}"
        role = message.author.get("role")
        hidden = (message.metadata or {}).get("is_visually_hidden_from_conversation")
        text = _CITATION.sub("", text_of((message.content or {}).get("parts"))).strip()
        if role in ("user", "assistant") and message.recipient in (None, "all") and not hidden:
            moment = cursor.dates.read(message.create_time or None) or moment
            turn = NewEpisode(text, moment, role=role, ref=f"chatgpt:{session}:{key}")
            yield from _in_parts(turn, "chatgpt", session, conversation.title)
        elif text:
            cursor.left_out["system and tool messages"] += 1


class _ClaudeAttachment(_Shape):
    file_name: str | None = None
    extracted_content: str | None = None


class _ClaudeMessage(_Shape):
    uuid: str | None = None
    sender: str
    text: str | None = None
    content: list[dict[str, Any]] | None = None
    created_at: str | None = None
    attachments: list[_ClaudeAttachment] | None = None


class _ClaudeConversation(_Shape):
    uuid: str | None = None
    name: str | None = None
    created_at: str | None = None
    chat_messages: list[_ClaudeMessage]


def read_claude(cursor: Cursor, entry: Any) -> Iterator[NewEpisode]:
    conversation = _ClaudeConversation.model_validate(entry)
    session = conversation.uuid or digest(conversation.name, conversation.created_at)
    for number, message in enumerate(conversation.chat_messages, 1):
        cursor.part = f"message {number}"
        # `text` also holds the model's thinking and placeholders for tool calls.
        blocks = [block for block in message.content or () if block.get("type") == "text"]
        turn = NewEpisode(
            text_of(blocks if message.content else message.text),
            cursor.dates.read(message.created_at or conversation.created_at),
            role="assistant" if message.sender.lower() == "assistant" else "user",
            ref=f"claude:{session}:{message.uuid or number}",
        )
        yield from _in_parts(turn, "claude", session, conversation.name)
        for count, attachment in enumerate(message.attachments or (), 1):
            if attachment.extracted_content:
                # A document that the user shared is not the user's own word.
                text = tidy(f"{attachment.file_name or ''}\n\n{attachment.extracted_content}")
                shared = replace(turn, content=text, role="tool", ref=f"{turn.ref}:file{count}")
                yield from _in_parts(shared, "claude", session, conversation.name)


def _in_parts(
    turn: NewEpisode, source: str, session: str, title: str | None
) -> Iterator[NewEpisode]:
    """Nobody can shorten a message inside an export, so one past the limit is split."""
    tags = labels([(title or "").replace(",", "")[:200]])
    size = len(turn.content.encode(errors="replace"))
    step = EPISODE_BYTES if size <= EPISODE_BYTES else _PART_CHARACTERS
    for start in range(0, len(turn.content), step):
        if (part := turn.content[start : start + step]).strip():
            ref = f"{turn.ref}:{start}" if start else turn.ref
            yield replace(turn, content=part, ref=ref, source=source, session=session, tags=tags)


class _Mem0Memory(_Shape):
    id: str
    memory: str
    created_at: str | None = Field(None, validation_alias=AliasChoices("created_at", "createdAt"))
    updated_at: str | None = Field(None, validation_alias=AliasChoices("updated_at", "updatedAt"))
    expiration_date: str | None = None
    user_id: str | None = Field(None, validation_alias=AliasChoices("user_id", "userId"))
    agent_id: str | None = None
    actor_id: str | None = None
    run_id: str | None = None
    role: str | None = None
    categories: list[str] | None = None
    metadata: dict[str, Any] | None = None


def read_mem0(cursor: Cursor, entry: Any) -> NewEpisode:
    memory = _Mem0Memory.model_validate(entry)
    if not (content := tidy(memory.memory)):
        raise InvalidInputError("`memory` is empty. Remove the entry.")
    details = {"user_id": memory.user_id, "agent_id": memory.agent_id, **(memory.metadata or {})}
    tags = [f"{name}:{value}" for name, value in details.items() if _is_short(value)]
    return NewEpisode(
        content,
        occurred_at=cursor.dates.read(memory.created_at or memory.updated_at),
        speaker=label(memory.actor_id or memory.user_id or memory.agent_id),
        role=memory.role if memory.role in ("user", "assistant") else None,
        session=label(memory.run_id),
        source="mem0",
        tags=labels([*(memory.categories or ()), *tags]),
        ref=f"mem0:{memory.id}",
        expires_at=cursor.dates.read(memory.expiration_date),
    )


def _is_short(value: Any) -> bool:
    return isinstance(value, str | int | float) and 0 < len(str(value)) <= 200
