"""Claude Code's transcripts. Hooks and imports share these refs, so neither doubles a turn."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from stash.capture.turns import TurnReader, as_mapping
from stash.domain.episodes import NewEpisode
from stash.domain.memory_block import strip_blocks

SOURCE = "claude-code"

_BOOKKEEPING = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
# What Claude Code itself writes into the user's turn.
_ADDED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "user-prompt-submit-hook")
_NOT_SAID = re.compile(
    r"<(?:command-(?:name|message)|local-command-\w+|bash-\w+|task-notification)>"
    r"|\[Request interrupted by user"
)


class TranscriptReader(TurnReader):
    """Give it a transcript's decoded lines in order."""

    def read_line(self, line: Mapping[str, Any]) -> list[NewEpisode]:
        message = _message(line)
        turns = self.read(message)
        if not turns:
            return []
        # A resumed or forked session repeats earlier lines with their uuids.
        name = line.get("uuid") or sha256(ascii(line).encode()).hexdigest()[:32]
        session = line.get("sessionId")
        return [
            NewEpisode(
                content=turn.text,
                occurred_at=_time(line.get("timestamp")),
                role=turn.role,
                session=str(session) if session else None,
                source=SOURCE,
                ref=f"{SOURCE}:{name}:{place}",
            )
            for place, turn in enumerate(turns)
        ]

    def keep(self, text: str) -> str:
        for tag in _ADDED_TAGS:
            text = strip_blocks(text, tag)
        text = super().keep(text)
        return "" if _NOT_SAID.match(text) else text


def _message(line: Mapping[str, Any]) -> Mapping[str, Any]:
    attachment = as_mapping(line.get("attachment"))
    if _is_bookkeeping(line) or _is_bookkeeping(attachment):
        return {}
    # What the user types while the agent is working.
    if attachment.get("type") == "queued_command":
        return {"role": "user", "content": attachment.get("prompt")}
    message = as_mapping(line.get("message"))
    if line.get("type") not in ("user", "assistant") or message.get("model") == "<synthetic>":
        return {}
    return {**message, "role": line["type"]}


def _is_bookkeeping(entry: Mapping[str, Any]) -> bool:
    from_a_person = as_mapping(entry.get("origin")).get("kind", "human") == "human"
    return not from_a_person or any(entry.get(flag) for flag in _BOOKKEEPING)


def _time(written: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(written)
    except (TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
