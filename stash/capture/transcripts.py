"""Claude Code's transcripts. Hooks and imports share these refs, so neither doubles a turn."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from stash.capture.turns import Turn, TurnReader, as_mapping
from stash.domain.episodes import NewEpisode
from stash.domain.memory_block import strip_blocks

SOURCE = "claude-code"

_BOOKKEEPING = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
# What Claude Code itself writes into the user's turn.
_ADDED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "user-prompt-submit-hook")
# Whole turns that it writes there: from other agents, background tasks, hooks and local commands.
_NOT_SAID = re.compile(
    r"(?:Another Claude session[^\n]{0,100}\s*)?"
    r"<(?:local-command-\w+|bash-\w+|[\w-]{1,40}-(?:message|notification))[\s>]"
    r"|\[(?:SYSTEM |Request interrupted by user)|Another Claude session sent"
    r"|\w{1,30} hook feedback:|This session is being continued from"
)
# Its tags have a hyphen, and new ones come with every release.
_ONE_ELEMENT = re.compile(r"<([a-z]+-[a-z-]{1,40})[\s>].*</\1>", re.DOTALL)
_COMMAND = ("<command-name>", "<command-message>")


class TranscriptReader(TurnReader):
    """Give it a transcript's decoded lines in order."""

    source = SOURCE

    def folder(self, line: Mapping[str, Any]) -> str | None:
        """The folder in which the agent was working, if the line tells it."""
        return folder if isinstance(folder := line.get("cwd"), str) else None

    def read_line(self, line: Mapping[str, Any]) -> list[NewEpisode]:
        if not (turns := self.read(_message(line))):
            return []
        # A resumed or forked session repeats earlier lines with their uuids.
        name = line.get("uuid") or digest(line)
        return self.episodes(turns, name, line.get("timestamp"), line.get("sessionId"))

    def episodes(self, turns: list[Turn], name: str, time: Any, session: Any) -> list[NewEpisode]:
        """The turns of the line with this name, as episodes."""
        return [
            NewEpisode(
                content=turn.text,
                occurred_at=_time(time),
                role=turn.role,
                session=str(session) if session else None,
                source=self.source,
                ref=f"{self.source}:{name}:{place}",
            )
            for place, turn in enumerate(turns)
        ]

    def keep(self, text: str) -> str:
        for tag in _ADDED_TAGS:
            text = strip_blocks(text, tag)
        return super().keep(text)

    def typed(self, text: str) -> str:
        if text.startswith(_COMMAND):
            words = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
            # Built-in commands put their name first, and one word there is a setting: /model opus.
            is_setting = text.startswith(_COMMAND[0]) and words.isascii() and " " not in words
            return "" if is_setting else words
        return "" if _NOT_SAID.match(text) or _ONE_ELEMENT.fullmatch(text) else text


def digest(line: Mapping[str, Any]) -> str:
    """Names a line that has no id of its own."""
    return sha256(ascii(line).encode()).hexdigest()[:32]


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
