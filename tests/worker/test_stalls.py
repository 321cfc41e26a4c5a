"""A step that cannot finish is parked, and everything else goes on."""

import asyncio

import pytest

from stash.domain.errors import UnavailableError
from stash.knowledge import backlog
from stash_worker import steps, worker
from stash_worker.lease import LeaseLostError, claim
from stash_worker.stage import NEW, Plan, Stage
from tests.support.consolidation import drain, remember_all
from tests.support.postgres import execute

RUN_OUT = "UPDATE stash.leases SET held_until = now() WHERE held_until > now()"


@pytest.mark.parametrize("fate", ["loses its lease", "loses its connection", "never ends"])
async def test_a_step_that_cannot_finish_is_parked(stash, database_url, monkeypatch, fate):
    async def think(batch):
        if stuck not in batch.ids:
            return Plan()
        if fate == "loses its connection":
            raise UnavailableError("The transaction took too long.")
        if fate == "loses its lease":
            execute(
                database_url,
                "UPDATE stash.leases SET held_until = now(), token = token + 1 "
                f"WHERE namespace_id = {batch.namespace_id}",
            )
            raise LeaseLostError
        return await asyncio.Future()

    monkeypatch.setattr(steps, "STEP_SECONDS", 1.5)
    stages = [Stage("stuck", {"episode"}, NEW, think)]
    monkeypatch.setattr(worker, "pipeline", lambda *_: stages)
    _, stuck, _ = await remember_all(stash, ["one", "two", "three"], "/big")
    await remember_all(stash, ["four"], "/small")
    for _ in range(2 * steps.MOST_STALLS + 1):
        try:
            await drain(stash)
            break
        except UnavailableError:
            continue
    [parked] = await stash.call("list_parked")
    assert (parked["id"], "did not finish" in parked["error"]) == (stuck, True)
    assert [each.pending for each in await backlog.read(stash.runtime, ["/big", "/small"])] == [
        0,
        0,
    ]


async def test_a_worker_does_not_take_a_lease_from_itself(stash, database_url):
    await stash.remember("Tessaly owns billing.")
    await backlog.want(stash.runtime, ["/"], asked=True)
    held = await claim(stash.runtime.database, ["/"])
    execute(database_url, RUN_OUT)
    assert await claim(stash.runtime.database, ["/"], [held.namespace_id]) is None
    assert (await claim(stash.runtime.database, ["/"])).stalls == 1
