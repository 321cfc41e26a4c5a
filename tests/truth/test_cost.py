from datetime import UTC, datetime, timedelta
from itertools import count, islice

from stash.domain.english import read_episode
from stash.domain.episodes import NewEpisode
from stash.domain.gates import Proposal
from stash.knowledge import proposals
from stash.store import episodes, namespaces
from stash.store.changes import Actor, changing

ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class
    WHERE relnamespace = 'stash'::regnamespace
"""
FORMS = [
    "node-{n} is in rack A",
    "node-{n} is in rack B",
    "node-{n} moved to rack C",
    "I like Band{n}",
    "The build number is now {n}",
]


def notes():
    for n in count(1):
        for place, form in enumerate(FORMS):
            at = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=n, minutes=place)
            yield NewEpisode(form.format(n=n), at)


async def cost_of_applying(stash, batch):
    """The statements that a batch runs, and the rows that they read."""
    async with stash.runtime.database.connect() as connection:
        namespace_id = await namespaces.ensure(connection, "/")
    async with changing(stash.runtime.database, namespace_id, Actor("worker", "facts")) as change:
        ids = await episodes.add(change, batch)
        proposed = [
            Proposal(episode_id, statement)
            for episode_id, episode in zip(ids, batch, strict=True)
            for statement in read_episode(episode.content, None, episode.occurred_at).statements
        ]
        raw, statements = change.connection.raw, []
        before = await raw.fetchval(ROWS_READ)
        with raw.query_logger(statements.append):
            outcome = await proposals.apply(change, stash.runtime, ids, proposed, {}, "builtin")
        assert outcome.counts["facts_created"] == len(batch)
        return len(statements), await raw.fetchval(ROWS_READ) - before


async def test_a_batch_costs_the_same_in_a_namespace_that_has_grown(stash):
    stream = notes()
    costs = [await cost_of_applying(stash, list(islice(stream, 100))) for _ in range(25)]
    (_, early_rows), (statements, late_rows) = costs[2], costs[-1]
    assert 0 < statements <= 40
    assert late_rows <= 1.25 * early_rows
