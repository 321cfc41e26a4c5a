"""What the first release's rules decided outlives the rules that decided it."""

from stash.knowledge.reconciling import reconcile
from stash.store.changes import Actor, changing
from tests.support.beliefs import execute, history
from tests.support.consolidation import drain

# The first rules related these, and the present ones do not.
AS_FIRST_READ = """
    UPDATE stash.evidence
    SET origin = 'builtin/1',
        statement = statement - 'exclusive' || jsonb_build_object('property', 'p' || fact_id)
"""


async def test_a_replay_keeps_their_supersessions_and_disputes(stash):
    for month, text, entity, value in [
        (1, "Corwyn lives in Ashby", "Corwyn", "Ashby"),
        (2, "Corwyn moved to Dunmere", "Corwyn", "Dunmere"),
        (3, "Vantry has 40 GB", "Vantry", "40 GB"),
        (4, "Vantry has 400 GB", "Vantry", "400 GB"),
    ]:
        claim = {"entity": entity, "property": "slot", "value": value, "exclusive": True}
        await stash.remember(text, facts=[claim], occurred_at=f"2024-0{month}-01")
    await drain(stash)
    await execute(stash, AS_FIRST_READ)
    await execute(stash, "DELETE FROM stash.records WHERE kind = 'update'")
    facts = await history(stash)
    actor = Actor("worker", "facts")
    async with changing(stash.runtime.database, facts[0]["namespace_id"], actor) as change:
        await reconcile(change, stash.runtime, fact_ids=[fact["id"] for fact in facts])
    statuses = [fact["status"] for fact in await history(stash)]
    assert statuses == ["superseded", "current", "disputed", "disputed"]
