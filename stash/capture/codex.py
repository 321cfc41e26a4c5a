"""Codex's transcripts, which it calls rollouts. Hooks and imports give a turn the same ref."""

from collections.abc import Iterable, Mapping
from typing import Any

from stash.capture.transcripts import TranscriptReader, digest
from stash.capture.turns import as_mapping
from stash.domain.episodes import NewEpisode

SOURCE = "codex"


def is_codex(first_line: Mapping[str, Any]) -> bool:
    """Whether a transcript that starts with this line is Codex's."""
    return first_line.get("type") == "session_meta"


def reader_for(first_line: Mapping[str, Any], stash_calls: Iterable[str] = ()) -> TranscriptReader:
    """The reader of a transcript that starts with this line. It may go on from any later one."""
    if is_codex(first_line):
        return CodexReader(as_mapping(first_line.get("payload")), stash_calls)
    return TranscriptReader(stash_calls)


class CodexReader(TranscriptReader):
    """Reads the lines of one session, which its first line's payload describes."""

    source = SOURCE

    def __init__(self, session: Mapping[str, Any], stash_calls: Iterable[str] = ()) -> None:
        super().__init__(stash_calls)
        self._session = session

    def folder(self, line: Mapping[str, Any]) -> str | None:
        return super().folder(self._session)

    def read_line(self, line: Mapping[str, Any]) -> list[NewEpisode]:
        # In a subagent's session, the "user" is another agent.
        if "subagent" in as_mapping(self._session.get("source")):
            return []
        payload = as_mapping(line.get("payload"))
        if not (turns := self.read(_message(line.get("type"), payload))):
            return []
        # A forked session may repeat earlier items, with their ids but at new times.
        has_id = any(payload.get(name) for name in ("id", "call_id", "item"))
        name = digest(payload if has_id else line)
        return self.episodes(turns, name, line.get("timestamp"), self._session.get("id"))

    def typed(self, text: str) -> str:
        # An editor puts its open files and selection before this heading.
        return text.rpartition("## My request for Codex:\n")[2].strip()


def _message(kind: Any, payload: Mapping[str, Any]) -> Mapping[str, Any]:
    """Codex sends its own context as user messages, so the user's words are read from events."""
    match kind, payload:
        case "event_msg", {"type": "user_message", "message": content}:
            return {"role": "user", "content": content}
        case "event_msg", {"item": {"type": "UserMessage", "content": content}}:
            return {"role": "user", "content": content}
        case "response_item", _ if payload.get("role") != "user":
            return payload
    return {}
