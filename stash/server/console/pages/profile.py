"""What an agent is told without asking."""

from stash.domain.text import count_tokens
from stash.server.console.visit import Page, Visit

_LISTED = 50


async def profile(visit: Visit) -> Page:
    told, listing = await visit.read("profile"), await visit.listing("list_standing", _LISTED)
    return Page("profile", {"told": told, "tokens": count_tokens(told["text"]), "listing": listing})
