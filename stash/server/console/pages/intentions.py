"""Goals, hypotheses and failures."""

from typing import Any, get_args

from stash.server.console.visit import Page, Visit
from stash.store.hypotheses import HypothesisStatus

_GOALS, _CARDS, _GROUNDS = 60, 20, 3


async def goals(visit: Visit) -> Page:
    listing = await visit.listing("goal_tree", _GOALS)
    by_id = {goal["id"]: {**goal, "steps": []} for goal in listing.items}
    roots: list[dict[str, Any]] = []
    for goal in by_id.values():
        # A step whose parent is on an earlier page stands as a root.
        parent = by_id.get(goal["parent_id"])
        (parent["steps"] if parent else roots).append(goal)
    parents = await visit.previews(goal["parent_id"] for goal in roots)
    return Page("goals", {"roots": roots, "listing": listing, "previews": parents})


async def hypotheses(visit: Visit) -> Page:
    listing = await visit.listing("list_hypotheses", _CARDS, status=visit.asked("status"))
    facts = await visit.previews(
        fact_id
        for item in listing.items
        for fact_id in (item["confirmed_fact_id"], *item["source_fact_ids"][:_GROUNDS])
    )
    context = {"listing": listing, "statuses": get_args(HypothesisStatus), "previews": facts}
    return Page("hypotheses", context)


async def failures(visit: Visit) -> Page:
    listing = await visit.listing("list_failures", _CARDS)
    served = await visit.previews(failure["goal_id"] for failure in listing.items)
    return Page("failures", {"listing": listing, "previews": served})
