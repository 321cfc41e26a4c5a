"""The stored facts that some evidence can affect, and nothing more."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stash.domain.english import relate
from stash.domain.evidence import Evidence
from stash.domain.judgements import Recorded
from stash.domain.statements import Relation
from stash.domain.timeline import Ending, Rulings
from stash.domain.updates import BINDING, Update
from stash.store import contradictions, evidence, facts, topics, updates
from stash.store.changes import Change
from stash.store.contradictions import Pair
from stash.store.facts import StoredFact
from stash.store.topics import Nominee

ALWAYS = datetime(1, 1, 2, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    facts: dict[int, StoredFact]
    pairs: list[Pair]
    evidence: list[Evidence]
    # For each fact, the time before which repeats were left unread.
    read_since: dict[int, datetime]
    # The facts that a person has ruled on.
    ruled: set[int]
    updates: list[Update]

    @property
    def recorded(self) -> Recorded:
        found: dict[int, dict[int, Relation]] = {}
        for pair in self.pairs:
            old = self.facts.get(pair.old_id)
            replaced = old and old.placement.superseded_by == pair.new_id
            if (replaced or pair.open) and not pair.forgotten:
                relation = Relation.REPLACES if replaced else Relation.CONFLICTS
                found.setdefault(pair.new_id, {})[pair.old_id] = relation
        return found

    @property
    def rulings(self) -> Rulings:
        return {pair.ends: pair.loser_id for pair in self.pairs if _is_ruling(pair)}

    def endings(self) -> Iterator[Ending]:
        for pair in filter(_is_ruling, self.pairs):
            if pair.decided_at and pair.loser_id in self.facts:
                [winner_id] = pair.ends - {pair.loser_id}
                until = self.facts[pair.loser_id].placement.valid_until or pair.decided_at
                yield Ending(pair.loser_id, pair.decided_at, until, winner_id)
        for fact_id, fact in self.facts.items():
            if fact.ended_at:
                yield Ending(fact_id, fact.ended_at, ALWAYS if fact.rejected else fact.ended_at)
            # What superseded it lies beyond the neighbourhood, so it stays as it is.
            place = fact.placement
            beyond = fact.has_successor and place.superseded_by not in self.facts
            if beyond and place.closed_at and place.valid_until:
                yield Ending(fact_id, place.closed_at, place.valid_until, place.superseded_by)


async def gather(
    change: Change, new: Sequence[Evidence], fact_ids: Collection[int], since: datetime
) -> Neighbourhood:
    """What new evidence, and all that is filed under these facts, bears on from `since` on."""
    filed = await evidence.load(change, dict.fromkeys(fact_ids, ALWAYS))
    distinct = {(one.fact_id, one.statement): one for one in filed}
    episode_ids = {one.episode_id for one in [*new, *filed]}
    known = await updates.of_episodes(change, episode_ids)
    related = set(fact_ids).union(*(u.fact_ids for u in known if u.status in BINDING))
    for nominee in await topics.nominate(change, [*new, *distinct.values()]):
        if nominee.fact_id not in related and _bears_on(nominee):
            related.add(nominee.fact_id)
    stored = await facts.stored(change, related, since)
    pairs = await contradictions.of_facts(change, stored)
    ruled = {fact_id for pair in filter(_is_ruling, pairs) for fact_id in pair.ends}
    ruled |= {fact_id for fact_id, fact in stored.items() if fact.ended_at}
    # An update may have closed a fact by way of any of its evidence.
    read_since = {
        i: ALWAYS if i in ruled or i in fact_ids or fact.placement.closed_at else since
        for i, fact in stored.items()
    }
    unread = {fact_id: at for fact_id, at in read_since.items() if fact_id not in fact_ids}
    filed = [one for one in filed if one.fact_id in stored] + await evidence.load(change, unread)
    known += await updates.of_episodes(change, {one.episode_id for one in filed} - episode_ids)
    known = list({update.id: update for update in known}.values())
    return Neighbourhood(stored, pairs, filed, read_since, ruled, known)


def _bears_on(nominee: Nominee) -> bool:
    for one in nominee.askers:
        if nominee.at <= one.at and relate(nominee.statement, one.statement) != Relation.COEXISTS:
            return True
        if nominee.at >= one.at and relate(one.statement, nominee.statement) != Relation.COEXISTS:
            return True
    return False


def _is_ruling(pair: Pair) -> bool:
    return pair.asserted and not pair.forgotten
