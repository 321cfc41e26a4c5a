"""Search, and with no query, the newest facts or episodes."""

import re

from stash.server.console.visit import Page, Visit

_HITS, _MORE_HITS, _LISTED = 20, 100, 30
_TOKENS_PER_HIT = 150
_ON_EPISODES = ("since", "until", "speaker", "session", "source", "tags")
_FILTERS = (*_ON_EPISODES, "as_of", "include_history")


def _filters(visit: Visit) -> dict[str, str]:
    """A day that is picked as an upper bound counts whole."""
    filters = {name: visit.asked(name) for name in _FILTERS if visit.asked(name)}
    for name in ("as_of", "until"):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", filters.get(name, "")):
            filters[name] += "T23:59:59.999999"
    return filters


async def search(visit: Visit) -> Page:
    filters = _filters(visit)
    narrowed = any(name in filters for name in _ON_EPISODES)
    context = {"filtered": narrowed or bool(visit.asked("min_score"))}
    if query := visit.asked("q"):
        limit = _MORE_HITS if visit.asked("more") else _HITS
        hits = await visit.read(
            "recall",
            query=query,
            limit=limit,
            max_tokens=limit * _TOKENS_PER_HIT,
            min_score=visit.asked("min_score"),
            **filters,
        )
        return Page("search", {**context, "hits": hits, "has_more": len(hits) == _HITS == limit})
    kind = "episode" if narrowed or visit.asked("show") == "episodes" else "fact"
    operation = "list_episodes" if kind == "episode" else "query_facts"
    listing = await visit.listing(operation, _LISTED, **filters)
    return Page("search", {**context, "kind": kind, "listing": listing})
