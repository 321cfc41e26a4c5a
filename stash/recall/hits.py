"""From ranked records to a page of hits: one hit for a fact and its sources, the newer first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict

from stash.domain.records import Kind
from stash.recall.candidates import Candidate
from stash.recall.options import Options
from stash.recall.ranking import Scored
from stash.store.queries import Connection, Row

MOST_SOURCES = 3
# What a score is multiplied by. A pattern or a summary should not displace what it is made of.
STANDING = {Kind.CLAIM: 0.6, Kind.PATTERN: 0.85, Kind.SUMMARY: 0.75}
OUTDATED = 0.9
# The share of a score that rests on confidence.
CONFIDENCE = 0.1

# Two hits are on one subject above this cosine. The newer leads unless it scores clearly lower.
SAME_SUBJECT = 0.6
NEARLY = 0.85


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
    passage: Candidate | None = None
    episode_ids: list[int] = field(default_factory=list)

    def hit(self, content: str) -> Hit:
        row = self.row
        hit: Any = {
            "id": row["id"],
            "type": row["kind"],
            "content": content,
            "score": round(self.score, 4),
            "episode_ids": self.episode_ids,
        }
        hit |= {key: row[key] for key in Hit.__annotations__ if row.get(key) is not None}
        return hit  # type: ignore[no-any-return]


async def load(connection: Connection, ranked: Sequence[Scored]) -> dict[int, Row]:
    wanted = {s.passage.record_id: (s.passage.namespace_id, s.passage.start) for s in ranked}
    wanted |= {s.fact_id: (s.passage.namespace_id, 0) for s in ranked if s.fact_id}
    rows = await connection.rows(
        "search.shown_as",
        ids=list(wanted),
        namespace_ids=[namespace_id for namespace_id, _ in wanted.values()],
        starts=[start for _, start in wanted.values()],
    )
    return {row["id"]: row for row in rows}


def arrange(ranked: Sequence[Scored], rows: dict[int, Row], options: Options) -> list[Entry]:
    """Best first. There may be more than a page."""
    entries = _merge(ranked, rows, options)
    _put_successors_first(entries, rows, options)
    ordered = sorted(entries.values(), key=lambda entry: -entry.score)
    ordered = [entry for entry in ordered if entry.score >= options.min_score]
    page = _newer_first(ordered[: options.limit], options)
    _cite(page, ranked)
    return page


def _merge(ranked: Sequence[Scored], rows: dict[int, Row], options: Options) -> dict[int, Entry]:
    restating: dict[int, list[Row]] = {}
    for row in rows.values():
        for episode_id in row["restates"] or ():
            restating.setdefault(episode_id, []).append(row)

    entries: dict[int, Entry] = {}
    for scored in ranked:
        if not (own := rows.get(scored.passage.record_id)):
            continue  # Forgotten a moment ago.
        row = _face(own, rows.get(scored.fact_id or 0), restating.get(own["id"], []), options)
        score = scored.score * STANDING.get(row["kind"], 1)
        if row["confidence"] is not None:
            score *= 1 - CONFIDENCE * max(0.7 - row["confidence"], 0) / 0.7
        entry = entries.setdefault(
            row["id"], Entry(row, score, scored.passage if row is own else None)
        )
        if own["kind"] == Kind.EPISODE and scored.score >= NEARLY * entry.score:
            entry.episode_ids = [*entry.episode_ids, own["id"]][:MOST_SOURCES]
    return entries


def _face(own: Row, best: Row | None, restating: list[Row], options: Options) -> Row:
    """An episode is shown as its fact where that says what the query is after.

    A sentence that gave several facts says more than any one of them, so it is shown itself,
    unless they no longer hold.
    """
    holding = [fact for fact in restating if not _outdated(fact, options)]
    if len(holding) > 1 and len(holding) == len(restating):
        return own
    for fact in [best, *restating] if len(restating) == 1 or not holding else [best]:
        if (
            fact
            and fact["status"] != "expired"
            and own["status"] == "current"
            and fact["occurred_at"] <= (options.as_of or fact["occurred_at"])
        ):
            return fact
    return own


def _outdated(row: Row, options: Options) -> bool:
    if options.as_of and row["valid_until"]:
        return bool(row["valid_until"] <= options.as_of)
    return row["status"] in ("superseded", "expired")


def _put_successors_first(
    entries: dict[int, Entry], rows: dict[int, Row], options: Options
) -> None:
    """What replaced or disputes a hit takes its place, and the hit follows it."""
    shown_as = {id_: entry for entry in entries.values() for id_ in entry.episode_ids} | entries
    for entry in list(entries.values()):
        chain = [entry.row]
        while (row := _successor(chain[-1], rows, options)) and all(row is not r for r in chain):
            chain.append(row)
        score = entry.score
        if entry.row["status"] == "disputed" and len(chain) > 1:
            entry.score -= 2e-4
        elif _outdated(entry.row, options):
            entry.score *= OUTDATED
        for steps, row in enumerate(reversed(chain[1:])):
            if steps == 0 and row["id"] not in shown_as and _passes(row, options):
                entries[row["id"]] = shown_as[row["id"]] = Entry(row, 0)
            if successor := shown_as.get(row["id"]):
                successor.score = max(
                    successor.score, score - (score - entry.score) * steps / len(chain)
                )


def _successor(row: Row, rows: dict[int, Row], options: Options) -> Row | None:
    return rows.get(row["superseded_by"] if _outdated(row, options) else row["rival"])


def _passes(row: Row, options: Options) -> bool:
    """Whether a record that the search did not find may join a filtered page."""
    return not options.labels and options.spans(row["occurred_at"])


def _newer_first(page: list[Entry], options: Options) -> list[Entry]:
    """Where no reasoner saw that one statement updates another, time still puts them in order."""
    vectors = {
        entry: entry.row["embedding"].to_numpy().astype(np.float32)
        for entry in page
        if entry.row["embedding"] is not None
        and not _outdated(entry.row, options)
        and entry.row["kind"] in (Kind.EPISODE, Kind.FACT)
    }
    scores = [entry.score for entry in page]
    own = dict(zip(page, scores, strict=True))

    def updates(newer: Entry, older: Entry) -> bool:
        return (
            own[newer] >= NEARLY * own[older]
            and newer in vectors
            and older in vectors
            and newer.row["namespace_id"] == older.row["namespace_id"]
            and newer.row["occurred_at"] > older.row["occurred_at"]
            and vectors[newer] @ vectors[older] >= SAME_SUBJECT
        )

    ordered: list[Entry] = []
    for entry in page:
        place = next(
            (at for at, older in enumerate(ordered) if updates(entry, older)), len(ordered)
        )
        ordered.insert(place, entry)
    for entry, score in zip(ordered, scores, strict=True):
        entry.score = score
    return ordered


def _cite(page: Sequence[Entry], ranked: Sequence[Scored]) -> None:
    """A derived record cites the sources that rank on this page, or else its best one."""
    places = {scored.passage.record_id: place for place, scored in enumerate(ranked)}
    for entry in page:
        if entry.row["kind"] == Kind.EPISODE:
            entry.episode_ids = [entry.row["id"]]
        elif not entry.episode_ids:
            sources = sorted(
                entry.row["sources"], key=lambda id_: (places.get(id_, len(places)), -id_)
            )
            on_page = [id_ for id_ in sources if places.get(id_, len(page)) < len(page)]
            entry.episode_ids = on_page[:MOST_SOURCES] or sources[:1]
