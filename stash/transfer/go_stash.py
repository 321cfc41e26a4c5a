"""A Go Stash database, read into a pack. Only the command line does this, never a server."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from enum import IntEnum
from typing import IO, Any

import asyncpg

from stash.database.connector import CONNECTION_ERRORS, connect
from stash.database.dsn import from_pgx, read_servers
from stash.database.queries import bind
from stash.domain import limits, paths
from stash.domain.credentials import mask_text
from stash.domain.english import read_assertion
from stash.domain.errors import InvalidInputError, SetupError, UnavailableError
from stash.domain.records import ASSERTED, Kind
from stash.store.contradictions import Method, Resolution
from stash.store.evidence import dump_statement
from stash.store.failures import recallable_text
from stash.transfer.packs.lines import PackWriter
from stash.transfer.progress import Progress
from stash.transfer.readers.intake import left_out_notices
from stash.transfer.readers.rows import digest

SOURCE = "go-stash"

_TRIPLE = ("entity", "property", "value")

Row = Any
Fields = dict[str, Any]


class _Series(IntEnum):
    """Go Stash numbers each table by itself, so each gets a range of the pack's ids."""

    EPISODES = 1
    FACTS = 2
    RELATIONSHIP_FACTS = 3
    RELATIONSHIPS = 4
    CONTRADICTIONS = 5
    CAUSAL_LINKS = 6
    PATTERNS = 7
    HYPOTHESES = 8
    GOALS = 9
    FAILURES = 10

    def id(self, go_id: int) -> int:
        return (self << 48) + go_id


async def pack_go_stash(url: str, file: IO[bytes], progress: Progress) -> list[str]:
    """Returns notices of what was left out. Vectors are not read: Stash makes its own."""
    try:
        server = read_servers(from_pgx(url))[0]
        connection = await connect(server, prepares=False)
    except (ValueError, SetupError, *CONNECTION_ERRORS) as error:
        cause = "its URL is malformed" if isinstance(error, ValueError) else mask_text(str(error))
        raise UnavailableError(
            f"The Go Stash database cannot be reached: {cause or 'no answer'}. Check its URL."
        ) from None
    try:
        async with connection.transaction(isolation="repeatable_read", readonly=True):
            return await _write(connection, PackWriter(file, paths.ROOT, "everything"), progress)
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise InvalidInputError(
            f"That cannot be read as a Go Stash database: {error}. Nothing was imported."
        ) from None
    finally:
        connection.terminate()


async def _write(connection: Any, writer: PackWriter, progress: Progress) -> list[str]:
    spellings: dict[str, list[Row]] = defaultdict(list)
    for row in await connection.fetch(*bind("go_stash.namespaces", {})):
        spellings[_path(row["slug"])].append(row)
    left_out: Counter[str] = Counter()
    for path, rows in sorted(spellings.items()):
        writer.namespace(_namespace(path, rows))
        records = _Records(left_out)
        for series, table, convert in records.steps():
            query = bind(f"go_stash.{table}", {"namespace_ids": [row["id"] for row in rows]})
            async for row in connection.cursor(*query):
                limits.check_size(f"{table} {row['id']}", row["content"], limits.EPISODE_BYTES)
                if table in ("episodes", "facts", "patterns") and not row["content"].strip():
                    left_out[f"empty {table}"] += 1
                elif fields := convert(row):
                    records.written.add(series.id(row["id"]))
                    writer.record(_common(series, row) | fields)
                    progress("Reading Go Stash", writer.records, 0)
    writer.finish()
    return left_out_notices(left_out)


def _path(slug: str) -> str:
    segments = (re.sub("[^a-z0-9_-]", "-", part)[:64] for part in slug.lower().split("/") if part)
    return paths.normalise("/".join(segments))


def _namespace(path: str, rows: list[Row]) -> Fields:
    """`/a` and `/a/` may both exist there, and are one here."""
    named = {key: max((row[key] for row in rows), key=len) for key in ("name", "description")}
    contexts = ({key: row[key] for key in ("focus", "expires_at")} for row in rows if row["focus"])
    return {"path": path, **named, "context": next(contexts, None)}


def _common(series: _Series, row: Row) -> Fields:
    confidence = row.get("confidence")
    return {
        "id": series.id(row["id"]),
        "key": f"{SOURCE}:{digest(series.value, row['id'], row['created_at'], row['content'])}",
        "content": row["content"],
        "status": row.get("status", "current"),
        "confidence": None if confidence is None else _share(confidence),
        "origin": ASSERTED,
        "created_at": row["created_at"],
        "occurred_at": row.get("occurred_at") or row["created_at"],
    }


def _share(confidence: float) -> float:
    return round(min(max(float(confidence), 0), 1), 6)


def _evidence(row: Row, statement: Fields, at: datetime) -> list[Fields]:
    weight = _share(row["confidence"])
    said = {**statement, "content": row["content"], "confidence": weight}
    if row.get("has_many_values"):
        # Go Stash's model let the values stand together, or else it recorded a contradiction.
        said["exclusive"] = False
    return [{"at": at, "weight": weight, "policy": ASSERTED, "origin": SOURCE, "statement": said}]


