"""From ranked records to a page of hits, in which a fact and its sources are one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from stash.database.queries import Connection, Row
from stash.domain.confidence import STATED
from stash.domain.records import Kind
from stash.domain.text import shorten
from stash.recall.candidates import Candidate
from stash.recall.options import Options
from stash.recall.ranking import Scored

MOST_SOURCES = 3
MOST_OUTDATED, OUTDATED_TOKENS = 5, 40
# An episode is superseded as a whole once this share of its text is.
WHOLLY = 0.8
# A fact cites a further source that scores at least this share of its best.
FURTHER_SOURCE = 0.85
# What a score is multiplied by. A pattern or a summary should not displace what it is made of.
KIND_WEIGHTS = {Kind.CLAIM: 0.6, Kind.PATTERN: 0.85, Kind.SUMMARY: 0.75}
# Confidence below what a plain statement earns takes up to this share off a score.
DOUBT = 0.15


class Outdated(TypedDict):
    """A statement of an episode that no longer holds, or may not."""

    text: str
    status: str
    # The record that replaced it.
    by: int | None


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
    outdated_by: NotRequired[int]
    outdated: NotRequired[list[Outdated]]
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

    # Those of an episode's statements that were outdated by the time asked about.
    outdated: list[Row] = field(default_factory=list)

    def _status(self) -> str:
        if self.row["status"] != "current" or not (self.outdated or self.row["outdated_by"]):
            return str(self.row["status"])
        certain = sum(len(each["quote"]) for each in self.outdated if each["certain"])
        if certain >= WHOLLY * len(self.row["text"]) and not self.row["is_cut"]:
            return "superseded"
        return "partly_superseded" if certain else "possibly_outdated"

    def hit(self, content: str) -> Hit:
        values = self.row | {
            "type": self.row["kind"],
            "content": content,
            "score": round(self.score, 4),
            "episode_ids": self.episode_ids,
            "status": self._status(),
            "outdated": [_shown(each) for each in self.outdated[:MOST_OUTDATED]] or None,
        }
        return cast(
            Hit, {key: values[key] for key in Hit.__annotations__ if values[key] is not None}
        )


def _shown(statement: Row) -> Outdated:
    status = "superseded" if statement["certain"] else "possibly_outdated"
    text = shorten(statement["quote"], OUTDATED_TOKENS)
    return Outdated(text=text, status=status, by=statement["successor_id"])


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
            score = scored.score * _weight_of_kind(row)
            entry = entries.setdefault(row["id"], Entry(row, score, scored.passage))
            if own["kind"] == Kind.EPISODE and score >= FURTHER_SOURCE * entry.score:
                entry.episode_ids = [*entry.episode_ids, own["id"]][:MOST_SOURCES]
    return entries


def _faces(own: Row, facts: list[Row], options: Options, asks_why: bool) -> list[Row]:
    """An episode is shown as its fact if that says nearly all of it, and otherwise as itself.

    It is also shown as itself if the query asks why, because a fact leaves its reason behind.
    """
    if options.as_of:
        facts = [fact for fact in facts if fact["occurred_at"] <= options.as_of]
    facts = [fact for fact in facts if fact["status"] != "expired" or options.include_history]
    if own["status"] != "current" or not options.shows(Kind.FACT):
        return [own]
    whole = [fact for fact in facts if own["id"] in (fact["restates"] or ())]
    all_stand = all(fact["status"] == "current" for fact in whole)
    if whole and not (all_stand and (asks_why or len(whole) > 1)):
        return whole
    # An episode says which of its statements are outdated, but only a fact that it is disputed.
    return [*(fact for fact in facts if fact["status"] == "disputed"), own]


def _weight_of_kind(row: Row) -> float:
    doubt = 0.0 if row["confidence"] is None else max(1 - row["confidence"] / STATED, 0)
    return KIND_WEIGHTS.get(row["kind"], 1) * (1 - DOUBT * doubt)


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
