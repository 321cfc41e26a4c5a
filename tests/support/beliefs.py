"""Shorthand for tests of what Stash believes."""

from tests.support.consolidation import drain


async def learn(stash, *dated, **arguments):
    """Remember each text, or each (date, text), then consolidate. Returns the episodes' ids."""
    items = [
        {"content": item} if isinstance(item, str) else {"occurred_at": item[0], "content": item[1]}
        for item in dated
    ]
    ids = (await stash.call("remember_many", items=items, **arguments))["ids"]
    summary = await drain(stash)
    assert summary["errors"] == []
    return ids


async def history(stash, **arguments):
    """Every fact, oldest first."""
    return (await stash.call("query_facts", include_history=True, **arguments))[::-1]


async def fact_with(stash, word):
    [fact] = [fact for fact in await history(stash) if word in fact["content"]]
    return fact


async def statuses(stash, *words):
    return [(await fact_with(stash, word))["status"] for word in words]


async def execute(stash, sql, *values):
    async with stash.runtime.database.transaction() as connection:
        return await connection.raw.fetch(sql, *values)


async def let_time_pass(stash, elapsed):
    """Move the times at which things were stored into the past, then consolidate."""
    await execute(stash, "UPDATE stash.records SET created_at = created_at - $1::interval", elapsed)
    await execute(
        stash,
        "UPDATE stash.strengths SET reinforced_at = reinforced_at - $1::interval,"
        " decayed_at = decayed_at - $1::interval",
        elapsed,
    )
    return await drain(stash)
