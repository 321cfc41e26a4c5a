"""One record and why it is believed, and the records that can still be restored."""

from datetime import UTC, datetime
from typing import Any

from stash.domain.records import Kind
from stash.server.console.pages.graph import chains
from stash.server.console.pictures.confidence import confidence_steps
from stash.server.console.visit import Page, Visit

_CHAIN_DEPTH, _CHAIN_LINKS = 6, 10
_FORGOTTEN, _DECISIONS = 50, 20
_LINKS = ("id", "superseded_by", "confirmed_fact_id", "goal_id", "parent_id")


async def memory(visit: Visit) -> Page:
    offset = visit.offset()
    record = await visit.call("explain", id=visit.request.path_params["id"], offset=offset)
    links = await _causes_and_effects(visit, record["id"]) if record["type"] == Kind.FACT else []
    decisions = await visit.call("list_decisions", id=record["id"])
    # A fact may have any number of links, which must not crowd out a ruling.
    decisions = sorted(decisions, key=lambda made: made["decision"] == "link")[:_DECISIONS]
    linked = [record.get(key) for key in _LINKS] + [decision["id"] for decision in decisions]
    context = {
        "record": record,
        "is_whole": len(record["content"]) == record["length"],
        "steps": confidence_steps(record["history"], datetime.now(UTC)),
        "chains": await chains(visit, links) if links else [],
        "previews": await visit.previews(linked),
        "decisions": decisions,
    }
    if record["type"] in (Kind.FACT, Kind.EPISODE):
        about = {"namespaces": record["namespace"], "record_id": record["id"], "status": "all"}
        context["updates"] = await visit.call("list_updates", **about, limit=_DECISIONS)
    return Page("memory", context)


async def _causes_and_effects(visit: Visit, fact_id: int) -> list[Any]:
    links = []
    for direction in ("backward", "forward"):
        chain = await visit.call(
            "trace_causal_chain", fact_id=fact_id, direction=direction, max_depth=_CHAIN_DEPTH
        )
        links += chain[:_CHAIN_LINKS]
    return links


async def forgotten(visit: Visit) -> Page:
    return Page("forgotten", {"listing": await visit.listing("list_forgotten", _FORGOTTEN)})
