"""What is worth storing of a message, in the shapes that OpenAI and Anthropic use."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from stash.capture.recalled import holds_memory, reads_memory
from stash.domain import limits
from stash.domain.credentials import mask_text
from stash.domain.memory_block import strip_blocks
from stash.domain.text import BYTES_PER_TOKEN, clean_text, shorten

TOOL_TOKENS = 500

_TEXT_TYPES = ("text", "input_text", "output_text")
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call", "function", "custom")
_RESULT_TYPES = ("tool_result", "function_call_output", "custom_tool_call_output")
# A character takes at most four bytes.
_PART_CHARACTERS = limits.EPISODE_BYTES // 4


class Turn(NamedTuple):
    role: str
    text: str


class TurnReader:
    """Reads one conversation's messages in order.

    Calls to Stash's own tools are left out with their results: a stored copy of a recalled
    memory would outlive the forgetting of the original.
    """

    def __init__(self, stash_calls: Iterable[str] = ()) -> None:
        self.stash_calls = set(stash_calls)

    def read(self, message: Any) -> list[Turn]:
        message = as_mapping(message)
        role = message.get("role")
        if role in ("tool", "function"):
            return self._result(message)
        if role not in ("user", "assistant"):
            return self._tool_step(message)
        content = message.get("content")
        steps = [*as_list(content), *as_list(message.get("tool_calls"))]
        tool_turns = [turn for step in steps for turn in self._tool_step(as_mapping(step))]
        text = self._text(content, is_reply=role == "assistant")
        if role == "assistant":
            return [*_in_parts(role, text), *tool_turns]
        return [*tool_turns, *_in_parts(role, self.typed(text))]

    def _text(self, content: Any, *, is_reply: bool = False) -> str:
        """The text of a message. Images, files and reasoning are left out."""
        blocks = [as_mapping(block) for block in as_list(content)]
        given = [block.get("text") for block in blocks if block.get("type") in _TEXT_TYPES]
        pieces = [piece for piece in (content, *given) if isinstance(piece, str)]
        if is_reply:
            return self.keep("".join(_joined(pieces)))
        return "\n".join(filter(None, map(self.keep, pieces)))

    def typed(self, text: str) -> str:
        """The part of a user's turn that the user wrote."""
        return text

    def keep(self, text: str) -> str:
        return strip_blocks(clean_text(text)).strip()

    def _tool_step(self, step: Mapping[str, Any]) -> list[Turn]:
        if step.get("type") in _RESULT_TYPES:
            return self._result(step)
        return self._call(step) if step.get("type") in _CALL_TYPES else []

    def _call(self, step: Mapping[str, Any]) -> list[Turn]:
        call = as_mapping(step.get(step["type"])) or step
        name = str(call.get("name"))
        arguments = call.get("arguments", call.get("input")) or {}
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        # One spelling, however the application wrote the call back into its history.
        written = json.dumps(arguments, ensure_ascii=False, sort_keys=True, default=str)
        if reads_memory(name, written) or reads_memory(str(call.get("namespace"))):
            self.stash_calls.add(str(step.get("call_id") or step.get("id")))
            return []
        return [Turn("assistant", _excerpt(self.keep(f"Called {name} with {written}")))]

    def _result(self, step: Mapping[str, Any]) -> list[Turn]:
        call_id = str(step.get("tool_use_id") or step.get("tool_call_id") or step.get("call_id"))
        if call_id in self.stash_calls:
            self.stash_calls.remove(call_id)
            return []
        text = self._text(step.get("content", step.get("output")))
        if not text or reads_memory(str(step.get("name"))) or holds_memory(text):
            return []
        return [Turn("tool", _excerpt(text))]


def as_mapping(value: Any) -> Mapping[str, Any]:
    """Applications put the SDKs' own objects into a history as readily as dictionaries."""
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


def _joined(pieces: list[str]) -> Iterator[str]:
    """A model cuts its reply into parts at citations and elsewhere, often in mid-sentence."""
    for before, piece in zip(["", *pieces], pieces, strict=False):
        starts_paragraph = before.endswith((".", "!", "?", ":")) and piece[:1].isupper()
        yield f"\n{piece}" if starts_paragraph else piece


def _in_parts(role: str, text: str) -> Iterator[Turn]:
    if len(text) > _PART_CHARACTERS:
        # The server would not know a credential that a cut had halved.
        text = mask_text(text)
    for start in range(0, len(text), _PART_CHARACTERS):
        if part := text[start : start + _PART_CHARACTERS].strip():
            yield Turn(role, part)


def _excerpt(text: str) -> str:
    room = TOOL_TOKENS * BYTES_PER_TOKEN
    if len(text[: room + 1].encode()) <= room:
        return text
    return shorten(mask_text(text[: 8 * room]), TOOL_TOKENS)
