"""Reads a scope's standing statements as they hold today, and fits them into a budget."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from pgvector import HalfVector

from stash.database.queries import Connection, Row
from stash.domain.memory_block import hit_line, line_cost

# A statement that the worker was less sure of is shown only for a request that it bears on.
LEAST_WEIGHT = 0.35
# The most statements of each tier that are ever read.
MOST_STATEMENTS = 1000
PINNED = "Pinned"
GROUPS = {
    "health": "Health and safety",
    "rule": "Rules",
    "identity": "Identity",
    "preference": "Preferences",
}

# A date and one word.
_LEAST_LINE = 5
_WORD = re.compile(r"[^\s.,;:!\"“”]+(?:[.,:][^\s.,;:!\"“”]+)*")
_FILLERS = frozenset({"a", "an", "the", "please", "remember", "again", "also", "reminder"})
_CLAUSES = re.compile(r";|\band\b")

# What holds in a statement's place: itself or its replacement, or, in doubt, both.
Entry = list[Row]


async def foremost(
    connection: Connection,
    scope: Sequence[int],
    vector: HalfVector | None = None,
    limits: Sequence[int] = (MOST_STATEMENTS,) * 3,
) -> list[Entry]:
    """Read pins, then health and rules, then the rest, each up to its limit."""
    rows = await connection.rows(
        "standing.foremost",
        namespace_ids=scope,
        limits=limits,
        vector=vector,
        least_weight=LEAST_WEIGHT,
    )
    return await bring_up_to_date(connection, rows)


def wording(statement: Row) -> tuple[object, ...]:
    """Give a key that is equal for repeats: one speaker's same words in the same order."""
    return statement["namespace_id"], statement.get("speaker"), _words(statement["content"])


@lru_cache(maxsize=2048)
def _words(text: str) -> str:
    words = _WORD.findall(text.casefold().replace("’", "'"))
    return " ".join(word for word in words if word not in _FILLERS)


async def bring_up_to_date(connection: Connection, statements: Sequence[Row]) -> list[Entry]:
    """Follow each statement to what replaced it, which inherits its group and its pin."""
    entries: list[Entry] = [[] for _ in statements]
    waiting = [
        (place, row | {"first_id": row["id"], "status": "current"})
        for place, row in enumerate(statements)
    ]
    seen: set[tuple[object, ...]] = set()
    while waiting:
        findings = await _findings(connection, [row for _, row in waiting])
        following = []
        for (place, row), found in zip(waiting, findings, strict=True):
            seen.add((place, row["episode_id"], row["content"]))
            found = [f for f in found if (place, f["episode_id"], f["content"]) not in seen]
            if not found:
                entries[place].append(row)
                continue
            finding = max(reversed(found), key=lambda each: each["certain"])
            if status := _status_while_shown(row, finding):
                entries[place].append(row | {"status": status, "outdated_by": finding["content"]})
            # A guess about a guess leads away from the subject.
            if finding["content"] and (finding["certain"] or len(entries[place]) == 1):
                keys = ("id", "episode_id", "content", "occurred_at", "speaker")
                following.append((place, row | {key: finding[key] for key in keys}))
        waiting = following
    return [entry for entry in entries if entry]


async def _findings(connection: Connection, rows: Sequence[Row]) -> list[list[Row]]:
    """What outdates a sentence also outdates its earlier repeats."""
    keys = [wording(row) for row in rows]
    by_wording = defaultdict(list)
    for found in await connection.rows(
        "standing.successors",
        namespace_ids=[row["namespace_id"] for row in rows],
        episode_ids=[row["episode_id"] for row in rows],
        sentences=[row["content"] for row in rows],
    ):
        by_wording[keys[found["place"]]].append(found)
    return [
        [
            found
            for found in by_wording[key]
            if found["place"] == place
            or (found["since"] or row["occurred_at"]) > row["occurred_at"]
        ]
        for place, (key, row) in enumerate(zip(keys, rows, strict=True))
    ]


def _status_while_shown(row: Row, finding: Row) -> str | None:
    if not finding["certain"]:
        return "possibly_outdated"
    # In "I live in Leeds and carry an EpiPen", a move must not take the EpiPen along.
    compound = row.get("category") == "health" and _CLAUSES.search(row["content"])
    return "partly_superseded" if finding["is_partial"] or compound else None


def group_of(row: Row) -> str:
    return PINNED if row["tier"] == 0 else GROUPS[row["category"]]


def without_repeats(entries: Iterable[Entry]) -> list[Row]:
    """Keep each wording once. A successor comes right after what it may outdate."""
    kept: dict[tuple[object, ...], Row] = {}
    for first, *successors in entries:
        before = kept.setdefault(wording(first), first)
        if (first["occurred_at"], first["id"]) > (before["occurred_at"], before["id"]):
            kept[wording(first)] = first | _rank(before)
        for row in successors:
            before = kept.pop(wording(row), row)
            kept[wording(row)] = row | _rank(row if row.get("tier") != 2 else before)
    return list(kept.values())


def _rank(row: Row) -> Row:
    return {key: row[key] for key in ("tier", "category") if key in row}


def fit(
    entries: Sequence[Entry], budgets: Sequence[int], name: Callable[[str], str]
) -> tuple[list[Row], dict[str, list[str]]]:
    """Choose whole statements in order, and lay them out under headings.

    `budgets` has, for each tier, the total up to which its statements are taken. Where namespaces
    are mixed, the headings say whose the statements are, as `name` writes it.
    """
    mixed = len({entry[0]["namespace_id"] for entry in entries}) > 1

    def heading(row: Row) -> str:
        return f"{group_of(row)} ({name(row['namespace'])})" if mixed else group_of(row)

    taken, used = [], 0
    paid: set[object] = set()
    for entry in entries:
        if budgets[entry[0]["tier"]] - used < _LEAST_LINE:
            continue
        parts: dict[object, str] = {wording(row): hit_line(row) for row in entry}
        parts[heading(entry[0])] = f" {heading(entry[0])}"
        cost = sum(line_cost(text) for key, text in parts.items() if key not in paid)
        if used + cost <= budgets[entry[0]["tier"]]:
            taken.append(entry)
            paid.update(parts)
            used += cost
    rows = without_repeats(taken)
    order = [PINNED, *GROUPS.values()]
    rows.sort(key=lambda row: (order.index(group_of(row)), row["namespace"]))
    sections = defaultdict(list)
    for row in rows:
        sections[heading(row)].append(hit_line(row))
    return rows, sections
