"""Causal links. An end that a sentence only names, such as "the outage", may be an older fact."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from stash.domain.english import names
from stash.domain.gates import Proposal
from stash.domain.records import Kind, Source
from stash.domain.statements import MENTIONED, Reading, Statement, entity_key
from stash.store import causal_links
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.material import facts_about, holding_facts
from stash_worker.reasoners.base import Fact, Inference
from stash_worker.stage import Batch

# A statement by the episode that makes it.
Said = tuple[int, Statement]

_STATED_CONFIDENCE = 0.8
_LONGEST_NAME = 4
_LONGEST_MENTION = 12
_ABOUT_ENTITY = 10


@dataclass(slots=True)
class Stated:
    """The causes that a batch of episodes states, before its facts have ids."""

    pairs: list[tuple[Said | Fact, Said | Fact, Source]] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    """Named things that memory does not hold yet."""

    @property
    def consulted(self) -> list[Fact]:
        return [end for pair in self.pairs for end in pair[:2] if isinstance(end, Fact)]

    def links(self, fact_ids: Mapping[Said, int]) -> list[Inference]:
        """Those whose ends both passed the gates."""

        def id_of(end: Said | Fact) -> int | None:
            return end.id if isinstance(end, Fact) else fact_ids.get(end)

        return [
            Inference(cause_id, effect_id, _STATED_CONFIDENCE, (source,))
            for cause, effect, source in self.pairs
            if (cause_id := id_of(cause)) and (effect_id := id_of(effect))
        ]


async def resolve(batch: Batch, readings: Mapping[int, Reading]) -> Stated:
    stated = Stated()
    mentions = [
        end
        for reading in readings.values()
        for cause in reading.causes
        for end in (cause.cause, cause.effect)
        if end.property == MENTIONED
    ]
    older = await _candidates(batch, mentions) if mentions else []
    said: list[Said] = []

    def find(episode_id: int, end: Statement, other_end: Statement) -> Said | Fact:
        if end.property != MENTIONED or end in readings[episode_id].statements:
            return episode_id, end
        keys = set(_possible_entities(end))
        for earlier in reversed(said):
            statement = earlier[1]
            # "The outage caused X" is about the outage, but is not the outage.
            is_apart = statement != other_end and statement.quote != end.quote
            if is_apart and entity_key(statement.entity) in keys and names(end, statement):
                return earlier
        for fact in older:
            if fact.entity_key in keys and names(end, _as_statement(fact)):
                return fact
        stated.proposals.append(Proposal(episode_id, end, by_rule=True))
        return episode_id, end

    for episode_id, reading in readings.items():
        said += [(episode_id, statement) for statement in reading.statements]
        for cause in reading.causes:
            ends = (
                find(episode_id, cause.cause, cause.effect),
                find(episode_id, cause.effect, cause.cause),
            )
            stated.pairs.append((*ends, Source(episode_id, cause.quote)))
    return stated


async def _candidates(batch: Batch, mentions: Sequence[Statement]) -> list[Fact]:
    keys = [key for mention in mentions for key in _possible_entities(mention)]
    async with batch.runtime.database.connect() as connection:
        ids = await facts_about(connection, batch.namespace_id, keys, _ABOUT_ENTITY)
        return await holding_facts(connection, batch.namespace_id, sorted(ids, reverse=True))


def _possible_entities(mention: Statement) -> Iterator[str]:
    """Each run of its words: "the Redis outage" may be about Redis."""
    words = entity_key(mention.entity).replace("'s", "").split()[:_LONGEST_MENTION]
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
            yield " ".join(words[start:end])


def _as_statement(fact: Fact) -> Statement:
    return Statement(fact.content, fact.entity, fact.property, fact.value, negated=fact.negated)


async def write(
    change: Change, found: Sequence[Inference], redone: Collection[int], origin: str
) -> int:
    """Add the links that are new, and return how many. `redone` are sources read once more."""
    links = [
        causal_links.NewCausalLink(cause_id, effect_id, confidence, origin, evidence)
        for cause_id, effect_id, confidence, evidence in found
    ]
    if redone:
        known = await causal_links.between(change, [link[:2] for link in links])
        found_again = [link["id"] for link in known]
        await derived.drop_leftovers(change, Kind.CAUSAL_LINK, redone, found_again, origin)
    return len(await causal_links.add(change, links))
