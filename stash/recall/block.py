"""Chooses what a block for a prompt says: the profile, then what bears on the request."""

import asyncio
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from pgvector import HalfVector

from stash.database.queries import Row
from stash.domain.english import own_sentences
from stash.domain.memory_block import FRAME_TOKENS, hit_line
from stash.domain.records import Kind
from stash.domain.remarks import is_boilerplate, is_remark, is_task
from stash.domain.roles import is_trusted, plain_role
from stash.domain.sentences import split_sentences
from stash.recall import profile
from stash.recall.index import Index
from stash.recall.profile import Entry
from stash.recall.ranking import RELEVANT
from stash.recall.search import Options, search
from stash.recall.terms import terms

MOST_SENTENCES = 4
# Pins may fill a block, and health and rules this much of it.
CRITICAL_SHARE = 0.7
# A standing statement that is less like the request than this does not bear on it.
LEAST_COSINE = 0.15
# A turn of a conversation that shares no word with the request has to score this much.
CLEARLY_RELEVANT = 0.5
# Few lines are shorter, so this bounds how many statements a budget can hold.
_LINE_TOKENS = 10
_TOOL_CALL = re.compile(r"Called \S+ with ")


@dataclass(slots=True)
class Block:
    """A block in the making. It keeps track of what it says, so as to say nothing twice."""

    index: Index
    scope: Sequence[int]
    max_tokens: int
    session: str | None = None
    """The caller's own session, whose turns it can see already."""
    hits: int = 10
    profile: dict[str, list[str]] = field(default_factory=dict)
    sections: dict[str, list[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    shown: list[Row] = field(default_factory=list)

    async def fill(self, query: str | None, share: float, name: Callable[[str], str]) -> None:
        """Read the profile, whose last tier fills it up to `share`, and what `query` finds."""
        room = self.max_tokens - FRAME_TOKENS
        budgets = (room, int(CRITICAL_SHARE * room), int(share * room))
        standing, (hits, sentences, nearest) = await asyncio.gather(
            self._foremost(budgets), self._relevant(query)
        )
        self.shown, self.profile = profile.fit(standing, budgets, name)
        taken = {row["first_id"] for row in self.shown}
        entries = await self.current(sentences + [row for row in nearest if row["id"] not in taken])
        entries += ([hit | {"first_id": hit["id"]}] for hit in hits if hit["type"] != Kind.EPISODE)
        places = {hit["id"]: place for place, hit in enumerate(hits)}
        found = [entry for entry in entries if entry[0]["first_id"] in places]
        self.add("Relevant", sorted(found, key=lambda entry: places[entry[0]["first_id"]]))
        self.add("May also apply", (each for each in entries if each[0]["first_id"] not in places))

    def add(self, heading: str, entries: Iterable[Entry]) -> None:
        """Add a section of what is not shown yet. Sentences of one episode share a line."""
        said = set(map(profile.wording, self.shown))
        fresh = (entry for entry in entries if not self._holds(entry[0], said))
        rows = profile.without_repeats(fresh)
        self.shown += rows
        labels = groupby(rows, lambda row: (row["id"], row["status"], row.get("type")))
        runs = (list(run) for _, run in labels)
        self.sections[heading] = [
            hit_line(run[0] | {"content": " ".join(row["content"] for row in run)}) for run in runs
        ]

    def _holds(self, row: Row, said: set[tuple[object, ...]]) -> bool:
        """A fact says in other words what a sentence of its episode says."""
        if profile.wording(row) in said:
            return True
        beside = [each for each in self.shown if each["episode_id"] == row["episode_id"]]
        if not beside or row["status"] == "disputed":
            return False
        known = terms(" ".join(f"user {each.get('speaker')} {each['content']}" for each in beside))
        return set(terms(row["content"])).issubset(known)

    async def current(self, rows: Sequence[Row]) -> list[Entry]:
        if not rows:
            return []
        async with self.index.database.connect() as connection:
            return await profile.bring_up_to_date(connection, rows)

    async def _foremost(self, budgets: Sequence[int]) -> list[Entry]:
        limits = [budget // _LINE_TOKENS + 5 for budget in budgets]
        async with self.index.database.connect() as connection:
            return await profile.foremost(connection, self.scope, limits=limits)

    async def _relevant(self, query: str | None) -> tuple[list[Row], list[Row], list[Row]]:
        """Find the hits, their sentences that bear on the query, and the statements like it."""
        if not query:
            return [], [], []
        options = Options(limit=self.hits, max_tokens=3 * self.max_tokens, min_score=RELEVANT)
        found = await search(self.index, self.scope, query, options)
        self.notices += found.notices
        # A summary only repeats its episodes.
        hits: list[Row] = [
            {**hit, "episode_id": next(iter(hit["episode_ids"]), None)}
            for hit in found.hits
            if hit["type"] != Kind.SUMMARY
            and hit["status"] not in ("superseded", "expired")
            and (not self.session or hit.get("session") != self.session)
        ]
        wanted = set(terms(query))
        told = [(hit, _bearing(hit, wanted)) for hit in hits if hit["type"] == Kind.EPISODE]
        # Tool calls and their output are worth reading only if nobody put the matter into words.
        sentences = [row for hit, rows in told if not _is_tool_step(hit) for row in rows]
        sentences = sentences or [row for _, rows in told for row in rows]
        if found.vector is None:
            return hits, sentences, []
        async with self.index.database.connect() as connection:
            nearest = await connection.rows(
                "standing.nearest",
                namespace_ids=self.scope,
                vector=HalfVector(found.vector),
                least_cosine=LEAST_COSINE,
                limit=self.max_tokens // (3 * _LINE_TOKENS) + 5,
            )
        return hits, sentences, nearest


def sentences_of(episode: Mapping[str, Any], *, requests: bool = False) -> list[Row]:
    """Cut an episode into the sentences that tell something, each with the episode's labels."""
    text, role = episode["content"].strip("…"), episode.get("role")
    rows = [
        {**episode, "episode_id": episode["id"], "content": sentence}
        for _, sentence in split_sentences(text)
        if (requests and sentence.endswith("?"))
        or not (is_remark if is_trusted(role) else is_boilerplate)(sentence)
    ]
    if not role or not is_trusted(role):
        return rows
    # Apart from the words that introduce it, pasted text would pass for the user's own.
    own = {sentence for _, sentence in own_sentences(text, episode.get("speaker"))}
    return [
        row if row["content"] in own else row | {"type": "quoted"}
        for row in rows
        if requests or not is_task(row["content"])
    ]


def _is_tool_step(row: Row) -> bool:
    role = plain_role(row.get("role"))
    return role == "tool" or (role == "assistant" and _TOOL_CALL.match(row["content"]) is not None)


def _bearing(hit: Row, wanted: set[str]) -> list[Row]:
    """Choose the sentences of a hit that bear most on the request, in their own order."""
    rows = sentences_of(hit)
    shared = [len(wanted.intersection(terms(row["content"]))) for row in rows]
    # The answer is often in the sentence after the one that names the subject.
    worth = [own + before / 2 for before, own in zip([0, *shared], shared, strict=False)]
    if hit.get("role") and not any(shared) and hit["score"] < CLEARLY_RELEVANT:
        return []
    least = 0 if is_trusted(hit.get("role")) else min(max(len(wanted) / 3, 1), 3)
    best = sorted((at for at in range(len(rows)) if worth[at] >= least), key=lambda at: -worth[at])
    return [rows[at] for at in sorted(best[:MOST_SENTENCES])]
