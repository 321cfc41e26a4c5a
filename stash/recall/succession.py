"""Putting the newer of two statements first."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from stash.database.queries import Row
from stash.domain.records import Kind
from stash.recall.hits import Entry
from stash.recall.options import Options

# What the score of a hit is multiplied by, for each later statement that replaced or disputes it.
OUTDATED = 0.9
DISPUTED = 0.99

# Two hits are on one subject above this cosine.
SAME_SUBJECT = 0.5
# The share of the older one's score that the newer needs to pass it, with and without a sign of
# change in its words.
WITH_CHANGE = 0.88
WITHOUT_CHANGE = 0.97

_CHANGE = re.compile(
    r"\b(?:now|instead|no longer|any ?more|took over|(?:mov|chang|migrat|replac|renam|updat|upgrad"
    r"|relocat|postpon|reschedul|switch|rais|lower|increas|reduc|stopp)ed)\b",
    re.IGNORECASE,
)


def arrange(entries: dict[int, Entry], rows: dict[int, Row], options: Options) -> list[Entry]:
    """One page, best first."""
    _promote_successors(entries, rows, options)
    good = [entry for entry in entries.values() if entry.score >= options.min_score]
    page = sorted(good, key=lambda entry: -entry.score)[: options.limit]
    ordered: list[Entry] = []
    for entry in page:
        passed = (at for at, older in enumerate(ordered) if _updates(entry, older, options))
        ordered.insert(next(passed, len(ordered)), entry)
    for entry, score in zip(ordered, [entry.score for entry in page], strict=True):
        entry.score = score
    return ordered


def _promote_successors(entries: dict[int, Entry], rows: dict[int, Row], options: Options) -> None:
    """What replaced or disputes a hit takes its place, and the hit follows it."""
    shown_as = {id_: entry for entry in entries.values() for id_ in entry.episode_ids} | entries
    floors: list[tuple[Entry, float]] = []
    for entry in list(entries.values()):
        chain = list(_succession(entry.row, rows, options))
        latest = chain[-1]
        if (
            latest["id"] not in shown_as
            and not options.is_narrowed
            and options.spans(latest["occurred_at"])
        ):
            shown_as[latest["id"]] = entries[latest["id"]] = Entry(latest, 0)
        score, entry.score = entry.score, 0
        for row in reversed(chain):
            if successor := shown_as.get(row["id"]):
                if _outdated(row, options):
                    score *= OUTDATED
                elif row is not latest:
                    score *= DISPUTED
                floors.append((successor, score))
    for entry, score in floors:
        entry.score = max(entry.score, score)


def _succession(row: Row, rows: dict[int, Row], options: Options) -> Iterator[Row]:
    """The record, then each that followed it."""
    seen = set()
    following: Row | None = row
    while following and following["id"] not in seen:
        yield following
        seen.add(following["id"])
        following = rows.get(
            following["superseded_by" if _outdated(following, options) else "rival"]
        )
        if following and following["occurred_at"] > (options.as_of or following["occurred_at"]):
            return


def _outdated(row: Row, options: Options) -> bool:
    if options.as_of and row["valid_until"]:
        return bool(row["valid_until"] <= options.as_of)
    return row["status"] in ("superseded", "expired")


def _updates(newer: Entry, older: Entry, options: Options) -> bool:
    """Whether one seems to update the other, though no reasoner has said so."""
    new, old = newer.row, older.row
    if (
        newer.score < WITH_CHANGE * older.score
        or (new["occurred_at"], new["id"]) < (old["occurred_at"], old["id"])
        or new["namespace_id"] != old["namespace_id"]
        or not _comparable([new, old], options)
        or not (newer.passage and older.passage)
    ):
        return False
    lacks_a_term = older.passage.matched & ~newer.passage.matched
    as_good = newer.score >= WITHOUT_CHANGE * older.score and not lacks_a_term
    cosine = np.dot(new["embedding"].to_numpy(), old["embedding"].to_numpy())
    return bool(cosine >= SAME_SUBJECT and (as_good or _CHANGE.search(new["text"][:200])))


def _comparable(rows: Sequence[Row], options: Options) -> bool:
    return all(
        row["kind"] in (Kind.EPISODE, Kind.FACT)
        and row["embedding"] is not None
        and not _outdated(row, options)
        for row in rows
    )
