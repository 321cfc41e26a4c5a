"""What is worth storing of a message, in the shapes that OpenAI and Anthropic use."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from stash.domain import limits
from stash.domain.credentials import mask_text
from stash.domain.memory_block import strip_blocks
from stash.domain.text import BYTES_PER_TOKEN, clean_text, shorten

TOOL_TOKENS = 500

_TEXT_TYPES = ("text", "input_text", "output_text")
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call", "function", "custom")
_RESULT_TYPES = ("tool_result", "function_call_output", "custom_tool_call_output")
_STASH_TOOLS = "mcp__stash"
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
        said = list(_in_parts(role, self._text(content)))
        return said + tool_turns if role == "assistant" else tool_turns + said

    def _text(self, content: Any) -> str:
        """The text of a message. Images, files and reasoning are left out."""
        blocks = [as_mapping(block) for block in as_list(content)]
        pieces = [block.get("text") for block in blocks if block.get("type") in _TEXT_TYPES]
        kept = (self.keep(piece) for piece in (content, *pieces) if isinstance(piece, str))
        return "\n".join(filter(None, kept))

    def keep(self, text: str) -> str:
        return strip_blocks(clean_text(text)).strip()

    def _tool_step(self, step: Mapping[str, Any]) -> list[Turn]:
        if step.get("type") in _RESULT_TYPES:
            return self._result(step)
        return self._call(step) if step.get("type") in _CALL_TYPES else []

    def _call(self, step: Mapping[str, Any]) -> list[Turn]:
        call = as_mapping(step.get(step["type"])) or step
        name = str(call.get("name"))
        if name.startswith(_STASH_TOOLS):
            self.stash_calls.add(str(step.get("call_id") or step.get("id")))
            return []
        arguments = call.get("arguments", call.get("input")) or {}
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        # One spelling, however the application wrote the call back into its history.
        written = json.dumps(arguments, ensure_ascii=False, sort_keys=True, default=str)
        return [Turn("assistant", _excerpt(self.keep(f"Called {name} with {written}")))]

    def _result(self, step: Mapping[str, Any]) -> list[Turn]:
        call_id = str(step.get("tool_use_id") or step.get("tool_call_id") or step.get("call_id"))
        if call_id in self.stash_calls:
            self.stash_calls.remove(call_id)
            return []
        text = self._text(step.get("content", step.get("output")))
        return [Turn("tool", _excerpt(text))] if text else []


def as_mapping(value: Any) -> Mapping[str, Any]:
    """Applications put the SDKs' own objects into a history as readily as dictionaries."""
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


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
