"""The conversations that ChatGPT and Claude export."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from stash.domain.credentials import mask_text
from stash.domain.episodes import NewEpisode
from stash.domain.limits import EPISODE_BYTES
from stash.transfer.readers.cursor import Cursor
from stash.transfer.readers.json_entries import Entry
from stash.transfer.readers.rows import digest, labels, text_of, tidy

# ChatGPT marks citations, names and links with characters from the private use area.
_MARKUP = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]|【[\\d:]+†[^【】]*】")
# The parent of a Claude conversation's first message.
_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_PART_CHARACTERS = EPISODE_BYTES // 4

Key = TypeVar("Key", str, int)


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
        parents_of = {name: node.parent for name, node in self.mapping.items()}
        branch = ((name, self.mapping[name].message) for name in _branch(key, parents_of))
        return [(name, message) for name, message in branch if message]


def _branch(leaf: Key | None, parents: Mapping[Key, Key | None]) -> list[Key]:
    """The messages from the first down to the leaf."""
    branch: dict[Key, None] = {}
    while leaf is not None and leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def _visible(markup: re.Match[str]) -> str:
    """Return what the user saw in place of ChatGPT's markup: a name, a link or nothing."""
    match (markup[1] or "").split("\ue202"):
        case ["url", text, target]:
            return f"{text} ({target})" if target.startswith("http") else text
        case [kind, fields] if kind.endswith("entity"):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                return str(json.loads(fields)[1])
    return ""


def _count_set_aside(cursor: Cursor, count: int) -> None:
    if count:
        cursor.left_out["messages that were edited or regenerated"] += count


def read_chatgpt(cursor: Cursor, entry: Entry) -> Iterator[NewEpisode]:
    conversation = _ChatGptConversation.model_validate(entry.value)
    session = conversation.id or digest(conversation.title, conversation.create_time)
    moment = cursor.dates.read(conversation.create_time or None)
    chat = _Chat.of("chatgpt", session, conversation.title)
    shown = conversation.shown()
    _count_set_aside(
        cursor, sum(bool(n.message) for n in conversation.mapping.values()) - len(shown)
    )
    for key, message in shown:
        cursor.part = f"message {key[:64]}"
        role, parts = message.author.get("role"), (message.content or {}).get("parts")
        hidden = (message.metadata or {}).get("is_visually_hidden_from_conversation")
        text = _MARKUP.sub(_visible, text_of(parts)).strip()
        if role in ("user", "assistant") and message.recipient in (None, "all") and not hidden:
            moment = cursor.dates.read(message.create_time or None) or moment
            if not text:
                cursor.left_out["messages without text"] += 1
            yield from chat.turn(key, role, text, moment)
        elif text:
            cursor.left_out["system and tool messages"] += 1


class _ClaudeAttachment(_Shape):
    file_name: str | None = None
    extracted_content: str | None = None


class _ClaudeMessage(_Shape):
    uuid: str | None = None
    parent_message_uuid: str | None = None
    sender: str
    text: str | None = None
    content: list[dict[str, Any]] | None = None
    created_at: str | None = None
    attachments: list[_ClaudeAttachment] | None = None


class _ClaudeConversation(_Shape):
    uuid: str | None = None
    name: str | None = None
    created_at: str | None = None
    current_leaf_message_uuid: str | None = None
    chat_messages: list[_ClaudeMessage]

    def shown(self) -> list[int]:
        """The places of the messages on the latest branch."""
        places = {message.uuid: at for at, message in enumerate(self.chat_messages) if message.uuid}
        named = [message.parent_message_uuid for message in self.chat_messages]
        if not any(parent in places for parent in named):
            return list(range(len(named)))
        # A message that does not say what it answers follows the one before it.
        parents = {
            at: None if parent == _NO_PARENT else places.get(parent or "", at - 1)
            for at, parent in enumerate(named)
        }
        leaves = set(parents).difference(parents.values()) or set(parents)
        latest = max(leaves, key=lambda at: (self.chat_messages[at].created_at or "", at))
        return _branch(places.get(self.current_leaf_message_uuid or "", latest), parents)


def read_claude(cursor: Cursor, entry: Entry) -> Iterator[NewEpisode]:
    conversation = _ClaudeConversation.model_validate(entry.value)
    session = conversation.uuid or digest(conversation.name, conversation.created_at)
    chat, shown = _Chat.of("claude", session, conversation.name), conversation.shown()
    _count_set_aside(cursor, len(conversation.chat_messages) - len(shown))
    for place in shown:
        message, cursor.part = conversation.chat_messages[place], f"message {place + 1}"
        key = message.uuid or str(place + 1)
        moment = cursor.dates.read(message.created_at or conversation.created_at)
        # `text` also holds the model's thinking and placeholders for tool calls.
        blocks = [block for block in message.content or () if block.get("type") == "text"]
        if not (text := text_of(blocks if message.content else message.text)):
            cursor.left_out["messages without text"] += 1
        role = "assistant" if message.sender.lower() == "assistant" else "user"
        yield from chat.turn(key, role, text, moment)
        for count, attachment in enumerate(message.attachments or (), 1):
            if attachment.extracted_content:
                # A document that the user shared is not the user's own word.
                text = tidy(f"{attachment.file_name or ''}\n\n{attachment.extracted_content}")
                yield from chat.turn(f"{key}:file{count}", "tool", text, moment)


class _Chat(NamedTuple):
    source: str
    session: str
    tags: list[str]

    @classmethod
    def of(cls, source: str, session: str, title: str | None) -> "_Chat":
        return cls(source, session, labels([mask_text(title or "").replace(",", "")[:200]]))

    def turn(self, key: str, role: str, text: str, at: datetime | None) -> Iterator[NewEpisode]:
        """Nobody can shorten a message inside an export, so one past the limit is split."""
        size = len(text.encode(errors="replace"))
        step = EPISODE_BYTES if size <= EPISODE_BYTES else _PART_CHARACTERS
        # A credential that a cut had halved would not be known for one.
        text = text if size <= EPISODE_BYTES else mask_text(text)
        for start in range(0, len(text), step):
            if (part := text[start : start + step]).strip():
                ref = f"{self.source}:{self.session}:{key}" + (f":{start}" if start else "")
                yield NewEpisode(part, at, None, role, self.session, self.source, self.tags, ref)
