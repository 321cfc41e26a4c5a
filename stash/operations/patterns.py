"""What several records show together."""

from datetime import datetime

from typing_extensions import TypedDict

from stash.dispatch.arguments import Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope


class PatternSource(TypedDict):
    id: int
    type: str
    content: str


class Pattern(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    confidence: float
    method: str
    source_fact_ids: list[int]
    sources: list[PatternSource]
    created_at: datetime


@operation(Scope.READ)
async def query_patterns(call: Call, arguments: Page) -> list[Pattern]:
    """List the regularities that consolidation found, newest first, with the facts that show each.
    The sources of a recurring failure are the failure and its repeats."""
    return await call.page("progress.patterns", arguments)
