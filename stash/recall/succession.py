"""Puts a statement ahead of those that it outdates."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np

from stash.database.queries import Row
from stash.domain.records import Kind
from stash.domain.sentences import split_sentences
from stash.domain.updates import overlap
from stash.recall.hits import Entry
from stash.recall.options import Options
from stash.recall.terms import terms

# What a hit's score is multiplied by, for each later statement that replaced it or casts doubt.
REPLACED = 0.9
DOUBTED = 0.99

# Of two hits on one subject that match about equally well, the newer comes first.
SAME_SUBJECT = 0.5
AS_WELL = 0.97
# A sentence may be what a query is after if it holds this share of what the best one does.
_AS_TELLING = 0.7


def arrange(
    entries: dict[int, Entry], rows: dict[int, Row], options: Options, weights: Mapping[str, float]
) -> list[Entry]:
    """One page, best first. `weights` are those of the query's terms."""
    _promote_successors(entries, rows, options, weights)
    wanted = (entry for entry in entries.values() if options.shows(entry.row["kind"]))
    good = [entry for entry in wanted if entry.score >= options.min_score]
    page = sorted(good, key=lambda entry: -entry.score)[: options.limit]
    ordered: list[Entry] = []
    for entry in page:
        entry.outdated = _outdated_statements(entry.row, options)
        if (later := rows.get(entry.row["outdated_by"])) and not _has_begun(later, options):
            entry.row["outdated_by"] = None
        passed = (at for at, older in enumerate(ordered) if _is_newer(entry, older, options))
        ordered.insert(next(passed, len(ordered)), entry)
    for entry, score in zip(ordered, [entry.score for entry in page], strict=True):
        entry.score = score
    return ordered


def _promote_successors(
    entries: dict[int, Entry], rows: dict[int, Row], options: Options, weights: Mapping[str, float]
) -> None:
    """What outdates or disputes the statement that matched takes its hit's place, just ahead."""
    shown_as = {id_: entry for entry in entries.values() for id_ in entry.episode_ids} | entries
    floors: list[tuple[Entry, float]] = []

    def joined(row: Row) -> Entry | None:
        """The entry for a record, which is added to the page if the filters allow."""
        if told := next((entries[i] for i in row["sources"] or () if i in entries), None):
            shown_as.setdefault(row["id"], told)
        if (
            row["id"] not in shown_as
            and not options.is_narrowed
            and options.spans(row["occurred_at"])
        ):
            shown_as[row["id"]] = entries[row["id"]] = Entry(row, 0)
        return shown_as.get(row["id"])

    for entry in list(entries.values()):
        chain = list(_succession(entry.row, _matching(entry.row, weights), rows, options))
        score, entry.score = entry.score, 0
        for place, (row, factor) in enumerate(reversed(chain)):
            score *= factor
            if successor := shown_as.get(row["id"]) if place else joined(row):
                floors.append((successor, score))
        # What replaced another part of the episode is shown too, behind it.
        for statement in _outdated_statements(entry.row, options):
            later = rows.get(statement["successor_id"]) if statement["certain"] else None
            if later and not _is_superseded(later, options) and (successor := joined(later)):
                floors.append((successor, score * REPLACED))
    for entry, score in floors:
        entry.score = max(entry.score, score)


def _matching(row: Row, weights: Mapping[str, float]) -> list[str]:
    """An episode's sentences that hold most of the query, where some of its statements matter."""
    if not row["outdated"]:
        return []
    scores = {
        sentence.text: sum(weights.get(term, 0) for term in terms(sentence.text))
        for sentence in split_sentences(row["text"])
    }
    best = max(scores.values(), default=0)
    return [text for text, score in scores.items() if score >= _AS_TELLING * best]


def _succession(
    row: Row, about: Sequence[str], rows: dict[int, Row], options: Options
) -> Iterator[tuple[Row, float]]:
    """The record and each that followed it, with what that does to its score."""
    seen = {row["id"]}
    while True:
        following_id, factor, about = _successor(row, about, options)
        following = rows.get(following_id) if following_id and following_id not in seen else None
        if not (following and _has_begun(following, options)):
            yield row, REPLACED if factor == REPLACED else 1
            return
        yield row, factor
        seen.add(following["id"])
        row = following


def _successor(
    row: Row, about: Sequence[str], options: Options
) -> tuple[int | None, float, list[str]]:
    """What followed a record's statements, how surely, and in which of its own statements."""
    if _is_superseded(row, options):
        return row["superseded_by"], REPLACED, []
    for statement in _outdated_statements(row, options):
        if not about or any(overlap(statement["quote"], sentence) for sentence in about):
            told = list(filter(None, [statement["successor_quote"]]))
            return statement["successor_id"], REPLACED if statement["certain"] else DOUBTED, told
    return row["rival"] or row["outdated_by"], DOUBTED, []


def _outdated_statements(row: Row, options: Options) -> list[Row]:
    """Each once, by its surest and latest successor."""
    found: list[Row] = []
    for statement in row["outdated"] or ():
        has_begun = not options.as_of or datetime.fromisoformat(statement["since"]) <= options.as_of
        if has_begun and not any(overlap(statement["quote"], each["quote"]) for each in found):
            found.append(statement)
    return found


def _has_begun(row: Row, options: Options) -> bool:
    return not options.as_of or bool(row["occurred_at"] <= options.as_of)


def _is_superseded(row: Row, options: Options) -> bool:
    if options.as_of and row["valid_until"]:
        return bool(row["valid_until"] <= options.as_of)
    return row["status"] in ("superseded", "expired")


def _is_newer(newer: Entry, older: Entry, options: Options) -> bool:
    new, old = newer.row, older.row
    return bool(
        newer.score >= AS_WELL * older.score
        and (new["occurred_at"], new["id"]) > (old["occurred_at"], old["id"])
        and new["namespace_id"] == old["namespace_id"]
        and newer.passage
        and older.passage
        and not older.passage.matched & ~newer.passage.matched
        and all(_is_comparable(entry, options) for entry in (newer, older))
        and np.dot(new["embedding"].to_numpy(), old["embedding"].to_numpy()) >= SAME_SUBJECT
    )


def _is_comparable(entry: Entry, options: Options) -> bool:
    row = entry.row
    is_doubted = entry.outdated or row["outdated_by"] or _is_superseded(row, options)
    return (
        row["kind"] in (Kind.EPISODE, Kind.FACT) and row["embedding"] is not None and not is_doubted
    )
