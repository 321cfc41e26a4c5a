"""Goals, hypotheses and failures."""

from typing import Any, get_args

from stash.server.console.visit import Page, Visit
from stash.store.hypotheses import HypothesisStatus

_GOALS, _CARDS = 60, 20


async def goals(visit: Visit) -> Page:
    listing = await visit.listing("goal_tree", _GOALS)
    by_id = {goal["id"]: {**goal, "steps": []} for goal in listing.items}
    roots: list[dict[str, Any]] = []
    for goal in by_id.values():
        # A step whose parent is on an earlier page stands as a root.
        parent = by_id.get(goal["parent_id"])
        (parent["steps"] if parent else roots).append(goal)
    return Page("goals", {"roots": roots, "listing": listing})


async def hypotheses(visit: Visit) -> Page:
    listing = await visit.listing("list_hypotheses", _CARDS, status=visit.asked("status"))
    return Page("hypotheses", {"listing": listing, "statuses": get_args(HypothesisStatus)})


async def failures(visit: Visit) -> Page:
    return Page("failures", {"listing": await visit.listing("list_failures", _CARDS)})
