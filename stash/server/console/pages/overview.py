"""The first page: what memory holds, and how it is being kept."""

import asyncio
import json

from stash.client.configuration import KEY_PLACEHOLDER, mcp_configuration
from stash.domain.errors import NotFoundError
from stash.server.console.sessions import scheme_of
from stash.server.console.visit import Page, Visit

_CHILDREN, _RUNS, _LATEST = 20, 5, 5


async def overview(visit: Visit) -> Page:
    offset = visit.offset()
    stats, tree, runs, facts = await asyncio.gather(
        visit.read("stats"),
        visit.call("namespace_tree", namespace=visit.namespace, limit=_CHILDREN, offset=offset),
        visit.read("list_runs", limit=_RUNS),
        visit.read("query_facts", limit=_LATEST),
    )
    if not any(stats["counts"].values()):
        return Page("welcome", {"configuration": _configuration(visit)})
    children = [branch for branch in tree if branch["depth"] == 1]
    listing = visit.paged(children, _CHILDREN, "offset", more=tree[0]["unlisted"] > 0)
    context = {"stats": stats, "tree": tree, "listing": listing, "runs": runs, "facts": facts}
    return Page("overview", context)


def no_such_namespace(visit: Visit) -> Page:
    """Search keeps its form, and the overview says how to start. Other pages have only this."""
    if visit.path == "/":
        return Page("welcome", {"missing": "namespace", "configuration": _configuration(visit)})
    template = "search" if visit.path == "/search" else "error"
    return Page(template, {"missing": "namespace"}, NotFoundError())


def _configuration(visit: Visit) -> dict[str, str]:
    host = visit.request.headers.get("x-forwarded-host") or visit.request.url.netloc
    url = f"{scheme_of(visit.request)}://{host}{visit.root_path}"
    key = KEY_PLACEHOLDER if visit.caller and visit.caller.key_id else None
    return {"url": url, "json": json.dumps(mcp_configuration(url, key), indent=2)}
