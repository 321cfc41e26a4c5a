"""Goals, and the trees that they form."""

from typing import Annotated

from pydantic import Field

from stash.dispatch.arguments import AnyCase, ById, InNamespace, Note, OptionalId, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.records import Kind
from stash.store import goals
from stash.store.goals import Goal, GoalStatus


class CreateGoal(InNamespace):
    content: Note
    """What is to be achieved."""
    parent_id: OptionalId = None
    """The goal that this is a step of. The new goal joins its namespace."""
    priority: int = Field(0, gt=-(2**31), lt=2**31)
    """Higher comes first."""


class CloseGoal(ById):
    notes: Note | None = None
    """The outcome, or the reason."""


class ListGoals(Page):
    status: Annotated[GoalStatus, AnyCase] | None = None
    """Only goals in this state, at any depth."""
    parent_id: OptionalId = None
    """Only this goal's children."""


@operation(Scope.WRITE, audience="core")
async def create_goal(call: Call, arguments: CreateGoal) -> Goal:
    """Record a goal that outlasts this conversation. Active goals appear in every briefing."""
    parent_id = arguments.parent_id
    parents = [await call.find(parent_id, Kind.GOAL, argument="parent_id")] if parent_id else []
    async with call.changing(await call.namespace_beside(arguments, parents)) as change:
        return await goals.add(change, arguments.content, parent_id, arguments.priority)


async def _close(call: Call, arguments: CloseGoal, status: GoalStatus) -> Goal:
    goal = await call.find(arguments.id, Kind.GOAL)
    async with call.changing(goal.namespace_id) as change:
        return await goals.close(change, goal.id, status, arguments.notes)


@operation(Scope.WRITE, audience="core")
async def complete_goal(call: Call, arguments: CloseGoal) -> Goal:
    """Mark a goal achieved. A parent completes once all its children not abandoned have."""
    return await _close(call, arguments, "completed")


@operation(Scope.WRITE)
async def abandon_goal(call: Call, arguments: CloseGoal) -> Goal:
    """Give up a goal, with the reason in notes."""
    return await _close(call, arguments, "abandoned")


@operation(Scope.READ)
async def list_goals(call: Call, arguments: ListGoals) -> list[Goal]:
    """List goals by priority, with progress notes. With no filter, the top-level goals."""
    return await call.page("goals.page", arguments)
