"""A chat message or a table's row, whatever its fields are called."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter

from stash.domain.credentials import mask_text
from stash.domain.episodes import Claim, NewEpisode
from stash.domain.errors import InvalidInputError
from stash.domain.text import clean_text
from stash.transfer.readers.cursor import Cursor
from stash.transfer.readers.items import Item

# The names of each field, the best first, in lower case and without separators.
NAMES = {
    "content": "content text message memory body note notes msg value parts comment description",
    "title": "title subject",
    "occurred_at": "occurredat timestamp datetime createdat created createtime sentat date when ts",
    "time": "time",
    "speaker": "speaker author sender from name username user who",
    "role": "role",
    "session": "session sessionid conversationid conversation threadid thread chatid",
    "source": "source",
    "tags": "tags tag labels categories category",
    "ref": "ref",
    "expires_at": "expiresat",
    "facts": "facts",
}
_FIELDS = {
    name: (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names.split())
}
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model", "gpt", "chatgpt"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_NOT_TEXT = ("tool_calls", "function_call", "attachments", "files")
_TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d")
_CLAIMS = TypeAdapter(list[Claim])


@lru_cache(maxsize=1024)
def _keyword(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)).lower()


def field_of(name: str) -> tuple[str, int] | None:
    """The field that a column or key stands for, and how good a name it is for that."""
    return _FIELDS.get(_keyword(name[:64]))


def fields_of(given: Mapping[str, Any]) -> dict[str, Any]:
    known = sorted((*field, name) for name in given if (field := field_of(name)))
    return {field: given[name] for field, _, name in reversed(known) if given[name] is not None}


def tidy(text: str) -> str:
    """The same text whichever system saved it."""
    text = clean_text(text).replace("\r\n", "\n").replace("\N{NO-BREAK SPACE}", " ")
    return unicodedata.normalize("NFC", text).strip()


def label(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("name") or value.get("username") or value.get("role") or value.get("id")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else tidy(str(value)) or None


def labels(value: Any) -> list[str]:
    given = value if isinstance(value, list) else re.split("[,;]", str(value or ""))
    return list(dict.fromkeys(filter(None, map(label, given))))


def text_of(content: Any) -> str:
    """Plain text, or the text parts of a message with images and tool calls."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        if content.get("type") == "tool_result":
            return ""
        return text_of(content.get("text") or content.get("parts"))
    return "" if content is None or isinstance(content, bool) else tidy(str(content))


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


class Rows:
    """Reads one file's rows. A row without a `ref` gets one, so that a second run knows it."""

    _REMEMBERED = 100_000

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._repeats: dict[str, int] = {}
        self._chat: str | None = None

    def start_chat(self) -> None:
        self._chat = None

    def read(self, given: Mapping[str, Any], shared: Mapping[str, Any]) -> Item | None:
        """`shared` has the fields that the row takes from its conversation."""
        fields = {**shared, **fields_of(given)}
        role, speaker = _who(fields)
        content = text_of(fields.get("content"))
        if role == "system":
            self._cursor.left_out["system prompts"] += 1
            return None
        if not content:
            if isinstance(fields.get("content"), list) or any(map(given.get, _NOT_TEXT)):
                self._cursor.left_out["messages without text"] += 1
                return None
            raise InvalidInputError("there is no text. Fill in `content`, or remove the row.")
        title = label(fields.get("title"))
        episode = NewEpisode(
            f"{title}\n\n{content}" if title else content,
            occurred_at=self._cursor.dates.read(_when(fields)),
            speaker=speaker,
            role=role,
            session=label(fields.get("session")),
            source=label(fields.get("source")),
            tags=labels(fields.get("tags")),
            ref=label(fields.get("ref")),
            expires_at=self._cursor.dates.read(fields.get("expires_at")),
            claims=_claims(fields.get("facts")),
        )
        ref, session = episode.ref or self._ref(episode), episode.session
        if role and not session:
            # Named after its first message, which stays the same when the file grows or moves.
            session = self._chat = self._chat or f"chat-{digest(ref)[:12]}"
        return Item(replace(episode, ref=ref, session=session), "refuse" if episode.ref else "keep")

    def _ref(self, episode: NewEpisode) -> str:
        """From what the row says: a file's own ids often start at 1 in every file."""
        said = digest(
            mask_text(episode.content),
            episode.occurred_at and episode.occurred_at.timestamp(),
            episode.speaker,
            episode.role,
            episode.session,
        )
        if len(self._repeats) >= self._REMEMBERED:
            self._repeats.clear()
        count = self._repeats[said] = self._repeats.get(said, 0) + 1
        return f"row:{said}" if count == 1 else f"row:{said}:{count}"


def _who(fields: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """A name in place of a role is the speaker, and a role in place of a name is the role."""
    named, speaker = label(fields.get("role")), label(fields.get("speaker"))
    if named:
        role = _ROLES.get(_keyword(named[:64]))
        return role, speaker or (None if role else named)
    role = _ROLES.get(_keyword((speaker or "")[:64]))
    return (None if role == "system" else role), speaker


def _when(fields: Mapping[str, Any]) -> Any:
    day, time = fields.get("occurred_at"), fields.get("time")
    if day and time and _TIME_OF_DAY.match(str(time).strip()) and ":" not in str(day):
        return f"{day} {time}"
    return day or time


def _claims(given: Any) -> list[Claim]:
    if not given:
        return []
    claims = _CLAIMS.validate_json(given) if isinstance(given, str) else given
    return _CLAIMS.validate_python(claims)
