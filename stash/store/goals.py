"""Goal trees."""

from datetime import datetime
from typing import Literal

from typing_extensions import TypedDict

from stash.domain.errors import ConflictError, NotFoundError
from stash.domain.records import Kind, NewRecord, Source
from stash.store.changes import Change

GoalStatus = Literal["active", "completed", "abandoned"]


class Goal(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    parent_id: int | None
    content: str
    status: GoalStatus
    priority: int
    notes: str
    suggested_complete: bool
    created_at: datetime
    closed_at: datetime | None


async def get(change: Change, goal_id: int) -> Goal:
    goal: Goal | None = await change.row("goals.get", id=goal_id)
    if goal is None:
        raise NotFoundError(f"There is no goal {goal_id}.")
    return goal


async def add(change: Change, content: str, parent_id: int | None, priority: int) -> Goal:
    if parent_id and (status := (await get(change, parent_id))["status"]) != "active":
        raise ConflictError(f"parent_id: goal {parent_id} is {status}. Choose an active parent.")
    sources = [Source(parent_id)] if parent_id else []
    [goal_id] = await change.add([NewRecord(Kind.GOAL, content, "active", sources=sources)])
    await change.run("goals.add", id=goal_id, parent_id=parent_id, priority=priority)
    return await get(change, goal_id)


async def close(change: Change, goal_id: int, status: GoalStatus, notes: str | None) -> Goal:
    """Complete or abandon a goal, and complete each ancestor that this leaves with nothing open."""
    goal = await get(change, goal_id)
    if goal["status"] == status:
        return goal
    if goal["status"] != "active":
        raise ConflictError(f"id: goal {goal_id} is already {goal['status']}. Create a new goal.")
    while True:
        await change.set_status([goal["id"]], status)
        await change.run("goals.close", id=goal["id"], notes=notes)
        if not (parent := await _finished_parent(change, goal)):
            return await get(change, goal_id)
        goal, status, notes = parent, "completed", None


async def _finished_parent(change: Change, goal: Goal) -> Goal | None:
    if goal["parent_id"] is None:
        return None
    parent = await get(change, goal["parent_id"])
    done = await change.value("goals.children_are_done", id=parent["id"])
    return parent if done and parent["status"] == "active" else None
