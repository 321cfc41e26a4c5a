"""From ranked records to a page of hits, in which a fact and its sources are one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from stash.database.queries import Connection, Row
from stash.domain.confidence import STATED
from stash.domain.records import Kind
from stash.recall.candidates import Candidate
from stash.recall.options import Options
from stash.recall.ranking import Scored

MOST_SOURCES = 3
# A fact cites a further source that scores at least this share of its best.
FURTHER_SOURCE = 0.85
# What a score is multiplied by. A pattern or a summary should not displace what it is made of.
STANDING = {Kind.CLAIM: 0.6, Kind.PATTERN: 0.85, Kind.SUMMARY: 0.75}
# Confidence below what a plain statement earns takes up to this share off a score.
DOUBT = 0.15


class Hit(TypedDict):
    id: int
    type: str
    namespace: str
    namespace_id: int
    content: str
    score: float
    status: str
    episode_ids: list[int]
    created_at: datetime
    occurred_at: datetime
    ref: NotRequired[str]
    speaker: NotRequired[str]
    role: NotRequired[str]
    session: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    confidence: NotRequired[float]
    valid_until: NotRequired[datetime]
    superseded_by: NotRequired[int]
    strain: NotRequired[float]
    coherence: NotRequired[str]
    reason: NotRequired[str]


@dataclass(slots=True, eq=False)
class Entry:
    """A hit before it is fitted into the budget. `row` is from `stash.shown_as`."""

    row: Row
    score: float
    # What matched: the record's own passage, or that of the episode which it is shown for.
    passage: Candidate | None = None
    episode_ids: list[int] = field(default_factory=list)

    def hit(self, content: str) -> Hit:
        values = self.row | {
            "type": self.row["kind"],
            "content": content,
            "score": round(self.score, 4),
            "episode_ids": self.episode_ids,
        }
        return cast(
            Hit, {key: values[key] for key in Hit.__annotations__ if values[key] is not None}
        )


async def load(connection: Connection, ranked: Sequence[Scored]) -> dict[int, Row]:
    wanted = {id_: (s.passage.namespace_id, 0) for s in ranked for id_ in s.fact_ids}
    wanted |= {s.passage.record_id: (s.passage.namespace_id, s.passage.start) for s in ranked}
    rows = await connection.rows(
        "search.shown_as",
        ids=list(wanted),
        namespace_ids=[namespace_id for namespace_id, _ in wanted.values()],
        starts=[start for _, start in wanted.values()],
    )
    return {row["id"]: row for row in rows}


def merge(
    ranked: Sequence[Scored], rows: dict[int, Row], options: Options, asks_why: bool
) -> dict[int, Entry]:
    """An entry for each record to show, by id."""
    restating: dict[int, list[int]] = {}
    for row in rows.values():
        for episode_id in row["restates"] or ():
            restating.setdefault(episode_id, []).append(row["id"])

    entries: dict[int, Entry] = {}
    for scored in ranked:
        if not (own := rows.get(scored.passage.record_id)):
            continue  # Forgotten a moment ago.
        fact_ids = scored.fact_ids or restating.get(own["id"], [])
        facts = [rows[id_] for id_ in fact_ids if id_ in rows]
        for row in _faces(own, facts, options, asks_why):
            score = scored.score * _standing(row)
            entry = entries.setdefault(row["id"], Entry(row, score, scored.passage))
            if own["kind"] == Kind.EPISODE and score >= FURTHER_SOURCE * entry.score:
                entry.episode_ids = [*entry.episode_ids, own["id"]][:MOST_SOURCES]
    return entries


def _faces(own: Row, facts: list[Row], options: Options, asks_why: bool) -> list[Row]:
    """An episode is shown as its fact where that says what the query is after.

    If several do, the episode says it all at once, unless some of it no longer stands. So it does
    if the query asks why, because a fact leaves its reason behind.
    """
    if options.as_of:
        facts = [fact for fact in facts if fact["occurred_at"] <= options.as_of]
    facts = [fact for fact in facts if fact["status"] != "expired" or options.include_history]
    all_stand = all(fact["status"] == "current" for fact in facts)
    if own["status"] != "current" or (all_stand and (asks_why or len(facts) != 1)):
        return [own]
    return facts


def _standing(row: Row) -> float:
    doubt = 0.0 if row["confidence"] is None else max(1 - row["confidence"] / STATED, 0)
    return STANDING.get(row["kind"], 1) * (1 - DOUBT * doubt)


def cite(page: Sequence[Entry], ranked: Sequence[Scored]) -> None:
    """A record found by its own words cites the sources that rank on this page, or its best."""
    places = {scored.passage.record_id: place for place, scored in enumerate(ranked)}
    for entry in page:
        if entry.row["kind"] == Kind.EPISODE:
            entry.episode_ids = [entry.row["id"]]
        elif not entry.episode_ids:
            newest_first = sorted(entry.row["sources"], reverse=True)
            sources = sorted(newest_first, key=lambda id_: places.get(id_, len(places)))
            on_page = [id_ for id_ in sources if places.get(id_, len(page)) < len(page)]
            entry.episode_ids = on_page[:MOST_SOURCES] or sources[:1]
