"""Taking quoted sentences out of a text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

_SENTENCE_END = re.compile(r"[.!?…][\"'”’)\]]{0,3}[ \t]+|[。！？]|\n")


class Span(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def occurrences(text: str, quote: str) -> list[Span]:
    """Wherever a line of the quote stands, in any letter case and spacing."""
    lines = filter(None, (line.split() for line in quote.splitlines()))
    patterns = (r"\s+".join(map(re.escape, words)) for words in lines)
    return [Span(*match.span()) for line in patterns for match in re.finditer(line, text, re.I)]


def quoted_sentences(text: str, quote: str) -> list[Span]:
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [
        Span(ends[bisect_right(ends, found.start) - 1], ends[bisect_left(ends, found.end)])
        for found in occurrences(text, quote)
    ]


def without(text: str, spans: Iterable[Span]) -> str:
    """The rest of the text, or nothing if no word is left."""
    kept, position = [], 0
    for span in sorted(spans):
        kept.append(text[position : span.start])
        position = max(position, span.end)
    if not kept:
        return text
    rest = ("".join(kept) + text[position:]).strip()
    return rest if re.search(r"\w", rest) else ""
