"""What waits for a person's judgement."""

from stash.server.console.visit import Page, Visit

_LISTS = {
    "contradictions": "list_contradictions",
    "updates": "list_updates",
    "claims": "list_claims",
    "strained": "list_strained",
    "parked": "list_parked",
}
_SHOWN = 10


async def review(visit: Visit) -> Page:
    lists = {
        name: await visit.listing(operation, _SHOWN, name) for name, operation in _LISTS.items()
    }
    clashes = lists["contradictions"].items
    said = await visit.previews(c[end] for c in clashes for end in ("old_fact_id", "new_fact_id"))
    return Page("review", {**lists, "previews": said})
