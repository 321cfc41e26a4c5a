"""One record and why it is believed, and the records that can still be restored."""

from datetime import UTC, datetime
from typing import Any

from stash.domain.records import Kind
from stash.server.console.pictures.confidence import confidence_steps
from stash.server.console.visit import Page, Visit

_CHAIN_DEPTH, _CHAIN_LINKS = 4, 6
_FORGOTTEN = 50


async def memory(visit: Visit) -> Page:
    offset = visit.offset()
    record = await visit.call("explain", id=visit.request.path_params["id"], offset=offset)
    links = await _causes_and_effects(visit, record["id"]) if record["type"] == Kind.FACT else []
    is_whole = len(record["content"]) == record["length"]
    if not is_whole:
        visit.notices.clear()  # It tells an agent how to read on; the page has a link for that.
    context = {
        "record": record,
        "is_whole": is_whole,
        "steps": confidence_steps(record["history"], datetime.now(UTC)),
    }
    if links:
        from stash.server.console.pictures.chains import draw_chains

        context["chain"] = draw_chains(links)[0]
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
