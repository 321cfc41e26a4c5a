"""Finding memories."""

from typing import cast

from pydantic import Field
from pydantic_core import to_json

from stash.database.queries import Row
from stash.dispatch.arguments import (
    Confidence,
    EpisodeFilters,
    InNamespaces,
    Query,
    TimeZone,
    Types,
)
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import limits
from stash.domain.access import Scope
from stash.domain.records import Kind
from stash.domain.remarks import profile_asked_for
from stash.domain.text import count_tokens
from stash.recall import profile
from stash.recall.ranking import RELEVANT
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
    types: Types | None = None
    """Comma-separated, from episode, fact, claim, pattern, summary and failure. Default: all."""
    timezone: TimeZone | None = None
    """What "today" goes by, such as Europe/Lisbon or -07:00."""
    rerank: bool = False
    """Have a second model reorder the best hits. Slower, and more accurate."""


@operation(Scope.READ, audience="core")
async def recall(call: Call, arguments: Recall) -> list[Hit]:
    """Search memory before you answer or act on anything that may have come up before.

    Returns episodes, facts and lessons, best first, each with a score from 0 to 1 and a status.
    What is `superseded` or `possibly_outdated` follows what replaced it; if a hit is `disputed`,
    ask the user. If every score is below 0.3, memory holds nothing on the subject.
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
    is_filtered = arguments.types or any(given[name] for name in EpisodeFilters.model_fields)
    if is_filtered or not (categories := profile_asked_for(arguments.query)):
        return found.hits
    async with call.runtime.database.connect() as connection:
        entries = await profile.foremost(connection, namespace_ids)
    if None not in categories:
        entries = [e for e in entries if e[0]["tier"] == 0 or e[0]["category"] in categories]
    standing = [_as_hit(row) for row in profile.without_repeats(entries)]
    if not standing:
        return found.hits
    # What the search found keeps a few places, because the worker may not have read it yet.
    quoted = {hit["episode_ids"][0] for hit in standing}
    others = [
        h for h in found.hits if h["score"] >= RELEVANT and quoted.isdisjoint(h["episode_ids"])
    ]
    places = arguments.limit - min(len(others), arguments.limit // 4)
    hits = (standing[:places] + others)[: arguments.limit]
    while len(hits) > 1 and count_tokens(to_json(hits).decode()) > given["max_tokens"]:
        hits.pop()
    if len(standing) > min(places, len(hits)):
        call.notices.append(f"The profile has {len(standing)} such statements: call `profile`.")
    return hits


def _as_hit(row: Row) -> Hit:
    hit = {key: row[key] for key in ("id", "namespace", "namespace_id", "content", "status")}
    hit |= {"type": Kind.STANDING, "score": 1.0, "episode_ids": [row["episode_id"]]}
    hit |= {key: row[key] for key in ("occurred_at", "created_at", "speaker") if row[key]}
    return cast(Hit, hit)
