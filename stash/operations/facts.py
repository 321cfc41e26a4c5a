"""Reading what Stash believes."""

import re
from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from stash.dispatch.arguments import Label, LatestTime, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.recall.terms import terms, words
from stash.store import facts
from stash.store.facts import Fact
from stash.store.relationships import Relationship

# An entity with this many facts is common enough to find by walking back from the newest.
_COMMON = 3000


class AboutEntity(Page):
    entity: Label | None = None
    """Only this entity, in any letter case; failing that, those whose names hold these words."""


class QueryFacts(AboutEntity):
    as_of: LatestTime | None = None
    """The facts that held at this ISO 8601 time."""
    include_history: bool = False
    """Include facts that were superseded or have expired."""


class ListMentions(Page):
    entity: Label
    """The entity's whole name, in any letter case."""


class HeldClaim(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    entity: str
    property: str
    value: str
    confidence: float
    status: str
    gate: str
    reason: str
    episode_ids: list[int]
    created_at: datetime


@operation(Scope.READ)
async def query_facts(call: Call, arguments: QueryFacts) -> list[Fact]:
    """List the facts that hold, newest first. To search by meaning, use recall."""
    if not arguments.entity:
        return await call.page("facts.page", arguments)
    return await _about(call, "facts.page_of_entity", arguments, with_targets=False)


@operation(Scope.READ)
async def query_relationships(call: Call, arguments: AboutEntity) -> list[Relationship]:
    """List the relationships between entities that hold, each with the fact that states it."""
    if not arguments.entity:
        return await call.page("relationships.page", arguments)
    return await _about(call, "relationships.page_of_entity", arguments, with_targets=True)


@operation(Scope.READ, audience="people")
async def list_mentions(call: Call, arguments: ListMentions) -> list[Fact]:
    """List the facts that hold and name an entity anywhere, the last stored first."""
    key = facts.index_key(arguments.entity)
    name = re.compile(rf"(?<![a-z0-9]){re.escape(' '.join(words(key)))}(?![a-z0-9])")
    wanted = most = arguments.offset + arguments.limit
    while True:
        most *= 3
        rows = await call.page(
            "entities.candidates", arguments, key=key, terms=terms(key), most=most
        )
        found = [
            row
            for row in rows
            if row.pop("certain") or name.search(" ".join(words(row["content"])))
        ]
        if len(found) >= wanted or len(rows) < most:
            return found[arguments.offset : wanted]


@operation(Scope.READ, audience="people")
async def list_claims(call: Call, arguments: Page) -> list[HeldClaim]:
    """List the claims that did not become facts, each with the reason, newest first."""
    return await call.page("claims.page", arguments)


@operation(Scope.READ, audience="people")
async def list_strained(call: Call, arguments: Page) -> list[Fact]:
    """List the facts that need review or are under high tension, the most strained first."""
    return await call.page("strain.page", arguments)


async def _about(call: Call, query: str, arguments: AboutEntity, with_targets: bool) -> list[Any]:
    namespace_ids = await call.covered(arguments.namespaces)
    async with call.runtime.database.connect() as connection:
        keys = await facts.entity_keys(
            connection, namespace_ids, arguments.entity or "", with_targets=with_targets
        )
        return await connection.rows(
            query, namespace_ids=namespace_ids, keys=keys, common=_COMMON, **dict(arguments)
        )
