"""Runs an operation for a command: through a server if there is one, or else in this process."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from stash.client.local_server import running_server
from stash.client.transport import Reply, Transport, UnreachableError
from stash.domain.errors import UnauthenticatedError
from stash.home import load_environment

Result = TypeVar("Result")


def remote_or_local(remote: Callable[[Transport], Result], local: Callable[[], Result]) -> Result:
    """STASH_URL is binding. A local server is only a short cut to the same database."""
    load_environment()
    if url := os.environ.get("STASH_URL"):
        return remote(Transport(url))
    if url := running_server():
        with suppress(UnreachableError, UnauthenticatedError):
            return remote(Transport(url))
    return local()


def call(name: str, arguments: dict[str, Any], timeout: float | None = None) -> Reply:
    return remote_or_local(
        lambda transport: transport.call(name, arguments, timeout),
        lambda: _call_here(name, arguments),
    )


def _call_here(name: str, arguments: dict[str, Any]) -> Reply:
    from pydantic_core import to_jsonable_python

    from stash.cli.process import run
    from stash.dispatch.invoke import invoke, local_caller
    from stash.runtime import Runtime

    async def invoke_here(runtime: Runtime) -> Reply:
        result, notices = await invoke(runtime, await local_caller(runtime), name, arguments)
        return Reply(to_jsonable_python(result), notices)

    return run(invoke_here)
