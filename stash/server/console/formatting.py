"""Times, numbers and quotations as people read them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from rapidfuzz.distance import Prefix

_UNITS = (
    ("day", timedelta(days=1)),
    ("hour", timedelta(hours=1)),
    ("minute", timedelta(minutes=1)),
)
# So many characters tell where a quote begins.
_RECOGNISABLE = 40
_RECENT = timedelta(days=7)


class Span(NamedTuple):
    text: str
    is_marked: bool


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def day(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y}"


def ago(moment: datetime, now: datetime) -> str:
    elapsed = now - moment
    if abs(elapsed) < timedelta(minutes=1):
        return "just now"
    for unit, length in _UNITS:
        if length <= elapsed < _RECENT:
            return f"{counted(elapsed // length, unit)} ago"
    return day(moment)


def clip(text: str, characters: int = 400) -> str:
    return text if len(text) <= characters else text[:characters].rstrip() + "…"


def abbreviated(names: Sequence[str], characters: int) -> dict[str, str]:
    """Each name in about so many characters. Those that start alike show where they differ."""
    head = characters // 3
    short = {}
    for name in names:
        shared = max((Prefix.similarity(name, n) for n in names if n != name), default=0)
        if len(name) <= characters + 2:
            short[name] = name
        elif shared < characters:
            short[name] = clip(name, characters)
        else:
            rest = name[max(name.rfind(" ", 0, shared) + 1, shared - head) :]
            short[name] = f"{name[:head]}…{clip(rest, characters - head)}"
    taken = list(short.values())
    return {name: text if taken.count(text) == 1 else name for name, text in short.items()}


def marked(text: str, phrases: Sequence[str]) -> list[Span]:
    """The text in pieces, with each of the phrases marked where it stands as whole words."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    if not longest_first:
        return [Span(text, False)]
    pieces = re.split(
        rf"(?<![A-Za-z0-9])({'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9])", text
    )
    return [Span(piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]


def quoted(excerpt: str, quote: str | None) -> list[Span]:
    """A source's excerpt with its quotes marked, lengthened to hold any that was cut off."""
    quotes = [line for line in (quote or "").splitlines() if line.strip()]
    for line in quotes:
        if line not in excerpt:
            before, begun, _ = excerpt.partition(line[:_RECOGNISABLE])
            excerpt = before + line if begun else f"{excerpt.removesuffix('…')} … {line}"
    return marked(excerpt, quotes)
