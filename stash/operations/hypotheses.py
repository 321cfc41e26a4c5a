"""Hypotheses, from proposal to verdict."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from stash.dispatch.arguments import AnyCase, ById, Confidence, Ids, InNamespace, Note, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.records import Kind
from stash.knowledge.hypotheses import confirm, draft_confirmation
from stash.store import facts, hypotheses
from stash.store.facts import Fact
from stash.store.hypotheses import Hypothesis, HypothesisStatus


class CreateHypothesis(InNamespace):
    content: Note
    """What may be true, as a statement."""
    verification_plan: Note
    """How to find out."""
    confidence: Confidence = 0.5
    """From 0 to 1."""
    source_fact_ids: Ids = Field(default_factory=list)
    """Comma-separated ids of the facts that suggest it. It joins their namespace."""


class Refinement(ById):
    content: Note | None = None
    """A sharper wording."""
    verification_plan: Note | None = None
    """A better plan."""


class Rejection(ById):
    reason: Note | None = None
    """What showed it to be false."""


class ListHypotheses(Page):
    status: Annotated[HypothesisStatus, AnyCase] | None = None
    """Only hypotheses in this state."""


class Confirmation(TypedDict):
    hypothesis: Hypothesis
    fact: Fact


@operation(Scope.WRITE)
async def create_hypothesis(call: Call, arguments: CreateHypothesis) -> Hypothesis:
    """Record a guess with a plan to check it. Later evidence moves its confidence."""
    ids = arguments.source_fact_ids
    grounds = [await call.find(fact_id, Kind.FACT, argument="source_fact_ids") for fact_id in ids]
    async with call.changing(await call.namespace_beside(arguments, grounds)) as change:
        await call.still_there(change, grounds)
        hypothesis_id = await hypotheses.add(
            change, arguments.content, arguments.verification_plan, arguments.confidence, ids
        )
        return await hypotheses.get(change, hypothesis_id)


@operation(Scope.WRITE)
async def test_hypothesis(call: Call, arguments: Refinement) -> Hypothesis:
    """Mark a hypothesis as being tested, and refine its wording or plan if you wish."""
    found = await call.find(arguments.id, Kind.HYPOTHESIS)
    async with call.changing(found.namespace_id) as change:
        await hypotheses.move(change, found.id, "testing")
        await change.run("hypotheses.refine", **dict(arguments))
        return await hypotheses.get(change, found.id)


@operation(Scope.WRITE)
async def confirm_hypothesis(call: Call, arguments: ById) -> Confirmation:
    """Confirm a hypothesis that proved true. It becomes a fact, which is disputed if it clashes
    with another."""
    found = await call.find(arguments.id, Kind.HYPOTHESIS)
    draft = await draft_confirmation(call.runtime, found.content)
    async with call.changing(found.namespace_id) as change:
        fact_id = await confirm(change, call.runtime, found.id, draft)
        [fact] = await facts.load(change.connection, found.namespace_id, [fact_id])
        if fact["status"] == "disputed":
            call.notices.append(
                f"Fact {fact_id} clashes with another, so both are disputed. "
                "list_contradictions has the question to settle."
            )
        return {"hypothesis": await hypotheses.get(change, found.id), "fact": fact}


@operation(Scope.WRITE)
async def reject_hypothesis(call: Call, arguments: Rejection) -> Hypothesis:
    """Reject a hypothesis that proved false."""
    found = await call.find(arguments.id, Kind.HYPOTHESIS)
    async with call.changing(found.namespace_id) as change:
        await hypotheses.reject(change, found.id, arguments.reason)
        return await hypotheses.get(change, found.id)


@operation(Scope.READ)
async def list_hypotheses(call: Call, arguments: ListHypotheses) -> list[Hypothesis]:
    """List hypotheses, the worker's proposals included, newest first."""
    return await call.page("hypotheses.page", arguments)
