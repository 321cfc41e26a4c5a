"""A finished session gets a summary, and a run of steps a procedural one."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from stash.domain.records import Kind, NewRecord, Record, Source
from stash.domain.text import shorten
from stash.knowledge.backlog import QUIET_SESSION
from stash.store import records
from stash.store.changes import Change
from stash_worker import derived
from stash_worker.lease import Lease
from stash_worker.material import as_episodes
from stash_worker.reasoners.base import Episode, Gist, Reasoner
from stash_worker.stage import ANY_CHANGE, Batch, Counts, Event, Plan, Stage

_FEWEST_EPISODES = 2
_NAME_TOKENS = 25


async def _open_sessions(batch: Batch) -> Plan:
    async def write(change: Change) -> Counts:
        await change.run("sessions.open", ids=batch.ids)
        return {}

    return Plan(write)


SESSIONS = Stage("sessions", {Kind.EPISODE}, ANY_CHANGE, _open_sessions)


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
    current = [record for record in stored if record.status == "current"]
    said = await as_episodes(batch, sorted(current, key=_place))
    sessions: dict[int, list[Episode]] = {}
    for part in parts:
        within = set(part["ids"])
        episodes = [episode for episode in said if episode.id in within and episode.has_words]
        if len(episodes) >= _FEWEST_EPISODES:
            sessions[part["id"]] = episodes
    gists = await reasoner.summarise(sessions)
    summaries = {
        derived.theme_of("session", part["session"], part["part"]): _summary(
            part["session"], sessions[part["id"]], gist
        )
        for part in parts
        if (gist := gists.get(part["id"]))
    }

    async def write(change: Change) -> Counts:
        added, revised = await derived.put(change, batch.runtime.index, summaries)
        return {"summaries_written": len(added) + len(revised)}

    return Plan(write, current, set(sessions) - set(gists))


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
