"""Lists what callers have decided about a record, and takes a decision back."""

from datetime import datetime
from typing import Literal

from typing_extensions import TypedDict

from stash.database.queries import Row
from stash.domain.errors import ConflictError
from stash.domain.updates import Status
from stash.knowledge import forgetting, redaction, updates
from stash.knowledge.reconciling import reconcile
from stash.runtime import Runtime
from stash.store import contradictions
from stash.store import updates as stored_updates
from stash.store.changes import Change
from stash.store.contradictions import Method


class Decision(TypedDict):
    # What to give `undo`.
    id: int
    decision: Literal["ruling", "correction", "confirmation", "rejection", "link", "update"]
    at: datetime
    # The resolution, the relation, the reason or the status that was chosen.
    detail: str | None


async def undo(change: Change, runtime: Runtime, record_id: int) -> tuple[str, int]:
    """Returns the kind of decision that was undone, and the record that it had changed."""
    rows = await change.rows("decisions.about", id=record_id)
    if not (row := next((row for row in rows if row["is_own"]), None)):
        others = f" Decision {rows[0]['id']} bears on it: undo that." if rows else ""
        raise ConflictError(f"id: record {record_id} has no decision to undo.{others}")
    changed_id = row["id"]
    if row["decision"] == "correction":
        changed_id = await _undo_correction(change, runtime, row)
    elif row["decision"] in ("confirmation", "rejection"):
        reopened = await change.row("decisions.reopen_hypothesis", id=row["id"])
        await change.note([row["id"]], reopened["status"])
        await forgetting.erase(change, runtime, reopened["confirmations"])
    elif row["is_made"]:
        changed_id = row["first_source_id"]
        await forgetting.erase(change, runtime, [row["id"]])
    elif row["decision"] == "update":
        found = await stored_updates.of_episodes(change, [row["first_source_id"]])
        before = Status.POSSIBLE if row["was_found"] else Status.CONFIRMED
        await updates.decide(change, runtime, [u for u in found if u.id == row["id"]], before)
    else:
        await _reopen_contradiction(change, runtime, row)
    await change.note([changed_id], "undone", row["id"])
    return row["decision"], changed_id


async def _undo_correction(change: Change, runtime: Runtime, row: Row) -> int:
    """The new text is only hidden, so that `restore` can make the correction again."""
    if later := row["corrected_by"]:
        raise ConflictError(f"id: that correction was itself corrected. Undo {later} first.")
    if row["episode_id"] == row["id"]:
        await redaction.carry_over(change, row["id"], row["old_id"])
    await forgetting.hide(change, runtime, [row["episode_id"]])
    return int(row["old_id"])


async def _reopen_contradiction(change: Change, runtime: Runtime, row: Row) -> None:
    ends = [row["old_id"], row["new_id"]]
    await change.run("contradictions.decide", ids=[row["id"]], resolution=None)
    await change.run("decisions.unreject", ids=ends)
    # One that Stash found goes back to the timeline; one that a caller opened stays open.
    if row["method"] != Method.ASSERTED:
        await change.run("decisions.hand_back", id=row["id"], origin="timeline")
        await contradictions.mark(change, [row["id"]], Method(row["method"]))
    await reconcile(change, runtime, fact_ids=ends)
