"""A finished session gets a summary, and a run of steps a procedural one."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from stash.domain.english import own_sentences
from stash.domain.records import Kind, NewRecord, Record, Source
from stash.domain.remarks import is_decision
from stash.domain.roles import is_trusted
from stash.domain.sentences import split_sentences
from stash.domain.text import shorten
from stash.knowledge.backlog import QUIET_SESSION
from stash.recall.profile import LEAST_WEIGHT
from stash.store import cascade, records
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.lease import Lease
from stash_worker.material import as_episodes
from stash_worker.reasoners.base import Episode, Gist, Reasoner
from stash_worker.stage import ANY_CHANGE, Batch, Counts, Event, Plan, Stage

_FEWEST_EPISODES = 2
_NAME_TOKENS = 25
_MOST_LEADING = 10
_DOUBTED = "(Possibly outdated) "


async def _open_sessions(batch: Batch) -> Plan:
    """Reopen a session when one of its episodes changes, or a statement in one is outdated."""
    # A language model finds a session's rules by itself, and is not paid to summarise twice.
    for_rules = not batch.runtime.settings.has_language_model

    async def write(change: Change) -> Counts:
        affected = await change.value("sessions.affected", ids=batch.ids, for_rules=for_rules)
        await change.run("sessions.open", ids=affected)
        return {}

    return Plan(write)


SESSIONS = Stage(
    "sessions", {Kind.EPISODE, Kind.FACT, Kind.UPDATE, Kind.STANDING}, ANY_CHANGE, _open_sessions
)


async def end_sessions(lease: Lease) -> bool:
    """Queue the sessions that are over for `stage`, and say whether there were any."""
    quiet = timedelta() if lease.asked else QUIET_SESSION
    async with lease.changing("sessions") as change:
        return bool(await change.value("sessions.end", quiet=quiet))


def stage(reasoner: Reasoner) -> Stage:
    think = partial(_think, reasoner)
    portion = reasoner.portions.summarise
    return Stage("summaries", {Kind.EPISODE}, {Event.SESSION_ENDED}, think, portion)


async def _think(reasoner: Reasoner, batch: Batch) -> Plan:
    async with batch.runtime.database.connect() as connection:
        ids = [record.id for record in batch.records]
        parts = await connection.rows("sessions.parts", namespace_id=batch.namespace_id, ids=ids)
        members = [member for part in parts for member in part["ids"]]
        stored = await records.load(connection, batch.namespace_id, members)
        marked = await connection.rows(
            "sessions.marked",
            namespace_id=batch.namespace_id,
            ids=members,
            least_weight=LEAST_WEIGHT,
        )
    marks: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in marked:
        marks[row["id"]][row["mark"]].append(row["quote"])
    current = [record for record in stored if record.status == "current"]
    said = await as_episodes(batch, sorted(current, key=_place))
    said = await asyncio.to_thread(list, (_as_it_holds(each, marks[each.id]) for each in said))
    sessions: dict[int, list[Episode]] = {}
    for part in parts:
        within = set(part["ids"])
        episodes = [episode for episode in said if episode.id in within and episode.has_words]
        if len(episodes) >= _FEWEST_EPISODES:
            sessions[part["id"]] = episodes
    gists = await reasoner.summarise(sessions)
    summaries: dict[int, NewRecord] = {}
    emptied = []
    for part in parts:
        theme = derived.theme_of("session", part["session"], part["part"])
        episodes = sessions.get(part["id"], [])
        if gist := gists.get(part["id"]):
            if not batch.runtime.settings.has_language_model:
                gist = await asyncio.to_thread(_with_rules_first, gist, episodes, marks)
            summaries[theme] = _summary(part["session"], episodes, gist)
        elif part["id"] in gists or not episodes:
            emptied.append(theme)

    async def write(change: Change) -> Counts:
        known = await derived.with_themes(change, emptied)
        stale = [row["id"] for rows in known.values() for row in rows if row["is_live"]]
        await cascade.delete(change, stale)
        added, revised = await derived.put(change, batch.runtime.index, summaries)
        return {"summaries_written": len(added) + len(revised)}

    return Plan(write, current, set(sessions) - set(gists))


def _quotes(quotes: Iterable[str], sentence: str) -> bool:
    return any(quote in sentence or sentence in quote for quote in quotes if quote)


def _as_it_holds(episode: Episode, marks: Mapping[str, list[str]]) -> Episode:
    """Take out the sentences that are outdated, and label those that may be."""
    kept, at = [], 0
    for sentence in split_sentences(episode.text) if marks else ():
        if _quotes(marks["outdated"], sentence.text):
            kept.append(episode.text[at : sentence.start])
            at = sentence.end
        elif _quotes(marks["doubted"], sentence.text):
            kept += [episode.text[at : sentence.start], _DOUBTED]
            at = sentence.start
    return replace(episode, text="".join(kept) + episode.text[at:])


def _with_rules_first(
    gist: Gist, episodes: Sequence[Episode], marks: Mapping[int, Mapping[str, list[str]]]
) -> Gist:
    leading = {
        text: f"{episode.speaker}: {text}" if episode.speaker else text
        for episode in episodes
        if is_trusted(episode.role)
        for _, text in own_sentences(episode.text, episode.speaker)
        if is_decision(text) or _quotes(marks[episode.id]["rule"], text)
    }
    first = list(leading.values())[-_MOST_LEADING:]
    rest = [line for line in gist.text.splitlines() if line not in first]
    return gist._replace(text="\n".join(first + rest))


def _place(record: Record) -> tuple[object, int]:
    return record.occurred_at, record.id


def _summary(session: str, episodes: Sequence[Episode], gist: Gist) -> NewRecord:
    title = "Steps taken in" if gist.procedural else "Summary of"
    heading = (
        f"{title} session {shorten(session, _NAME_TOKENS)} ({episodes[0].occurred_at:%Y-%m-%d})"
    )
    return NewRecord(
        Kind.SUMMARY,
        f"{heading}:\n{gist.text}",
        occurred_at=episodes[-1].occurred_at,
        origin=gist.origin,
        sources=[Source(episode.id) for episode in episodes],
    )
