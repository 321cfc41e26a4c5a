"""Failures and their lessons."""

from datetime import datetime

from typing_extensions import TypedDict

from stash.domain.records import Kind, NewRecord
from stash.store.changes import Change


class Failure(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    goal_id: int | None
    content: str
    reason: str
    lesson: str
    repeats: int
    created_at: datetime


def recallable_text(attempt: str, reason: str, lesson: str) -> str:
    return f"{attempt}\nReason: {reason}\nLesson: {lesson}"


async def add(
    change: Change, attempt: str, reason: str, lesson: str, goal_id: int | None
) -> Failure:
    text = recallable_text(attempt, reason, lesson)
    [failure_id] = await change.add([NewRecord(Kind.FAILURE, text)])
    await change.run(
        "failures.add",
        id=failure_id,
        goal_id=goal_id,
        attempt=attempt,
        reason=reason,
        lesson=lesson,
    )
    failure: Failure = await change.row("failures.get", id=failure_id)
    return failure
