"""Changing what Stash believes."""

import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from typing_extensions import TypedDict

from stash.dispatch.arguments import AnyCase, Arguments, ById, Content, Id
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import limits
from stash.domain.access import Scope
from stash.domain.episodes import NewEpisode
from stash.domain.errors import ConflictError, InvalidInputError
from stash.domain.records import Kind, Record
from stash.domain.redaction import Quoted, Text
from stash.domain.text import shorten
from stash.knowledge import rulings, updates
from stash.knowledge.assertions import Draft, draft_assertion
from stash.knowledge.corrections import correct_episode, correct_fact
from stash.store import causal_links, links, records
from stash.store.changes import Change
from stash.store.contradictions import Resolution
from stash.store.links import Link

Relation = Literal[
    "contradicts", "supersedes", "coexists", "elaborates", "related", "caused", "caused_by"
]

_CAUSAL_CONFIDENCE = 0.8
_ECHO_TOKENS = 250


class Correct(ById):
    content: Content
    """What it should say, as a whole text that stands alone."""
    never_true: bool = False
    """True if the old text was a mistake all along, false if things have changed since."""


class Corrected(TypedDict):
    id: int
    type: str
    namespace: str
    content: str
    replaced_id: int
    # The episode that records the correction.
    episode_id: int


class LinkFacts(Arguments):
    source_id: Id
    """The fact that does what the relation says. For supersedes and coexists, or an episode."""
    target_id: Id
    """The other, in the same namespace."""
    relation: Annotated[Relation, AnyCase]
    """Read as: source supersedes target, source caused target, and so on."""


class Linked(TypedDict):
    id: int
    type: str
    namespace: str
    source_id: int
    target_id: int
    relation: str


@operation(Scope.WRITE, audience="core")
async def correct(call: Call, arguments: Correct) -> Corrected:
    """Replace a fact, an episode or a profile's sentence that is wrong, by its id. The old one
    stays in the history, and the result has the new one's id."""
    old = await call.find(arguments.id, Kind.FACT, Kind.EPISODE, Kind.STANDING)
    content, runtime = arguments.content, call.runtime
    if old.kind is Kind.STANDING:
        old, content = await _in_its_episode(call, old, content)
    if old.kind is Kind.FACT:
        draft = await _draft(call, old, arguments)
    else:
        [prepared] = await runtime.index.prepare([content])
    async with call.changing(old.namespace_id) as change:
        if made := await change.row("decisions.correction", id=old.id, content=content):
            new_id, episode_id = made["id"], made["episode_id"]
        elif old.kind is Kind.FACT:
            await _still_current(call, change, old)
            new_id, episode_id = await correct_fact(change, runtime, old.id, draft)
        else:
            await _still_current(call, change, old)
            labels = await change.row("versions.episode", id=old.id)
            episode = NewEpisode(content, old.occurred_at, expires_at=old.expires_at, **labels)
            new_id = episode_id = await correct_episode(
                change, runtime, old.id, episode, prepared, is_typed=True
            )
            if arguments.never_true:
                await change.run("versions.never_held", id=old.id)
    return Corrected(
        id=new_id,
        type=old.kind,
        namespace=old.namespace,
        content=shorten(content, _ECHO_TOKENS),
        replaced_id=old.id,
        episode_id=episode_id,
    )


async def _in_its_episode(call: Call, statement: Record, content: str) -> tuple[Record, str]:
    """The episode of a standing statement, and its text with that sentence replaced."""
    async with call.runtime.database.connect() as connection:
        cited = await connection.row(
            "versions.cited", namespace_id=statement.namespace_id, id=statement.id
        )
    if not cited:
        raise InvalidInputError("id: this pin is not of an episode. Unpin it, and pin a new text.")
    episode = await call.find(cited["source_id"], Kind.EPISODE)
    quoted = Quoted(cited["quote"], cited["start"])
    spans = await asyncio.to_thread(Text(episode.content).locate, quoted)
    if not spans:
        raise ConflictError(f"id: episode {episode.id} has just changed. Correct that instead.")
    content = episode.content[: spans[0].start] + content + episode.content[spans[-1].end :]
    limits.check_size("content", content, limits.EPISODE_BYTES)
    return episode, content


