"""The two clients."""

from typing import Any

from stash.client.base import Awaited, Blocking, Operation
from stash.client.operations import Operations


class _Calls(Operations):
    @Operation
    def call(self, operation: str, /, **arguments: Any) -> Any:
        """Any operation by name, such as one that a newer server has."""
        return self._call(operation, arguments)


class Stash(_Calls, Blocking):
    """A Stash server, with a method for each operation. Threads may share one."""


class AsyncStash(_Calls, Awaited):
    """The methods of `Stash`, as coroutines."""
