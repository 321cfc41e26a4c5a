"""Finding memories."""

from pydantic import Field

from stash.dispatch.arguments import Confidence, EpisodeFilters, InNamespaces, Query
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import limits
from stash.domain.access import Scope
from stash.recall.search import Hit, Options, search


class Recall(EpisodeFilters, InNamespaces):
    query: Query
    """What you want to know, as a question or keywords. Names and dates in it count."""
    limit: int = Field(10, ge=1, le=100)
    """How many hits to return."""
    max_tokens: int = Field(4000, ge=1)
    """The size that the result must fit; long memories show their best passage."""
    min_score: Confidence = 0
    """Leave out hits that score less. Below 0.3 a hit is rarely relevant."""
    rerank: bool = False
    """Let the server's reranker, if it has one, reorder the best hits. Slower."""


@operation(Scope.READ, audience="core")
async def recall(call: Call, arguments: Recall) -> list[Hit]:
    """Search memory before you answer or act on anything that may have come up before.

    Returns episodes, facts and lessons, best first, each with a score from 0 to 1 and a status.
    Prefer `current` to `superseded`; if a hit is `disputed`, ask the user. If every score is
    below 0.3, memory holds nothing on the subject.
    """
    given = {name: value for name, value in arguments if name not in ("query", "namespaces")}
    given["max_tokens"] = min(arguments.max_tokens, limits.RESULT_TOKENS)
    namespace_ids = await call.covered(arguments.namespaces)
    found = await search(call.runtime.index, namespace_ids, arguments.query, Options(**given))
    call.notices.extend(found.notices)
    if found.is_cut:
        call.notices.append(
            f"The result was cut to fit {given['max_tokens']} tokens: hits were shortened or left "
            "out. Raise max_tokens, narrow the query, or read a hit in full with `explain`."
        )
    return found.hits
