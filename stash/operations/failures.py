"""Failures, kept so that they are not repeated."""

from stash.dispatch.arguments import ById, InNamespace, Note, OptionalId, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.records import Kind
from stash.knowledge import forgetting
from stash.operations.results import Done
from stash.store import failures
from stash.store.failures import Failure


class CreateFailure(InNamespace):
    content: Note
    """What was tried."""
    reason: Note
    """Why it failed."""
    lesson: Note
    """What to do instead next time."""
    goal_id: OptionalId = None
    """The goal that it was for."""


class ListFailures(Page):
    goal_id: OptionalId = None
    """Only this goal's failures."""


@operation(Scope.WRITE)
async def create_failure(call: Call, arguments: CreateFailure) -> Failure:
    """Record an attempt that failed and its lesson. The lesson is recalled, and repeats counted."""
    goal_id = arguments.goal_id
    goals = [await call.find(goal_id, Kind.GOAL, argument="goal_id")] if goal_id else []
    named = "namespace" in arguments.model_fields_set
    namespace_id = await call.namespace_beside(arguments, [] if named else goals)
    texts = arguments.content, arguments.reason, arguments.lesson
    prepared = await call.runtime.index.prepare([failures.recallable_text(*texts)])
    async with call.changing(namespace_id, lock=False) as change:
        failure = await failures.add(change, *texts, goal_id)
        await call.runtime.index.add(change, [failure["id"]], prepared)
    return failure


@operation(Scope.READ)
async def list_failures(call: Call, arguments: ListFailures) -> list[Failure]:
    """List failures with their lessons and how often each recurred, newest first."""
    return await call.page("failures.page", arguments)


@operation(Scope.WRITE, destructive=True)
async def delete_failure(call: Call, arguments: ById) -> Done:
    """Forget a failure whose lesson no longer applies."""
    failure = await call.find(arguments.id, Kind.FAILURE)
    async with call.changing(failure.namespace_id) as change:
        await forgetting.forget(change, call.runtime, [failure.id])
    return {"ok": True}
