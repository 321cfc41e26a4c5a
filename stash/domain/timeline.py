"""Intervals in which statements held, from evidence in event time and people's decisions.

Nothing here knows when evidence arrived, so the order of arrival cannot change the result.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from operator import itemgetter

from stash.domain.confidence import STATED
from stash.domain.english import relate, topics
from stash.domain.evidence import Evidence, tells_of_change
from stash.domain.statements import Relation
from stash.domain.updates import BINDING, Status, Update, needs_agreement, overlap

# A statement is compared with this many facts for each of its topics.
COMPARED = 24
# Of many clashing values, each is disputed with this many before it, not with all.
RIVALS = 3
_CLASHING = (Relation.REPLACES, Relation.CONFLICTS)

# For each pair of facts that a person has ruled on, the one that gave way, if either did.
Rulings = Mapping[frozenset[int], int | None]
# For each stored fact, the older facts that it supersedes or is in dispute with.
Recorded = Mapping[int, Mapping[int, Relation]]
# These rules related many statements that the present ones leave to the judge.
_FIRST_RULES = "builtin/1"


@dataclass(frozen=True, slots=True)
class Ending:
    """A fact stops holding for a reason that the evidence at hand does not show."""

    fact_id: int
    at: datetime
    until: datetime
    successor_id: int | None = None


@dataclass(slots=True, eq=False)
class Span:
    """One unbroken interval: a fact."""

    evidence: list[Evidence] = field(default_factory=list)
    # The stored facts that its evidence was filed under.
    filed_under: set[int] = field(default_factory=set)
    # The earlier spans that it clashes with, newest first.
    rivals: list["Span"] = field(default_factory=list)
    closed_at: datetime | None = None
    until: datetime | None = None
    successor: "Span | int | None" = None
    # The episode that superseded it, where that gave no fact to succeed it.
    replaced_by: int | None = None
    # Earlier evidence that a rule sets against some of its own, which no judge has read yet.
    unjudged: list[tuple[Evidence, Evidence]] = field(default_factory=list)

    @property
    def first(self) -> Evidence:
        return self.evidence[0]

    @property
    def since(self) -> datetime:
        return self.first.since

    @property
    def telling(self) -> list[Evidence]:
        """The evidence that can affect another fact: the first, and any that tells of a change."""
        return [self.first, *(one for one in self.evidence[1:] if tells_of_change(one.statement))]

    def close(self, at: datetime, until: datetime, successor: "Span | int | None") -> None:
        self.closed_at, self.until, self.successor = at, max(until, self.since), successor


def replay(
    evidence: Iterable[Evidence],
    endings: Iterable[Ending] = (),
    rulings: Rulings | None = None,
    updates: Iterable[Update] = (),
    contradictions: Collection[frozenset[int]] = (),
    recorded: Recorded | None = None,
) -> list[Span]:
    """The spans, in the order in which they began.

    `contradictions` are the pairs of facts that are known to clash, and so need no judge.
    """
    ordered = sorted(evidence, key=lambda one: one.order)
    last_said = {one.fact_id: one.at for one in ordered}
    # An ending covers all that is filed under its fact, even what is dated after it.
    due = sorted(
        ((max(end.at, last_said[end.fact_id]), end) for end in endings if end.fact_id in last_said),
        key=lambda pair: (pair[0], pair[1].fact_id),
        reverse=True,
    )
    ending = {end.fact_id for _, end in due}
    timeline = _Timeline(rulings or {}, ending, updates, contradictions, recorded or {})
    for one in ordered:
        while due and due[-1][0] < one.at:
            timeline.end(*due.pop())
        timeline.supersede(before=one.at)
        timeline.take(one)
    timeline.supersede(before=None)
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
    def __init__(
        self,
        rulings: Rulings,
        ending: set[int],
        updates: Iterable[Update],
        contradictions: Collection[frozenset[int]],
        recorded: Recorded,
    ) -> None:
        self.rulings = rulings
        self.ending = ending
        self.spans: list[Span] = []
        self.latest: dict[int, Span] = {}
        self._by_topic: dict[str, list[Span]] = defaultdict(list)
        self._contradictions = contradictions
        self._recorded = recorded
        self._updates: dict[int, list[Update]] = defaultdict(list)
        for update in updates:
            self._updates[update.old_id].append(update)
            self._updates[update.new_id].append(update)
        # The spans of each update's older statement, and those that a confirmed one will close.
        self._older: dict[Update, list[Span]] = defaultdict(list)
        self._confirmed: list[tuple[datetime, Span, Update]] = []

    def supersede(self, before: datetime | None) -> None:
        """Close what a confirmed update outdates, unless a fact of its newer statement has."""
        while self._confirmed and (before is None or self._confirmed[0][0] < before):
            at, span, update = self._confirmed.pop(0)
            if span.closed_at is None:
                span.close(at, at, None)
                span.replaced_by = update.new_id

    def end(self, at: datetime, ending: Ending) -> None:
        span = self.latest[ending.fact_id]
        if span.closed_at is None:
            span.close(at, ending.until, ending.successor_id)

    def take(self, one: Evidence) -> None:
        home = self.latest.get(one.fact_id) if one.fact_id else None
        home = home if home and home.closed_at is None else None
        if home and not tells_of_change(one.statement):
            self._file(one, home)
            return
        keys = topics(one.statement)
        relations = {
            span: relate(span.first.statement, one.statement)
            for span in self._nearby(keys)
            if span is not home
        }
        if one.origin == _FIRST_RULES and one.fact_id:
            self._keep_recorded(one, self._recorded.get(one.fact_id, {}), relations)
        unjudged = self._apply_updates(one, relations)
        span = home or self._home(one, relations)
        self._file(one, span)
        span.unjudged += [(other.first, one) for other in unjudged[:RIVALS]]
        if one.fact_id:
            span.filed_under.add(one.fact_id)
            self.latest[one.fact_id] = span
        for other, relation in relations.items():
            if relation in _CLASHING and other is not span:
                self._meet(other, span, one, relation)
        if one is span.first:
            self.spans.append(span)
            for key in keys:
                self._by_topic[key].append(span)

    def _file(self, one: Evidence, span: Span) -> None:
        span.evidence.append(one)
        for update in self._updates[one.episode_id]:
            if update.old_id == one.episode_id and update.outdates(one):
                self._older[update].append(span)
                if update.status is Status.CONFIRMED:
                    due = (max(update.at, one.at), span, update)
                    insort(self._confirmed, due, key=itemgetter(0))

    def _keep_recorded(
        self, one: Evidence, recorded: Mapping[int, Relation], relations: dict[Span, Relation]
    ) -> None:
        """What the first rules decided stands until the episode is read again."""
        for fact_id, relation in recorded.items():
            span = self.latest.get(fact_id)
            applies = relation is Relation.CONFLICTS or tells_of_change(one.statement)
            if span and span.closed_at is None and applies:
                relations[span] = relation

    def _apply_updates(self, one: Evidence, relations: dict[Span, Relation]) -> list[Span]:
        """Put what judges found in place of what rules say. Returns the spans that lack a judge."""
        judged: dict[Span, list[Update]] = defaultdict(list)
        for update in self._updates[one.episode_id]:
            if update.new_id == one.episode_id and overlap(update.new_quote, one.quote):
                for span in self._older[update]:
                    judged[span].append(update)
        unjudged = []
        for span, relation in relations.items():
            if relation in _CLASHING and not self._is_backed(span, one, judged.get(span, [])):
                relations[span] = Relation.COEXISTS
                unjudged += [] if span in judged else [span]
        for span, found in judged.items():
            for update in sorted(found, key=lambda update: update.asserted):
                is_clear = update.status is not Status.SAME or len(update.fact_ids) == 2
                if update.asserted and update.status is Status.DISMISSED:
                    relations.pop(span, None)
                elif update.status in BINDING and is_clear and span.closed_at is None:
                    relations[span] = BINDING[update.status]
        return unjudged

    def _is_backed(self, old: Span, one: Evidence, found: Sequence[Update]) -> bool:
        pairs = (frozenset((fact_id, one.fact_id or 0)) for fact_id in old.filed_under)
        # A pack's facts need no agreement, but keep to what its own judge left open or refused.
        is_doubted = any(
            not update.asserted and update.status in (Status.NOMINATED, Status.DISMISSED)
            for update in found
        )
        return (
            not (needs_agreement(old.first, one) or (is_doubted and one.adopted_at))
            or any(update.status in (Status.AGREED, Status.POSSIBLE) for update in found)
            or any(pair in self._contradictions for pair in pairs)
        )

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
