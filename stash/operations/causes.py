"""Causal links between facts."""

from typing import Annotated

from pydantic import Field

from stash.dispatch.arguments import (
    AnyCase,
    Arguments,
    Confidence,
    Id,
    InNamespace,
    OptionalId,
    Page,
)
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.errors import InvalidInputError
from stash.domain.records import Kind
from stash.store import causal_links
from stash.store.causal_links import CausalLink, ChainLink, Direction


class CreateCausalLink(InNamespace):
    cause_id: Id
    """The fact that is the cause."""
    effect_id: Id
    """The fact that is the effect."""
    confidence: Confidence = 0.8
    """From 0 to 1."""


class ListCausalLinks(Page):
    fact_id: OptionalId = None
    """Only the links to this fact's own causes and effects."""


class TraceCausalChain(Arguments):
    fact_id: Id
    """The fact to start from."""
    direction: Annotated[Direction, AnyCase] = "forward"
    """forward finds effects, backward finds causes."""
    max_depth: int = Field(10, ge=1, le=1000)
    """How many links to follow."""


@operation(Scope.WRITE)
async def create_causal_link(call: Call, arguments: CreateCausalLink) -> CausalLink:
    """State that one fact caused another. The link is kept in the facts' namespace."""
    cause = await call.find(arguments.cause_id, Kind.FACT, argument="cause_id")
    effect = await call.find(arguments.effect_id, Kind.FACT, argument="effect_id")
    if cause.id == effect.id:
        raise InvalidInputError("effect_id: a fact cannot cause itself. Name two facts.")
    async with call.changing(await call.namespace_beside(arguments, [cause, effect])) as change:
        await call.still_there(change, [cause, effect])
        return await causal_links.assert_link(change, cause.id, effect.id, arguments.confidence)


@operation(Scope.READ)
async def list_causal_links(call: Call, arguments: ListCausalLinks) -> list[CausalLink]:
    """List links from cause to effect with both facts' text, newest first."""
    query = "causal_links.page_of_fact" if arguments.fact_id else "causal_links.page"
    return await call.page(query, arguments)


@operation(Scope.READ)
async def trace_causal_chain(call: Call, arguments: TraceCausalChain) -> list[ChainLink]:
    """Follow causal links from a fact to what it led to, or back to its root causes."""
    fact = await call.find(arguments.fact_id, Kind.FACT, argument="fact_id")
    async with call.runtime.database.connect() as connection:
        return await causal_links.trace(
            connection, fact.namespace_id, fact.id, arguments.direction, arguments.max_depth
        )
