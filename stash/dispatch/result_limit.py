"""Keeps a result small enough for a model's context."""

from typing import Any

from pydantic_core import to_json

from stash.domain.limits import RESULT_TOKENS
from stash.domain.text import BYTES_PER_TOKEN, shorten

# The slack is for the keys and ids around text that an operation already fitted to the limit.
_LIMIT_BYTES = int(RESULT_TOKENS * BYTES_PER_TOKEN * 1.05)


def within_limit(result: Any, notices: list[str]) -> Any:
    fitted = _fit(result, _LIMIT_BYTES)
    if fitted is not result:
        notice = f"The result was cut to about {RESULT_TOKENS:,} tokens."
        if isinstance(result, list) and len(fitted) < len(result):
            notice += f" It has the first {len(fitted)} items: raise offset by that for the rest."
        notices.append(notice + " explain gives any record in full.")
    return fitted


def _fit(value: Any, room: int) -> Any:
    """The value itself if it fits, or else a shorter copy."""
    if len(to_json(value)) <= room:
        return value
    if isinstance(value, str):
        return shorten(value, len(value.encode()) * room // len(to_json(value)) // BYTES_PER_TOKEN)
    if isinstance(value, list):
        return _fit_list(value, room)
    if isinstance(value, dict):
        return _fit_dict(value, room)
    return value


def _fit_list(items: list[Any], room: int) -> list[Any]:
    """Whole items while they fit. Only a first item that is too large alone is shortened."""
    used = 0
    for count, item in enumerate(items):
        used += len(to_json(item)) + 1
        if used > room:
            return items[:count] or [_fit(item, room)]
    return items


def _fit_dict(fields: dict[str, Any], room: int) -> dict[str, Any]:
    """Small values stay whole, and the large ones share what is left."""
    fitted = dict(fields)
    by_size = sorted(fields, key=lambda name: len(to_json(fields[name])))
    for done, name in enumerate(by_size):
        fitted[name] = _fit(fields[name], room // (len(fields) - done))
        room -= len(to_json(fitted[name]))
    return fitted
