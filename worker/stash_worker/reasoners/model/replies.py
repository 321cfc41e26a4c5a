"""Reading a model's reply: lists of items, of which the good ones are kept."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import json_repair
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from stash.domain.credentials import sanitise
from stash.providers.chat import Completion, after_thinking
from stash.providers.errors import BadReplyError

_LONGEST_REPAIR = 100_000
_STRING = re.compile(r'"(?:[^"\\]|\\.?)*"?', re.DOTALL)
_SEPARATOR = re.compile(r"\s*+[\[,]\s*")
_DECODER = json.JSONDecoder(strict=False)


class Item(BaseModel):
    """Models leave out, null and misspell what they may; only what has no default is required."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_unset(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value not in (None, "")}
        return given


Text = Annotated[str, Field(max_length=2000)]
Confidence = Annotated[float, Field(ge=0, le=1)]
AnyCase = BeforeValidator(lambda word: str(word).strip().lower())
Lists = Mapping[str, type[Item]]
AnItem = TypeVar("AnItem", bound=Item)


@dataclass(frozen=True, slots=True)
class Reply:
    items: list[Item]
    malformed: list[Any]
    cut_off: bool

    def of(self, kind: type[AnItem]) -> list[AnItem]:
        return [item for item in self.items if isinstance(item, kind)]


def schema_of(lists: Lists) -> dict[str, Any]:
    """In the subset that OpenAI's strict mode takes: every key required, and no others."""

    def closed(properties: dict[str, Any]) -> dict[str, Any]:
        keys = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **keys}

    def item_schema(kind: type[Item]) -> dict[str, Any]:
        return closed(
            {
                name: {key: field[key] for key in ("type", "enum", "items") if key in field}
                for name, field in kind.model_json_schema()["properties"].items()
            }
        )

    return closed(
        {name: {"type": "array", "items": item_schema(kind)} for name, kind in lists.items()}
    )


def read_reply(completion: Completion, lists: Lists) -> Reply:
    """The first list must be there. Its absence is never taken for "nothing found"."""
    text = after_thinking(completion.text)
    items: list[Item] = []
    malformed: list[Any] = []
    cut_off = False
    for place, (name, kind) in enumerate(lists.items()):
        start = _start_of(name, text, may_be_bare=place == 0)
        if start is None and place == 0:
            raise BadReplyError("The model's reply was not the JSON that it was asked for.")
        given, is_whole = ([], not completion.cut_off) if start is None else _array(text[start:])
        cut_off |= not is_whole
        for raw in sanitise(given):
            try:
                items.append(kind.model_validate(raw))
            except ValidationError:
                malformed.append(raw)
    if not items and (cut_off or malformed):
        raise BadReplyError("The model's reply was cut off or had no well-formed item.")
    return Reply(items, malformed, cut_off)


def _start_of(name: str, text: str, *, may_be_bare: bool) -> int | None:
    """The last mention wins: prose before the answer may repeat the example."""
    found = list(re.finditer(rf"""(?<!\\)["']{name}["']\s*:\s*\[""", text))
    if not found and may_be_bare:
        found = list(re.finditer(r"(?:\A|```(?:json)?)\s*+\[(?=\s*+[{\]])", text))
    return found[-1].end() - 1 if found else None


def _array(text: str) -> tuple[list[Any], bool]:
    """The array that the text opens with, and whether it was all there."""
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text)[0], True
    marks = _STRING.sub("", text)
    if marks.count("[") > marks.count("]"):
        # Repair would close a half-written item as if it were whole.
        return _whole_items(text), False
    with suppress(ValueError, RecursionError):
        repaired = json_repair.loads(f'{{"items": {text[:_LONGEST_REPAIR]}')
        if isinstance(repaired, dict) and isinstance(items := repaired.get("items"), list):
            return items, bool(items)
    return [], False


def _whole_items(text: str) -> list[Any]:
    items, end = [], 0
    with suppress(ValueError, RecursionError):
        while separator := _SEPARATOR.match(text, end):
            item, end = _DECODER.raw_decode(text, separator.end())
            items.append(item)
    return items


def in_doubt(reply: Reply, field: str, count: int, answered: Sequence[int]) -> set[int]:
    """Of the numbers 1 to `count`, those whose answer may be incomplete.

    `answered` has the number from each well-formed item, in order.
    """
    shown = set(range(1, count + 1))
    named = [raw.get(field) if isinstance(raw, dict) else None for raw in reply.malformed]
    spoilt = [number if isinstance(number, int) else 0 for number in named]
    doubted = {*spoilt, *(answered[-1:] if reply.cut_off else ())}
    if reply.cut_off or not shown.issuperset([*answered, *spoilt]):
        # What was lost or misnumbered may have been about any that got no answer.
        doubted |= shown.difference(answered)
    return doubted & shown
