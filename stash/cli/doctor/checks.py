"""Each check uses the real thing, and says what to do if that fails."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Literal, NamedTuple

from stash.cli.doctor import models
from stash.cli.doctor.settings import misspelt_settings
from stash.database.connections import open_database
from stash.database.connector import Connector
from stash.database.queries import Connection
from stash.database.schema import needs_migration, revisions
from stash.database.setup import database_server, inspect_database
from stash.domain.errors import StashError
from stash.domain.limits import MB
from stash.domain.paths import ROOT
from stash.knowledge import backlog
from stash.providers.judge import Judge
from stash.recall.index import Index
from stash.runtime import Runtime
from stash.settings import Settings

LOW_DISK_BYTES = 1024 * MB


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def examine(settings: Settings) -> list[Finding]:
    findings = [
        Finding("settings", "warning", f"{wrong} is not a setting. Did you mean {right}?")
        for wrong, right in misspelt_settings().items()
    ]
    try:
        with database_server(settings) as dsn:
            outdated = inspect_database(dsn, needs_migration)
            findings += asyncio.run(_stored(settings, dsn, outdated))
    except StashError as error:
        findings.append(Finding("database", "failed", str(error)))
    for name, check in models.checks(settings).items():
        findings.append(asyncio.run(_model(name, check, settings)))
    return findings


async def _stored(settings: Settings, dsn: str, outdated: bool) -> list[Finding]:
    findings = [finding async for finding in _database(settings, dsn)]
    if outdated:
        detail = "It is missing or older than this version. The next start migrates it."
        return [*findings, Finding("schema", "warning", detail)]
    findings.append(Finding("schema", "ok", f"Revision {revisions()[-1]}."))
    async with open_database(dsn, 1) as database:
        runtime = Runtime(settings, database, Index(settings, database), Judge(settings.cache))
        return findings + [finding async for finding in _consolidation(runtime)]


async def _database(settings: Settings, dsn: str) -> AsyncIterator[Finding]:
    session = await Connector(dsn).open()
    try:
        server = await Connection(session.raw).row("schema.server")
        health = await Connection(session.raw).row("schema.health")
    finally:
        session.raw.terminate()
    place = session.server.label if settings.postgres_dsn else f"{settings.home} (Stash's own)"
    yield Finding(
        "database",
        "ok",
        f"PostgreSQL {health['version']} with pgvector "
        f"{server['pgvector'] or server['pgvector_available']} at {place}"
        f"{', through a pooler' if session.pooled else ''}; {health['size']}.",
    )
    if session.read_only:
        yield Finding("database", "failed", "It is read-only. Name the primary in the DSN.")
    for name in health["switched_off"]:
        harm = "Stash will slow down" if name == "autovacuum" else "a crash can lose memories"
        yield Finding("database", "warning", f"{name} is off, so {harm}. Turn it on.")
    for name, value in session.local_settings.items():
        advice = f"`ALTER ROLE CURRENT_USER SET {name} = {value}` would save round trips."
        yield Finding("database", "warning", advice)
    if not settings.postgres_dsn:
        free = shutil.disk_usage(settings.home.expanduser()).free
        yield Finding(
            "disk", "ok" if free > LOW_DISK_BYTES else "warning", f"{free // MB:,} MB free."
        )


async def _consolidation(runtime: Runtime) -> AsyncIterator[Finding]:
    async with runtime.database.connect() as connection:
        workers = await connection.value("progress.workers")
    namespaces = await backlog.read(runtime, [ROOT])
    pending = f"Episodes pending: {sum(each.pending for each in namespaces):,}."
    if workers:
        yield Finding("worker", "ok", f"{workers} running. {pending}")
    else:
        advice = "Start `stash serve` or `stash worker`, or run `stash consolidate` from cron."
        yield Finding("worker", "warning", f"None is running. {pending} {advice}")
    if parked := sum(each.parked for each in namespaces):
        yield Finding("worker", "warning", f"Records parked: {parked:,}. See `stash list-parked`.")
    for error in sorted({error for each in namespaces for error in each.errors}):
        yield Finding("worker", "warning", f"A namespace's last run failed: {error}")


async def _model(
    name: str, check: Callable[[Settings], Awaitable[str]], settings: Settings
) -> Finding:
    try:
        return Finding(name, "ok", await check(settings))
    except StashError as error:
        return Finding(name, "failed", str(error))
