"""Walks the registry, so that no operation can be added without its key's bounds."""

import re

import pytest

from benchmarks.sample_calls import Samples
from stash.dispatch.registry import operations
from stash.domain.access import Scope
from stash.domain.errors import ForbiddenError, StashError
from tests.support.consolidation import drain, remember_all
from tests.support.postgres import execute

READS = [name for name, operation in operations().items() if operation.scope is Scope.READ]
UNUSED_ID = 2**40


def ids_taken(name):
    fields = operations()[name].arguments.model_fields
    return [field for field in fields if re.search(r"(^|_)ids?$", field)]


def rows_under(database_url, root):
    """Every row that belongs to a tenant."""
    tables = execute(
        database_url,
        "SELECT table_name FROM information_schema.columns "
        "JOIN information_schema.tables USING (table_schema, table_name) "
        "WHERE table_schema = 'stash' AND column_name = 'namespace_id' AND table_type <> 'VIEW'",
    )
    queries = [
        f"SELECT t::text FROM stash.{table} t JOIN stash.covered(%(root)s) c ON c = namespace_id"
        for (table,) in tables
    ]
    queries.append("SELECT t::text FROM stash.keys t WHERE namespace = ANY (%(root)s)")
    return sorted(execute(database_url, " UNION ALL ".join(queries), {"root": [root]}))


async def outcome(tenant, name, arguments):
    try:
        return await tenant.call(name, **arguments)
    except StashError as error:
        return error.status, re.sub(r"\d+", "N", str(error))


async def furnish(tenant, owner):
    await remember_all(
        tenant,
        [
            f"{owner} owns Atlas.",
            f"The Atlas service listens on port {len(owner)}000.",
            f"The Atlas service listens on port {len(owner)}001.",
            f"Atlas crashed because {owner} filled the disk.",
        ],
        session=owner,
        occurred_at="2024-01-01",
    )
    await tenant.call("set_context", namespace="/", focus=owner)
    await tenant.call("create_goal", content=f"{owner} ships Atlas")


@pytest.fixture
async def tenants(stash):
    ash, birch = stash.as_tenant("/ash"), stash.as_tenant("/ash_")
    await furnish(ash, "Tessaly")
    await drain(stash)
    return ash, birch


async def test_no_operation_tells_a_foreign_id_from_an_unused_one(tenants, database_url):
    _, birch = tenants
    await furnish(birch, "Corwyn")
    for name in sorted(set(operations()) - {"consolidate"}):
        foreign, own = [await Samples(tenant.call).arguments(name) for tenant in tenants]
        before = rows_under(database_url, "/ash")
        for field in ids_taken(name) + (["name"] if name == "revoke_key" else []):
            tried = await outcome(birch, name, own | {field: foreign[field]})
            assert tried == await outcome(birch, name, own | {field: UNUSED_ID}), name
        result = await birch.call(name, **own)
        assert not re.search("Tessaly|/ash", str(result)), name
        assert rows_under(database_url, "/ash") == before, name
    assert before


async def test_another_tenants_memories_change_no_result_count_or_score(stash, tenants):
    ash, birch = tenants
    calls = {name: await Samples(ash.call).arguments(name) for name in READS}
    await drain(stash)

    async def everything():
        results = {name: await ash.call(name, **arguments) for name, arguments in calls.items()}
        # A pack states when it was made.
        return results | {"export_pack": results["export_pack"]["pack"].splitlines()[1:-1]}

    before = await everything()
    await furnish(birch, "Corwyn")
    for name in sorted(set(operations()) - {"consolidate"}):
        await birch.call(name, **await Samples(birch.call).arguments(name))
    await drain(stash, "/ash_")
    assert await everything() == before


async def test_reads_change_nothing_and_each_change_needs_its_scope_and_is_audited(
    tenants, database_url
):
    ash, _ = tenants
    for name, operation in operations().items():
        arguments = await Samples(ash.call).arguments(name)
        before = rows_under(database_url, "/ash")
        for scope in Scope:
            if not scope.covers(operation.scope):
                with pytest.raises(ForbiddenError, match=operation.scope):
                    await ash.as_tenant("/ash", scope).call(name, **arguments)
        if name == "consolidate":
            continue  # Its changes are the worker's, and are logged as such.
        await ash.as_tenant("/ash", operation.scope).call(name, **arguments)
        changed = rows_under(database_url, "/ash") != before
        if operation.scope is Scope.READ:
            assert not changed, name
        elif changed:
            [latest] = await ash.call("audit", limit=1)
            assert (latest["actor"], latest["operation"]) == ("ash", name)
    history = execute(database_url, "SELECT h::text FROM stash.history h")
    assert not re.search("atlas|tessaly", str(history), re.IGNORECASE)


async def test_a_prompt_never_mixes_tenants(reasoned, model):
    for root, owner in (("/ash", "Tessaly"), ("/birch", "Corwyn"), ("/ash", "Tessaly")):
        await furnish(reasoned.as_tenant(root), owner)
    await drain(reasoned)
    named = [{name for name in ("Tessaly", "Corwyn") if name in str(r)} for r in model.requests]
    assert {"Tessaly"} in named
    assert {"Corwyn"} in named
    assert {"Tessaly", "Corwyn"} not in named
