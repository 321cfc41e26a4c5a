"""Search, and with no query, the newest facts or episodes."""

from pydantic import TypeAdapter

from stash.dispatch.arguments import LatestTime
from stash.server.console.visit import Page, Visit

_HITS, _MORE_HITS, _LISTED = 20, 100, 30
_TOKENS_PER_HIT = 200
# Agents are told that a hit below this score is rarely relevant.
_RELEVANT = 0.3
_ON_EPISODES = ("since", "until", "speaker", "session", "source", "tags")
_FILTERS = (*_ON_EPISODES, "as_of", "include_history")
# The values of `show` in the address, and the kind of record that each stands for.
_KINDS = {
    "facts": "fact",
    "episodes": "episode",
    "claims": "claim",
    "failures": "failure",
    "patterns": "pattern",
    "summaries": "summary",
}


async def search(visit: Visit) -> Page:
    filters = {name: visit.asked(name) for name in _FILTERS if visit.asked(name)}
    kind = _KINDS.get(visit.asked("show"))
    if query := visit.asked("q"):
        limit = _MORE_HITS if visit.asked("more") else _HITS
        hits = await visit.read(
            "recall",
            query=query,
            limit=limit,
            max_tokens=limit * _TOKENS_PER_HIT,
            min_score=visit.asked("min_score") or _RELEVANT,
            **filters,
            **({"types": kind} if kind else {}),
        )
        context = {"hits": hits, "has_more": len(hits) == _HITS == limit, "kinds": _KINDS}
    else:
        # Only a search can pick facts by what their episodes are like.
        narrowed = any(name in filters for name in _ON_EPISODES)
        kind = "episode" if narrowed or kind == "episode" else "fact"
        operation = "list_episodes" if kind == "episode" else "query_facts"
        listing = await visit.listing(operation, _LISTED, **filters)
        today = listing.items if kind == "episode" and "as_of" not in filters else []
        context = {"listing": listing, "previews": await visit.previews(e["id"] for e in today)}
    as_of = filters.get("as_of") and TypeAdapter(LatestTime).validate_python(filters["as_of"])
    return Page("search", {**context, "kind": kind, "as_of": as_of})