async def _draft(call: Call, old: Record, arguments: Correct) -> Draft:
    """The correction of a fact. One of a fact that was never true takes its place in time."""
    limits.check_size("content", arguments.content, limits.NOTE_BYTES)
    async with call.runtime.database.connect() as connection:
        labels = await connection.row("versions.labels", namespace_id=old.namespace_id, id=old.id)
    episode = NewEpisode(arguments.content, expires_at=old.expires_at, **(labels or {}))
    draft = await draft_assertion(
        call.runtime, episode.content, source="correction", confidence=0.95, speaker=episode.speaker
    )
    if arguments.never_true:
        episode = replace(episode, occurred_at=old.occurred_at)
    return draft._replace(episode=episode)


@operation(Scope.WRITE)
async def link_facts(call: Call, arguments: LinkFacts) -> Linked:
    """Say how two facts relate. supersedes retires the target, or the sentence of an episode that
    the source outdates, which confirms a `possibly_outdated`. coexists dismisses or undoes that.
    contradicts opens a contradiction, caused and caused_by add a causal link, and elaborates and
    related tie their strain."""
    relation = arguments.relation
    kinds = [Kind.FACT, Kind.EPISODE] if relation in ("supersedes", "coexists") else [Kind.FACT]
    source = await call.find(arguments.source_id, *kinds, argument="source_id")
    target = await call.find(arguments.target_id, *kinds, argument="target_id")
    if source.id == target.id or source.namespace_id != target.namespace_id:
        raise InvalidInputError("target_id: name two different records of one namespace.")
    replacement = None
    if relation == "supersedes" and Kind.EPISODE in (source.kind, target.kind):
        replacement = await updates.find_statements(call.runtime, target, source.content)
    async with call.changing(source.namespace_id) as change:
        await call.still_there(change, [source, target])
        if replacement:
            await _still_current(call, change, source, "source_id")
            made = await updates.replace(change, call.runtime, replacement, source.id)
            call.notices.extend(map(updates.superseded_notice, made))
            kind, link_id = Kind.UPDATE, made[0].id
        elif relation == "coexists":
            kind, link_id = await _keep_both(call, change, source, target)
        else:
            kind, link_id = await _link(call, change, source, target, relation)
    return Linked(
        id=link_id,
        type=kind,
        namespace=source.namespace,
        source_id=source.id,
        target_id=target.id,
        relation=arguments.relation,
    )


async def _keep_both(call: Call, change: Change, one: Record, other: Record) -> tuple[Kind, int]:
    if dismissed := await updates.dismiss(change, call.runtime, one, other):
        return Kind.UPDATE, dismissed[0].id
    if Kind.EPISODE in (one.kind, other.kind):
        raise InvalidInputError(
            f"target_id: neither of {one.id} and {other.id} outdates the other."
        )
    old, new = sorted((one, other), key=lambda fact: (fact.occurred_at, fact.id))
    found, _ = await rulings.rule(change, call.runtime, old.id, new.id, Resolution.BOTH)
    return Kind.CONTRADICTION, found


async def _link(
    call: Call, change: Change, source: Record, target: Record, relation: Relation
) -> tuple[Kind, int]:
    if relation in ("caused", "caused_by"):
        cause, effect = (source, target) if relation == "caused" else (target, source)
        link = await causal_links.assert_link(change, cause.id, effect.id, _CAUSAL_CONFIDENCE)
        return Kind.CAUSAL_LINK, link["id"]
    if relation == "supersedes":
        if source.superseded_by != target.id:
            await _still_current(call, change, source, "source_id")
        found, _ = await rulings.rule(change, call.runtime, target.id, source.id, Resolution.NEW)
        return Kind.CONTRADICTION, found
    if relation == "contradicts":
        old, new = sorted((source, target), key=lambda fact: (fact.occurred_at, fact.id))
        found, _ = await rulings.rule(change, call.runtime, old.id, new.id, None)
        return Kind.CONTRADICTION, found
    vectors = await call.runtime.index.vectors(
        change.connection, change.namespace_id, [source.id, target.id]
    )
    cosine = float(vectors[source.id] @ vectors[target.id]) if len(vectors) == 2 else None
    return Kind.LINK, await links.assert_link(change, Link(source.id, target.id, relation, cosine))


async def _still_current(call: Call, change: Change, record: Record, argument: str = "id") -> None:
    await call.still_there(change, [record])
    [now] = await records.load(change.connection, change.namespace_id, [record.id])
    if now.status == "superseded":
        remedy = f"Name {now.superseded_by} instead" if now.superseded_by else "Use remember"
        raise ConflictError(f"{argument}: {now.kind} {now.id} is already superseded. {remedy}.")
