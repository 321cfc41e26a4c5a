"""Puts what callers, models and the judge have found in place of what rules say of two facts."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from operator import itemgetter

from stash.domain.evidence import Evidence, tells_of_change
from stash.domain.gates import Policy
from stash.domain.spans import Span
from stash.domain.statements import Relation
from stash.domain.updates import BINDING, Status, Update, overlap

CLASHING = (Relation.REPLACES, Relation.CONFLICTS)
# For each stored fact, the older facts that it supersedes or is in dispute with.
Recorded = Mapping[int, Mapping[int, Relation]]

# These rules related many statements that the present ones leave to the judge.
_FIRST_RULES = "builtin/1"
# Clocks and time zones differ by this much, as in `stash.begins`.
_SKEW = timedelta(days=1)


class Judgements:
    """It follows one replay of a timeline, which tells it of each piece of evidence in turn."""

    def __init__(self, updates: Iterable[Update] = (), recorded: Recorded | None = None) -> None:
        self._recorded = recorded or {}
        self._updates: dict[int, list[Update]] = defaultdict(list)
        for update in updates:
            self._updates[update.old_id].append(update)
            self._updates[update.new_id].append(update)
        # The spans of each update's older statement, and those that a confirmed one will close.
        self._older: dict[Update, list[Span]] = defaultdict(list)
        self._confirmed: list[tuple[datetime, Span, Update]] = []

    def notice(self, one: Evidence, span: Span) -> None:
        """Take note of the span that some evidence joined, in case an update outdates it."""
        for update in self._updates[one.episode_id]:
            if update.old_id == one.episode_id and update.outdates(one):
                self._older[update].append(span)
                if update.status is Status.CONFIRMED:
                    due = (max(update.at, one.at), span, update)
                    insort(self._confirmed, due, key=itemgetter(0))

    def supersede(self, before: datetime | None) -> None:
        """Close what a confirmed update outdates, unless a fact of its newer statement has."""
        while self._confirmed and (before is None or self._confirmed[0][0] < before):
            at, span, update = self._confirmed.pop(0)
            if span.closed_at is None:
                span.close(at, at, None)
                span.replaced_by = update.new_id

    def apply(
        self, one: Evidence, relations: dict[Span, Relation], stored: Mapping[int, Span]
    ) -> list[Span]:
        """Revise what new evidence means for each span. Returns those that wait for a judge."""
        judged: dict[Span, list[Update]] = defaultdict(list)
        for update in self._updates[one.episode_id]:
            if update.new_id == one.episode_id and overlap(update.new_quote, one.quote):
                for span in self._older[update]:
                    judged[span].append(update)
        recorded = self._recorded.get(one.fact_id or 0, {})
        unbacked = [
            span
            for span, relation in relations.items()
            if relation in CLASHING
            and span.filed_under.isdisjoint(recorded)
            and not _is_backed(span.first, one, judged.get(span, []))
        ]
        relations |= dict.fromkeys(unbacked, Relation.COEXISTS)
        # What the first rules decided stands until the episode is read again.
        for fact_id, relation in recorded.items() if one.origin == _FIRST_RULES else ():
            applies = relation is Relation.CONFLICTS or tells_of_change(one.statement)
            if applies and fact_id in stored and stored[fact_id].closed_at is None:
                relations[stored[fact_id]] = relation
        for span, found in judged.items():
            for update in sorted(found, key=lambda update: update.asserted):
                is_clear = update.status is not Status.SAME or len(update.fact_ids) == 2
                if update.asserted and update.status is Status.DISMISSED:
                    relations.pop(span, None)
                elif update.status in BINDING and is_clear and span.closed_at is None:
                    relations[span] = BINDING[update.status]
        return [span for span in unbacked if span not in judged]


def _is_backed(old: Evidence, new: Evidence, found: Sequence[Update]) -> bool:
    if any(update.status in (Status.AGREED, Status.POSSIBLE) for update in found):
        return True
    # A pack's facts need no agreement, but keep to what its own judge left open or refused.
    is_doubted = any(
        not update.asserted and update.status in (Status.NOMINATED, Status.DISMISSED)
        for update in found
    )
    return not (_needs_agreement(old, new) or (is_doubted and new.adopted_at))


def _needs_agreement(old: Evidence, new: Evidence) -> bool:
    """Whether a rule that sets two statements against each other must wait for the judge.

    A language model's reading, a person's assertion and a caller's `exclusive` stand by themselves.
    """
    if old.episode_id == new.episode_id or new.policy in (Policy.ASSERTED, Policy.IMPORTED):
        return False
    # A pack meets what was here before it at once, whichever of the two is older.
    if old.adopted_at and new.support.stored_at < old.adopted_at:
        return False
    if new.support.occurred_at - new.support.stored_at > _SKEW:
        return True
    is_exclusive = any(one.origin == "claimed" and one.statement.exclusive for one in (old, new))
    return new.origin.startswith(("builtin/", "claimed")) and not is_exclusive
