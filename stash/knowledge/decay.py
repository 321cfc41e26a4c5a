"""Lowers confidence where another whole period has passed, and looks at nothing else."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from stash.database.queries import Connection
from stash.domain.confidence import Strength
from stash.domain.records import Kind
from stash.settings import Settings
from stash.store import facts, strengths
from stash.store.changes import Change

RECORDS_A_STEP = 1000
# A record other than a fact fades only while nobody has taken it further.
_FADING = ("current", "held", "proposed")


class Decayed(NamedTuple):
    decayed: int
    expired: int
    more: bool


async def start(change: Change, ids: Sequence[int]) -> None:
    """Let inferred records decay from now on, from the confidence that they have."""
    if ids:
        await change.run("strengths.start", ids=ids)


async def due_namespaces(
    connection: Connection, settings: Settings, namespace_ids: Sequence[int]
) -> list[int]:
    due: list[int] = await connection.value(
        "strengths.due_namespaces", namespace_ids=namespace_ids, before=_cutoff(settings)
    )
    return due


async def step(change: Change, settings: Settings) -> Decayed:
    """The counts are of facts alone."""
    due = await change.rows("strengths.due", before=_cutoff(settings), limit=RECORDS_A_STEP)
    if stopped := {r["id"] for r in due if r["kind"] != Kind.FACT and r["status"] not in _FADING}:
        await change.run("strengths.stop", ids=list(stopped))
    rows = {row["id"]: row for row in due if row["id"] not in stopped}
    before = {i: Strength(r["strength"], r["stated"], r["reinforced_at"]) for i, r in rows.items()}
    after = {i: strengths.fade(settings, strength) for i, strength in before.items()}
    await strengths.write(change, {i: (before[i], after[i]) for i in rows})

    lowered = [i for i in rows if after[i].confidence != rows[i]["confidence"]]
    expired = {i for i in rows if after[i].expired}
    of_facts = {i for i, row in rows.items() if row["kind"] == Kind.FACT}
    await change.note(lowered, "decayed")
    if others := sorted(expired - of_facts):
        await change.set_status(others, "expired")
    await facts.restate(change, of_facts & {*lowered, *expired})
    return Decayed(
        len(of_facts.intersection(lowered)), len(of_facts & expired), len(due) == RECORDS_A_STEP
    )


def _cutoff(settings: Settings) -> datetime:
    return datetime.now(UTC) - settings.consolidation_window
