"""Intervals in which statements held, from evidence in event time and people's decisions.

Nothing here knows when evidence arrived, so the order of arrival cannot change the result.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from stash.domain.confidence import STATED
from stash.domain.english import relate, topics
from stash.domain.evidence import Evidence, tells_of_change
from stash.domain.judgements import CLASHING, Judgements
from stash.domain.spans import Span
from stash.domain.statements import Relation

# A statement is compared with this many facts for each of its topics.
COMPARED = 24
# Of many clashing values, each is disputed with this many before it, not with all.
RIVALS = 3

# For each pair of facts that a person has ruled on, the one that gave way, if either did.
Rulings = Mapping[frozenset[int], int | None]


@dataclass(frozen=True, slots=True)
class Ending:
    """A fact stops holding for a reason that the evidence at hand does not show."""

    fact_id: int
    at: datetime
    until: datetime
    successor_id: int | None = None


def replay(
    evidence: Iterable[Evidence],
    endings: Iterable[Ending] = (),
    rulings: Rulings | None = None,
    judgements: Judgements | None = None,
) -> list[Span]:
    """The spans, in the order in which they began."""
    judgements = judgements or Judgements()
    ordered = sorted(evidence, key=lambda one: one.order)
    last_said = {one.fact_id: one.at for one in ordered}
    # An ending covers all that is filed under its fact, even what is dated after it.
    due = sorted(
        ((max(end.at, last_said[end.fact_id]), end) for end in endings if end.fact_id in last_said),
        key=lambda pair: (pair[0], pair[1].fact_id),
        reverse=True,
    )
    ending = {end.fact_id for _, end in due}
    timeline = _Timeline(rulings or {}, ending, judgements)
    for one in ordered:
        while due and due[-1][0] < one.at:
            timeline.end(*due.pop())
        judgements.supersede(before=one.at)
        timeline.take(one)
    judgements.supersede(before=None)
    while due:
        timeline.end(*due.pop())
    for span in timeline.spans:
        if isinstance(span.successor, int) and span.successor in timeline.latest:
            span.successor = timeline.latest[span.successor]
            span.until = max(span.since, span.successor.since)
    return timeline.spans


def disputes(spans: Sequence[Span], holding: Collection[Span]) -> Iterator[tuple[Span, Span]]:
    """Each older and newer span that clash while both hold."""
    for span in spans:
        if span in holding:
            rivals = (rival for rival in span.rivals if rival in holding)
            yield from ((rival, span) for rival in islice(rivals, RIVALS))


def heirs(spans: Sequence[Span], ruled: Collection[int]) -> dict[int, Span]:
    """The span that each stored fact continues as: its first or, if a person ruled, its last."""
    heir: dict[int, Span] = {}
    for span in spans:
        for fact_id in span.filed_under:
            if fact_id in ruled or fact_id not in heir:
                heir[fact_id] = span
    return heir


class _Timeline:
    def __init__(self, rulings: Rulings, ending: set[int], judgements: Judgements) -> None:
        self.judgements = judgements
        self.rulings = rulings
        self.ending = ending
        self.spans: list[Span] = []
        self.latest: dict[int, Span] = {}
        self._by_topic: dict[str, list[Span]] = defaultdict(list)

    def end(self, at: datetime, ending: Ending) -> None:
        span = self.latest[ending.fact_id]
        if span.closed_at is None:
            span.close(at, ending.until, ending.successor_id)

    def take(self, one: Evidence) -> None:
        home = self.latest.get(one.fact_id) if one.fact_id else None
        home = home if home and home.closed_at is None else None
        if home and not tells_of_change(one.statement):
            home.evidence.append(one)
            self.judgements.notice(one, home)
            return
        keys = topics(one.statement)
        relations = {
            span: relate(span.first.statement, one.statement)
            for span in self._nearby(keys)
            if span is not home
        }
        unjudged = self.judgements.apply(one, relations, self.latest)
        span = home or self._home(one, relations)
        span.evidence.append(one)
        self.judgements.notice(one, span)
        span.unjudged += [(other.first, one) for other in unjudged[:RIVALS]]
        if one.fact_id:
            span.filed_under.add(one.fact_id)
            self.latest[one.fact_id] = span
        for other, relation in relations.items():
            if relation in CLASHING and other is not span:
                self._meet(other, span, one, relation)
        if one is span.first:
            self.spans.append(span)
            for key in keys:
                self._by_topic[key].append(span)

    def _nearby(self, keys: Iterable[str]) -> list[Span]:
        """The open spans that share a topic, newest first."""
        found: set[Span] = set()
        for key in keys:
            spans = self._by_topic[key]
            kept: list[Span] = []
            while spans and len(kept) < COMPARED:
                if (span := spans.pop()).closed_at is None:
                    kept.append(span)
            spans.extend(reversed(kept))
            found.update(kept)
        return sorted(found, key=lambda span: span.first.order, reverse=True)

    def _home(self, one: Evidence, relations: Mapping[Span, Relation]) -> Span:
        for span, relation in relations.items():
            if relation is Relation.SAME and self._may_join(span, one):
                return span
        return Span()

    def _may_join(self, span: Span, one: Evidence) -> bool:
        """Two stored facts stay apart if a person ruled on them, or if only one is to end."""
        if one.fact_id and span.filed_under:
            both = span.filed_under | {one.fact_id}
            if both & self.ending or self._ruled(span.filed_under, [one.fact_id]):
                return False
        return _acquainted(span.first, one)

    def _meet(self, old: Span, new: Span, one: Evidence, relation: Relation) -> None:
        losers = self._ruled(old.filed_under, new.filed_under)
        allowed = all(loser in old.filed_under for loser in losers)
        # An inference retires nothing.
        allowed = allowed and one.support.weight >= STATED and _acquainted(old.first, one)
        if relation is Relation.REPLACES and allowed:
            changes = [told.since for told in old.telling if tells_of_change(told.statement)]
            if changes and max(changes) > one.since:
                # Told later, but it happened earlier.
                new.close(one.at, max(changes), old)
            else:
                old.close(one.at, one.since, new)
        elif one is new.first and not losers:
            new.rivals.append(old)

    def _ruled(self, these: Iterable[int], those: Collection[int]) -> list[int | None]:
        pairs = (frozenset((this, that)) for this in these for that in those)
        return [self.rulings[pair] for pair in pairs if pair in self.rulings]


def _acquainted(old: Evidence, new: Evidence) -> bool:
    """A pack and what was here before it can dispute each other, and nothing more."""
    if old.adopted_at == new.adopted_at:
        return True
    return bool(old.adopted_at and not new.adopted_at and new.support.stored_at > old.adopted_at)
