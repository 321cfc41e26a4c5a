"""Cuts a text in any language into statements: its sentences and bullets, with their positions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 600

_LINE = re.compile(r"[^\n]+(?:(?<=[^\n]{60}[\w,])\n(?=[a-z])[^\n]+)*")
_MARKER = re.compile(r"\s*(?:(?:[-*•+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?)?")
_END = re.compile(r"[.!?…]+[\"'”’)\]]*(?=\s)|[。！？]")
# A full stop ends nothing after an initial, a title or "e.g", nor between a day and its month.
_SHORTENED = re.compile(
    r"(?<=\b[A-Z])|(?<=\.[a-zA-Z])|(?<=\b(?:Dr|Mr|Ms|St|vs))|(?<=\bMrs)|(?<=\b(?:Prof|incl))"
    r"|(?<=\bapprox)|(?<=\b(?:Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec))\. \d"
    r"|(?<=\d)\. (?:Jan|Feb|M[aä]r|Apr|Ma[iy]|Ju[nl]|Aug|Sep|O[ck]t|Nov|De[cz])"
    r"(?:uary?|ruary?|ch|z|il|[eiy]|ust|tember|ober|ember)?\b"
)


class Sentence(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def split_sentences(text: str) -> Iterator[Sentence]:
    """Each is exactly as written, without its bullet. One that runs on is cut at `LONGEST`."""
    for line in _LINE.finditer(text):
        marker = _MARKER.match(text, line.start(), line.end())
        start = marker.end() if marker else line.start()
        for stop in _END.finditer(text, start, line.end()):
            if stop[0] != "." or not _SHORTENED.match(text, stop.start()):
                yield from _trimmed(text, start, stop.end())
                start = stop.end()
        yield from _trimmed(text, start, line.end())


def _trimmed(text: str, start: int, end: int) -> Iterator[Sentence]:
    for at in range(start, end, LONGEST):
        piece = text[at : min(at + LONGEST, end)]
        if any(map(str.isalnum, piece)):
            yield Sentence(at + len(piece) - len(piece.lstrip()), piece.strip())
