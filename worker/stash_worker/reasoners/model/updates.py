"""Asks which stored statements a newer note replaces, conflicts with or repeats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from stash.domain.grounding import locate
from stash.domain.records import Source
from stash.domain.updates import Status
from stash_worker.reasoners.comparisons import Compared, Comparison, Excerpt, Outdating
from stash_worker.reasoners.model.access import Ask
from stash_worker.reasoners.model.prompts import Task, size, without_blanks
from stash_worker.reasoners.model.replies import AnyCase, Item, Text

_STATUSES = {"replaced": Status.CONFIRMED, "conflict": Status.CONFLICT, "same": Status.SAME}
# Tokens that a pair takes in the list of what to compare.
_PAIR_TOKENS = 3


class _Update(Item):
    old: int
    new: int
    old_quote: Text
    new_quote: Text
    relation: Annotated[Literal["replaced", "conflict", "same"], AnyCase]


TASK = Task("updates", {"updates": _Update})


async def compare(ask: Ask, comparisons: Sequence[Comparison], room: int, origin: str) -> Compared:
    findings: list[Outdating] = []
    unanswered: list[Comparison] = []
    for shown in _calls(comparisons, room):
        notes = {note for pair in shown for note in (pair.old, pair.new)}
        in_order = sorted(
            notes, key=lambda note: (note.occurred_at, note.id, note.start, note.text)
        )
        numbers = {note: number for number, note in enumerate(in_order, 1)}
        # Only the pairs that were asked about count, and each of those is in time order.
        asked = {(numbers[pair.old], numbers[pair.new]): pair for pair in shown}
        older = defaultdict(list)
        for old, new in sorted(asked):
            older[new].append(old)
        reply = await ask(
            TASK,
            {
                "notes": [_shown(note, number) for note, number in numbers.items()],
                "compare": [{"new": new, "old": older[new]} for new in sorted(older)],
            },
        )
        for update in reply.of(_Update):
            if pair := asked.get((update.old, update.new)):
                was, now = _cited(pair.old, update.old_quote), _cited(pair.new, update.new_quote)
                if was and now:
                    findings.append(Outdating(pair, was, now, _STATUSES[update.relation]))
        if reply.cut_off or reply.malformed:
            unanswered += shown
    return Compared(findings, origin, unanswered)


def _calls(comparisons: Sequence[Comparison], room: int) -> Iterator[list[Comparison]]:
    """Runs of pairs that fit in one prompt, where a note is shown once however often it occurs."""
    run: list[Comparison] = []
    costs: dict[Excerpt, int] = {}
    for pair in comparisons:
        own = {note: size(_shown(note, 10)) + _PAIR_TOKENS for note in (pair.old, pair.new)}
        if run and sum((costs | own).values()) + _PAIR_TOKENS * len(run) > room:
            yield run
            run, costs = [], {}
        run.append(pair)
        costs |= own
    if run:
        yield run


def _shown(note: Excerpt, number: int) -> dict[str, Any]:
    date = str(note.occurred_at.date())
    return without_blanks({"id": number, "date": date, "speaker": note.speaker, "text": note.text})


def _cited(note: Excerpt, quote: str) -> Source | None:
    found = locate(quote, note.text)
    return Source(note.id, found.text, note.start + found.start) if found else None
