"""A chat message or a table's row, whatever its fields are called."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter

from stash.domain.credentials import mask_text
from stash.domain.episodes import Claim, NewEpisode, check_metadata
from stash.domain.errors import InvalidInputError, StashError
from stash.domain.roles import is_trusted, plain_role
from stash.domain.text import clean, clean_text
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
    "metadata": "metadata",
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
# Chat logs spell these roles in lower case.
_JOBS = ("Developer", "DEVELOPER", "Model")
_TIME_OF_DAY = re.compile(r"\d{1,2}(?:[:.h]\d\d| ?[ap]\.?m\b)", re.IGNORECASE)
_MOST_CAUSES = 100
_CLAIMS = TypeAdapter(list[Claim])


@lru_cache(maxsize=1024)
def _keyword(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)).lower()


def field_of(name: str) -> tuple[str, int] | None:
    """The field that a column or key stands for, and how good a name it is for that."""
    return _FIELDS.get(_keyword(name[:64]))


def columns_of(given: Mapping[str, Any]) -> dict[str, str]:
    """For each field, the best name under which a value is given."""
    known = sorted((*field, name) for name in given if (field := field_of(name)))
    return {field: name for field, _, name in reversed(known) if given[name] is not None}


def fields_of(given: Mapping[str, Any]) -> dict[str, Any]:
    return {field: given[name] for field, name in columns_of(given).items()}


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
        pieces = [part.get("text") if isinstance(part, dict) else part for part in content]
        if pieces != content and any(isinstance(part, str) for part in content) and all(pieces):
            # Telegram cuts a sentence at each link or bold word.
            return tidy("".join(map(str, pieces)))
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

    def __init__(self, cursor: Cursor, column: str) -> None:
        """`column` is what this format calls a field: a column or a key."""
        self._cursor, self._column = cursor, column
        self._repeats: dict[str, int] = {}
        self._chat: str | None = None

    def start_chat(self) -> None:
        self._chat = None

    def read(self, given: Mapping[str, Any], shared: Mapping[str, Any]) -> Item | None:
        """`shared` has the fields that the row takes from its conversation."""
        columns = columns_of(given)
        fields = {**shared, **{field: given[name] for field, name in columns.items()}}
        role, speaker, job = _who(fields)
        content = "\n\n".join(
            filter(None, (label(fields.get("title")), text_of(fields.get("content"))))
        )
        if not content and all(map(_is_about_text, given)):
            raise InvalidInputError("there is no text. Fill in `content`, or remove the row.")
        if role == "system" or not content:
            self._cursor.left_out[
                "system prompts" if role == "system" else "rows without text"
            ] += 1
            return None
        when, metadata = _when(fields), as_metadata(fields.get("metadata"))
        unread = {"metadata": not metadata, "time": not str(when).endswith(str(fields.get("time")))}
        self.name_the_rest(
            given, [name for field, name in columns.items() if not unread.get(field)]
        )
        episode = NewEpisode(
            content,
            occurred_at=self._cursor.dates.read(when),
            speaker=speaker,
            role=role,
            session=label(fields.get("session")),
            source=label(fields.get("source")),
            tags=labels(fields.get("tags")),
            ref=label(fields.get("ref")),
            expires_at=self._cursor.dates.read(fields.get("expires_at")),
            claims=_claims(fields.get("facts")),
            metadata=({"role": job} if job else {}) | metadata or None,
        )
        ref, session = episode.ref or self._ref(episode), episode.session
        if role and not session:
            # Named after its first message, which stays the same when the file grows or moves.
            session = self._chat = self._chat or f"chat-{digest(ref)[:12]}"
        return Item(replace(episode, ref=ref, session=session), "refuse" if episode.ref else "keep")

    def name_the_rest(self, given: Mapping[str, Any], used: Collection[str]) -> None:
        """Count the values that are not imported, by their names."""
        left_out = self._cursor.left_out
        for name, value in given.items():
            if name not in used and value not in (None, "", [], {}):
                cause = f"values in the {self._column} {name[:64]!r}"
                is_named = cause in left_out or len(left_out) < _MOST_CAUSES
                left_out[cause if is_named else f"values in other {self._column}s"] += 1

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


def _is_about_text(name: str) -> bool:
    """Whether a field only describes a text. A row with nothing else is malformed, not empty."""
    return (field_of(name) or ("content",))[0] != "content"


def _who(fields: Mapping[str, Any]) -> tuple[str | None, str | None, str | None]:
    """The role in a chat, the speaker, and a role of any other sort, such as a job.

    A name in place of a role is the speaker, and a role in place of a name is the role.
    """
    named, speaker = label(fields.get("role")), label(fields.get("speaker"))
    if not named:
        # Ai is a person's name.
        role = None if speaker == "Ai" else _ROLES.get(_keyword((speaker or "")[:64]))
        return (None if role == "system" else role), speaker, None
    role = _ROLES.get(_keyword(named[:64]))
    if named in _JOBS and (speaker or role == "system"):
        return None, speaker, named
    if role:
        return role, speaker, None
    if not is_trusted(named) and (named.islower() or not speaker):
        return plain_role(named), speaker or named, None
    return (None, speaker, named) if speaker else (None, named, None)


def as_metadata(given: Any) -> dict[str, Any]:
    """An object, or a cell that spells one. Anything else, or anything too large, gives none."""
    with suppress(ValueError, RecursionError, StashError):
        if isinstance(metadata := json.loads(given) if isinstance(given, str) else given, dict):
            check_metadata(clean(metadata))
            return metadata
    return {}


def _when(fields: Mapping[str, Any]) -> Any:
    day, time = fields.get("occurred_at"), fields.get("time")
    if day and time and _TIME_OF_DAY.match(str(time).strip()):
        # A spreadsheet writes a date alone as that day's midnight.
        day = re.sub(r"[ T]0?0:00(?::00)?$", "", str(day))
        return day if ":" in day else f"{day} {time}"
    return day or time


def _claims(given: Any) -> list[Claim]:
    if not given:
        return []
    claims = _CLAIMS.validate_json(given) if isinstance(given, str) else given
    return _CLAIMS.validate_python(claims)
