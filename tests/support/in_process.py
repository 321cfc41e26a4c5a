"""Stash's operations in the test's own process, on a real database and the real embedder."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

import pytest
from pydantic_core import to_jsonable_python

from stash.cli.worker_process import OnDemandWorker
from stash.dispatch.invoke import invoke
from stash.domain.access import OWNER, Caller, Scope
from stash.runtime import Runtime, open_runtime
from stash.settings import Settings


@dataclass
class InProcess:
    runtime: Runtime
    caller: Caller = OWNER

    async def reply(self, operation, /, **arguments):
        return await invoke(self.runtime, self.caller, operation, arguments)

    async def call(self, operation, /, **arguments):
        """The result as a client would decode it."""
        return to_jsonable_python((await self.reply(operation, **arguments)).result)

    async def remember(self, content, **arguments):
        return (await self.call("remember", content=content, **arguments))["id"]

    def as_tenant(self, root, scope=Scope.ADMIN):
        return replace(self, caller=Caller(root.strip("/"), root, scope))


@asynccontextmanager
async def open_stash(database_url, **settings):
    chosen = Settings(postgres_dsn=database_url, **settings)
    async with open_runtime(chosen, OnDemandWorker(chosen).start) as runtime:
        yield InProcess(runtime)


@pytest.fixture
async def stash(database_url):
    async with open_stash(database_url) as opened:
        yield opened
