"""Text as it may be stored, and its size in a model's context."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

Json = TypeVar("Json")

BYTES_PER_TOKEN = 4


def clean_text(text: str) -> str:
    """Drop U+0000 and replace half surrogate pairs, which PostgreSQL cannot hold."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def map_strings(change: Callable[[str], str], value: Json) -> Json:
    changed: Any = value
    if isinstance(value, str):
        changed = change(value)
    elif isinstance(value, list):
        changed = [map_strings(change, item) for item in value]
    elif isinstance(value, dict):
        changed = {
            map_strings(change, key): map_strings(change, item) for key, item in value.items()
        }
    return cast(Json, changed)


def clean(value: Json) -> Json:
    """Clean every string in decoded JSON, from a caller, a file or a model."""
    return map_strings(clean_text, value)


def count_tokens(text: str) -> int:
    """An estimate. Counting bytes keeps it fair to scripts that take more tokens a character."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def shorten(text: str, tokens: int) -> str:
    """The start of the text within a token budget, with an ellipsis if it was cut."""
    if count_tokens(text) <= tokens:
        return text
    room = max(tokens * BYTES_PER_TOKEN - len("…".encode()), 0)
    return text.encode()[:room].decode(errors="ignore") + "…"
