"""Writes what a replayed timeline says, where it differs from what is stored."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from stash.domain.confidence import Faded, Strength, last_expiry, weigh
from stash.domain.records import Kind, NewRecord, Source
from stash.domain.spans import Span
from stash.domain.timeline import disputes, heirs
from stash.domain.updates import Status
from stash.knowledge import indexing
from stash.knowledge.indexing import Embedded
from stash.knowledge.neighbourhood import Neighbourhood
from stash.runtime import Runtime
from stash.store import contradictions, evidence, facts, relationships, strengths, topics, updates
from stash.store.changes import Change
from stash.store.contradictions import Method, NewPair
from stash.store.facts import Note, Placement
from stash.store.updates import NewUpdate


class Weight(NamedTuple):
    strength: Strength
    faded: Faded
    expires_at: datetime | None


class TimelineWriter:
    """`touched_ids` are the stored facts whose evidence or standing the caller has changed."""

    def __init__(
        self,
        change: Change,
        runtime: Runtime,
        around: Neighbourhood,
        spans: Sequence[Span],
        touched_ids: Collection[int],
    ) -> None:
        self.change, self.runtime, self.around, self.spans = change, runtime, around, spans
        self.touched_ids = touched_ids
        self.heirs = heirs(spans, around.ruled)
        # Where facts have become one, the oldest id lives on.
        self.ids = {span: fact_id for fact_id, span in sorted(self.heirs.items(), reverse=True)}
        self.merged = {old: self.ids[s] for old, s in self.heirs.items() if self.ids[s] != old}
        self.created = [span for span in spans if span not in self.ids]
        self.counts: Counter[str] = Counter()

    async def write(self, embedded: Embedded) -> None:
        weights = await self._weigh()
        await self._create(weights)
        await self._refile()
        moved = await self._place(weights, embedded)
        await strengths.write(
            self.change, {self.ids[s]: (w.strength, w.faded) for s, w in weights.items()}
        )
        await facts.note(self.change, list(self._notes(weights)))
        paired = await self._pair(weights)
        # A new fact that holds and clashes with nothing is already as it should be.
        weighed = {self.ids[s] for s, w in weights.items() if s.filed_under or w.faded.expired}
        await facts.restate(self.change, moved | paired | weighed)
        await self._nominate()

    def prolonged(self) -> list[int]:
        """The facts that now hold for longer than before, among others that were not looked at."""
        longer = [self.ids[span] for span in self.created if span.filed_under]
        for span, fact_id in self.ids.items():
            if stored := self.around.facts.get(fact_id):
                was = stored.placement.closed_at
                if was and (span.closed_at is None or span.closed_at > was):
                    longer.append(fact_id)
        return [fact_id for fact_id in longer if fact_id not in self.touched_ids]

    async def _nominate(self) -> None:
        """Ask the judge about the clashes that rest on a rule alone."""
        asked = {(u.old_id, u.old_quote, u.new_id, u.new_quote) for u in self.around.updates}
        pairs = {
            (Source(old.episode_id, old.quote), Source(new.episode_id, new.quote)): new
            for span in self.spans
            for old, new in span.unjudged
            if (old.episode_id, old.quote, new.episode_id, new.quote) not in asked
        }
        if pairs:
            nominations = [
                NewUpdate(*pair, new.support.occurred_at, Status.NOMINATED)
                for pair, new in pairs.items()
            ]
            await updates.add(self.change, nominations, "rules")
            await self.change.run("queue.add", ids=list({new.id for _, new in pairs}))

    async def _weigh(self) -> dict[Span, Weight]:
        """The weight of each span whose evidence is not just what it was."""
        spread = Counter(fact_id for span in self.spans for fact_id in span.filed_under)
        touched = [
            span
            for span in self.spans
            if len(span.filed_under) > 1
            or any(one.fact_id is None for one in span.evidence)
            or any(spread[old] > 1 or old in self.touched_ids for old in span.filed_under)
        ]
        stored = {old: self.around.read_since[old] for span in touched for old in span.filed_under}
        unread = await evidence.support_before(self.change, stored)
        weights = {}
        for span in touched:
            supports = [one.support for one in span.evidence]
            for old in span.filed_under:
                supports += unread[old] if self.heirs[old] is span else []
            strength = weigh(supports)
            faded = strengths.fade(self.runtime.settings, strength)
            weights[span] = Weight(strength, faded, last_expiry(supports))
        return weights

    async def _create(self, weights: Mapping[Span, Weight]) -> None:
        ids = await self.change.add(
            [
                NewRecord(
                    Kind.FACT,
                    span.first.statement.content,
                    confidence=weights[span].faded.confidence,
                    occurred_at=span.since,
                    expires_at=weights[span].expires_at,
                    origin=span.first.origin,
                )
                for span in self.created
            ]
        )
        self.ids.update(zip(self.created, ids, strict=True))
        arrived = sum(one.fact_id is None for span in self.spans for one in span.evidence)
        self.counts["facts_created"] = len(ids)
        self.counts["facts_deduplicated"] = arrived - sum(not s.filed_under for s in self.created)

    async def _refile(self) -> None:
        moving = [
            (self.ids[span], one)
            for span in self.spans
            for one in span.evidence
            if one.fact_id is None or self.heirs[one.fact_id] is not span
        ]
        await evidence.remove(self.change, [one for _, one in moving if one.fact_id])
        await evidence.add(self.change, moving)
        await facts.merge(self.change, self.merged)

    async def _place(self, weights: Mapping[Span, Weight], embedded: Embedded) -> set[int]:
        """Store each fact's wording and interval, and return the facts for which that moved."""
        was = {fact_id: fact.placement for fact_id, fact in self.around.facts.items()}
        # With no evidence left that counts, a fact stays as history that never held.
        now = {
            fact_id: old._replace(
                valid_until=old.valid_from, closed_at=old.valid_from, superseded_by=None
            )
            for fact_id, old in was.items()
            if fact_id not in self.heirs
        }
        dormant = list(now)
        spans = {fact_id: span for span, fact_id in self.ids.items()}
        for fact_id, span in spans.items():
            expires_at = weights[span].expires_at if span in weights else was[fact_id].expires_at
            now[fact_id] = self._placement(span, expires_at)
        moved = {
            fact_id: new
            for fact_id, new in now.items()
            if (new != was[fact_id] if fact_id in was else new.closed_at)
        }
        created = {self.ids[span] for span in self.created}
        reworded = {i for i, new in moved.items() if i in was and new.content != was[i].content}
        worded = {
            fact_id: spans[fact_id].first
            for fact_id in sorted(created | reworded | (spans.keys() & self.touched_ids))
        }
        await facts.describe(self.change, {i: one.statement for i, one in worded.items()})
        await facts.place(self.change, moved)
        await facts.pass_on_expiry(
            self.change, [i for i in moved if i in was and now[i].expires_at != was[i].expires_at]
        )
        await self.runtime.index.remove(self.change, sorted(reworded))
        texts = {fact_id: now[fact_id].content for fact_id in sorted(created | reworded)}
        await indexing.index(self.change, self.runtime, texts, embedded)
        self.counts["relationships_found"] = await relationships.derive(self.change, worded)

        retold = {self.ids[span] for span in weights if len(span.telling) > 1}
        filed = (worded.keys() | moved.keys() | retold) - set(dormant)
        await topics.remove(self.change, [*(filed - created), *dormant])
        await topics.add(self.change, {fact_id: spans[fact_id] for fact_id in filed})
        await self.change.note(sorted(reworded), "reworded")
        return set(moved)

    def _placement(self, span: Span, expires_at: datetime | None) -> Placement:
        successor = span.successor
        return Placement(
            span.first.statement.content,
            span.first.origin,
            span.since,
            span.until,
            self.ids[successor] if isinstance(successor, Span) else successor or span.replaced_by,
            expires_at,
            span.closed_at,
        )

    def _notes(self, weights: Mapping[Span, Weight]) -> Iterable[Note]:
        for span, weight in weights.items():
            fact_id = self.ids[span]
            stored = self.around.facts.get(fact_id)
            if stored is None:
                yield from (Note(fact_id, "split", old) for old in sorted(span.filed_under))
            elif arrived := [one.episode_id for one in span.evidence if one.fact_id is None]:
                yield Note(fact_id, "reinforced", max(arrived))
            elif stored.strength is not None and stored.strength != weight.strength.strength:
                risen = weight.strength.strength > stored.strength
                yield Note(fact_id, "reinforced" if risen else "weakened")

    async def _pair(self, weights: Mapping[Span, Weight]) -> set[int]:
        """Keep one contradiction for each dispute and each change. Returns the facts concerned."""
        wanted = self._wanted_pairs(weights)
        stale: list[int] = []
        turned: dict[Method, list[int]] = {Method.CLASH: [], Method.CHANGE: []}
        concerned: set[int] = set()
        for pair in self.around.pairs:
            ends = frozenset(self.merged.get(end, end) for end in pair.ends)
            if pair.asserted or pair.forgotten:
                wanted.pop(ends, None)
                continue
            found = wanted.get(ends)
            if found and (found.old_id, found.new_id) == (pair.old_id, pair.new_id):
                del wanted[ends]
                if pair.open != (found.method is Method.CLASH):
                    turned[found.method].append(pair.id)
                    concerned |= ends
            # An open one that reaches beyond the neighbourhood is not for this replay to judge.
            elif self.around.facts.keys() >= (pair.ends if pair.open else {pair.old_id}):
                stale.append(pair.id)
                concerned |= ends
        if stale:
            await self.change.run("forgetting.delete", ids=stale)
        for method, ids in turned.items():
            await contradictions.mark(self.change, ids, method)
        await contradictions.add(self.change, list(wanted.values()))
        changes = sum(pair.method is Method.CHANGE for pair in wanted.values())
        self.counts["contradictions_found"] = len(wanted)
        self.counts["contradictions_auto_resolved"] = changes + len(turned[Method.CHANGE])
        return concerned.union(*wanted)

    def _wanted_pairs(self, weights: Mapping[Span, Weight]) -> dict[frozenset[int], NewPair]:
        def expired(span: Span) -> bool:
            if span in weights:
                return weights[span].faded.expired
            return self.around.facts[self.ids[span]].expired

        holding = {span for span in self.spans if span.closed_at is None and not expired(span)}
        pairs = [
            NewPair(self.ids[old], self.ids[new], Method.CLASH, new.since)
            for old, new in disputes(self.spans, holding)
        ]
        for span in self.spans:
            if span.successor and (successor_id := self._placement(span, None).superseded_by):
                pairs.append(NewPair(self.ids[span], successor_id, Method.CHANGE, span.until))
        return {frozenset(pair[:2]): pair for pair in pairs}