class _Records:
    """Turns one namespace's rows into records. None means that a row is left out."""

    def __init__(self, left_out: Counter[str]) -> None:
        self.left_out = left_out
        self.written: set[int] = set()

    def steps(self) -> list[tuple[_Series, str, Callable[[Row], Fields | None]]]:
        return [
            (_Series.EPISODES, "episodes", self._episode),
            (_Series.FACTS, "facts", self._fact),
            (_Series.RELATIONSHIP_FACTS, "relationships", self._relationship_fact),
            (_Series.RELATIONSHIPS, "relationships", self._relationship),
            (_Series.CONTRADICTIONS, "contradictions", self._contradiction),
            (_Series.CAUSAL_LINKS, "causal_links", self._causal_link),
            (_Series.PATTERNS, "patterns", self._pattern),
            (_Series.HYPOTHESES, "hypotheses", self._hypothesis),
            (_Series.GOALS, "goals", self._goal),
            (_Series.FAILURES, "failures", self._failure),
        ]

    def _here(self, series: _Series, go_id: int | None) -> int | None:
        return series.id(go_id) if go_id and series.id(go_id) in self.written else None

    def _facts(self, go_ids: list[int] | None) -> list[int | None]:
        return [self._here(_Series.FACTS, go_id) for go_id in go_ids or ()]

    def _episode(self, row: Row) -> Fields:
        unread = {"waiting": row["waiting"], "queued": not row["waiting"]}
        return {"type": Kind.EPISODE, "details": {"source": SOURCE}, **unread}

    def _fact(self, row: Row) -> Fields:
        statement = {name: row[name] for name in _TRIPLE}
        if not all(statement.values()):
            read = read_assertion(row["content"], row["occurred_at"])
            # Whether it replaced another fact is for Go Stash's own rows to say.
            statement = dump_statement(replace(read, changed=False, former=None, tentative=False))
        details = {name: statement[name] for name in (*_TRIPLE, "negated") if name in statement}
        said = dict(zip(row["episode_ids"] or (), row["times"] or (), strict=True))
        sources = [
            {"source_id": episode_id, "evidence": _evidence(row, statement, at)}
            for go_id, at in sorted(said.items())
            if (episode_id := self._here(_Series.EPISODES, go_id))
        ]
        ended = row["valid_until"]
        return {
            "type": Kind.FACT,
            "status": "superseded" if ended else "current",
            "origin": SOURCE,
            "valid_until": ended,
            "superseded_by": row["successor_id"] and _Series.FACTS.id(row["successor_id"]),
            "details": {**details, "closed_at": ended, "ended_at": ended},
            "sources": sources or [{"evidence": _evidence(row, statement, row["occurred_at"])}],
        }

    def _relationship_fact(self, row: Row) -> Fields | None:
        """Here every relationship rests on a fact."""
        if row["source_fact_id"]:
            return None
        parts = row["from_entity"], row["relation_type"], row["to_entity"]
        statement = dict(zip(_TRIPLE, parts, strict=True))
        sources = [{"evidence": _evidence(row, statement, row["created_at"])}]
        return {"type": Kind.FACT, "origin": SOURCE, "details": statement, "sources": sources}

    def _relationship(self, row: Row) -> Fields | None:
        own_fact = self._here(_Series.RELATIONSHIP_FACTS, row["id"])
        fact_id = own_fact or self._here(_Series.FACTS, row["source_fact_id"])
        details = {name: row[name] for name in ("from_entity", "relation_type", "to_entity")}
        status = "superseded" if row["ended"] else "current"
        return self._between(Kind.RELATIONSHIP, {"fact_id": fact_id}, details, status)

    def _contradiction(self, row: Row) -> Fields | None:
        old_id, new_id = self._facts([row["old_fact_id"], row["new_fact_id"]])
        resolved = row["resolved"] or row["ended"]
        details = {
            "method": Method.ASSERTED,
            "decided_at": (row["resolved_at"] or row["created_at"]) if resolved else None,
            "resolution": Resolution.NEW if row["ended"] else row["resolution"],
        }
        ends = {"old_id": old_id, "new_id": new_id}
        return self._between(Kind.CONTRADICTION, ends, details, "resolved" if resolved else "open")

    def _causal_link(self, row: Row) -> Fields | None:
        cause_id, effect_id = self._facts([row["cause_fact_id"], row["effect_fact_id"]])
        return self._between(Kind.CAUSAL_LINK, {"cause_id": cause_id, "effect_id": effect_id}, {})

    def _between(
        self, kind: Kind, ends: dict[str, int | None], details: Fields, status: str = "current"
    ) -> Fields | None:
        if len(sources := _citing(list(ends.values()))) < len(ends):
            self.left_out[f"{kind}s whose facts are deleted or in another namespace"] += 1
            return None
        return {"type": kind, "status": status, "details": details | ends, "sources": sources}

    def _pattern(self, row: Row) -> Fields:
        return {"type": Kind.PATTERN, "sources": _citing(self._facts(row["source_fact_ids"]))}

    def _hypothesis(self, row: Row) -> Fields:
        confirmed_id = self._here(_Series.FACTS, row["confirmed_fact_id"])
        details = {
            "prior": _share(row["confidence"]),
            "verification_plan": row["verification_plan"] or "",
            "confirmed_fact_id": confirmed_id,
            "rejection_reason": row["rejection_reason"],
        }
        sources = _citing([*self._facts(row["source_fact_ids"]), confirmed_id])
        return {"type": Kind.HYPOTHESIS, "details": details, "sources": sources}

    def _goal(self, row: Row) -> Fields:
        parent_id = self._here(_Series.GOALS, row["parent_id"])
        details = {name: row[name] for name in ("priority", "notes", "closed_at")}
        details["parent_id"] = parent_id
        return {"type": Kind.GOAL, "details": details, "sources": _citing([parent_id])}

    def _failure(self, row: Row) -> Fields:
        texts = {"attempt": row["content"], "reason": row["reason"], "lesson": row["lesson"]}
        details = {**texts, "goal_id": self._here(_Series.GOALS, row["goal_id"])}
        return {"type": Kind.FAILURE, "content": recallable_text(**texts), "details": details}


def _citing(ids: list[int | None]) -> list[Fields]:
    return [{"source_id": source_id} for source_id in dict.fromkeys(ids) if source_id]
