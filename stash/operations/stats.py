"""How much memory holds, and how consolidation is doing."""

from collections import Counter, defaultdict
from datetime import datetime

from typing_extensions import TypedDict

from stash.dispatch.arguments import InNamespaces
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import paths
from stash.domain.access import Scope
from stash.domain.records import Kind
from stash.store import progress, strain


class Stats(TypedDict):
    counts: dict[str, int]
    by_status: dict[str, dict[str, int]]
    pending: int
    pending_seconds: float
    unjudged: int
    parked: int
    last_run_at: datetime | None
    last_error: str | None
    last_error_at: datetime | None
    worker_running: bool
    reasoner: str
    llm_calls: int
    prompt_tokens: int
    completion_tokens: int
    llm_calls_today: int | None
    llm_daily_cap: int
    coherence: strain.Coherence


@operation(Scope.READ)
async def stats(call: Call, arguments: InNamespaces) -> Stats:
    """Counts of records by kind and status, and the state of consolidation: `pending` episodes,
    `parked` records, the last run and error, model calls and tokens, and coherence."""
    runtime = call.runtime
    covered = await call.covered(arguments.namespaces)
    async with runtime.database.connect() as connection:
        counted = await connection.rows("progress.counts", namespace_ids=covered)
        namespaces = await progress.load(connection, covered, runtime.index.space)
        holding = sum(
            row["records"]
            for row in counted
            if row["kind"] == "fact" and row["status"] in ("current", "disputed")
        )
        coherence = await strain.coherence(connection, covered, holding)
        worker_running = await connection.value("progress.workers") > 0
        unjudged = await connection.value("queue.length", namespace_ids=covered)
        calls_today = await connection.value("progress.calls_today")
    counts = Counter(dict.fromkeys(map(str, Kind), 0))
    by_status: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for row in counted:
        counts[row["kind"]] += row["records"]
        by_status[row["kind"]][row["status"]] = row["records"]
    totals = progress.totals(namespaces)
    failed_at, errors = max(
        ((each.errors_at, each.errors) for each in namespaces if each.errors), default=(None, [])
    )
    return {
        "counts": dict(counts),
        "by_status": dict(by_status),
        "pending": sum(each.pending for each in namespaces),
        "pending_seconds": round(max((each.pending_seconds for each in namespaces), default=0), 1),
        "unjudged": unjudged,
        "parked": sum(each.parked for each in namespaces),
        "last_run_at": max(filter(None, (each.last_run_at for each in namespaces)), default=None),
        "last_error": " ".join(errors) or None,
        "last_error_at": failed_at,
        "worker_running": worker_running,
        "reasoner": runtime.settings.reasoner_name or "builtin",
        "llm_calls": round(totals["llm_calls"]),
        "prompt_tokens": round(totals["prompt_tokens"]),
        "completion_tokens": round(totals["completion_tokens"]),
        # It counts every tenant's calls.
        "llm_calls_today": calls_today if call.caller.root == paths.ROOT else None,
        "llm_daily_cap": runtime.settings.reasoner_daily_calls,
        "coherence": coherence,
    }
