"""Fitting a page of hits into a budget of tokens."""

import re
from collections.abc import Sequence

from pydantic_core import to_json

from stash.domain.text import BYTES_PER_TOKEN, shorten
from stash.recall.hits import Entry, Hit
from stash.recall.terms import terms

# A hit is left out rather than shown in fewer bytes than this.
SHORTEST = 240

_SENTENCE = re.compile(r"[^.!?。\n]{1,120}[^\s]{0,40}\s*")


def pack(page: Sequence[Entry], wanted: Sequence[str], max_tokens: int) -> tuple[list[Hit], bool]:
    """The hits, whose JSON fits the budget, and whether any was left out or shortened for it.

    Short hits are shown whole and long ones share the rest. The best hit is always shown.
    """
    hits = [entry.hit(_excerpt(entry, 0)) for entry in page]
    room = max_tokens * BYTES_PER_TOKEN - 1
    if len(to_json(hits)) <= room:
        return hits, False
    sizes: list[int] = []
    least = 0
    for hit in hits:
        size = _size(hit["content"])
        frame = len(to_json(hit)) - size + 1
        if sizes and least + min(size, SHORTEST) > room - frame:
            break
        sizes.append(size)
        room -= frame
        least += min(size, SHORTEST)
    for done, place in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        share = max(room // (len(sizes) - done), 2 * BYTES_PER_TOKEN)
        if sizes[place] > share:
            text = _excerpt(page[place], _focus(page[place], wanted, share))
            hits[place]["content"] = _within(text, share)
        room -= _size(hits[place]["content"])
    return hits[: len(sizes)], True


def _size(text: str) -> int:
    return len(to_json(text)) - 2


def _within(text: str, size: int) -> str:
    while (excess := _size(text) - size) > 0:
        text = shorten(text, (len(text.encode()) - max(excess // 6, 1)) // BYTES_PER_TOKEN)
    return text


def _excerpt(entry: Entry, start: int) -> str:
    """The text from `start`, with an ellipsis wherever the record goes on."""
    row = entry.row
    before = "…" if start or row["text_start"] else ""
    return before + str(row["text"][start:]) + ("…" if row["is_cut"] else "")


def _focus(entry: Entry, wanted: Sequence[str], share: int) -> int:
    """Where the best passage begins or, if it does not fit, its most telling sentence."""
    if not entry.passage or entry.passage.record_id != entry.row["id"]:
        return 0
    text = entry.row["text"]
    start: int = entry.passage.start - entry.row["text_start"]
    end = start + entry.passage.length
    if _size(text[start:end]) + 2 * len("…".encode()) + BYTES_PER_TOKEN <= share:
        return start
    worth = {term: 1 / (place + 1) for place, term in enumerate(wanted)}
    best = max(
        _SENTENCE.finditer(text, start, end),
        key=lambda sentence: sum(worth.get(term, 0) for term in terms(sentence[0])),
        default=None,
    )
    return best.start() if best else start
