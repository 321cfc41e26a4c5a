"""Makes each operation, written once, a plain method of Stash and a coroutine of AsyncStash."""

from collections.abc import Callable, Coroutine, Mapping
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from stash.capture.recalled import note_read
from stash.capture.storing import logger
from stash.client.transport import DEFAULT_TIMEOUT, Transport
from stash.client.writer import writer_for

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


async def in_thread(
    function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
) -> Result:
    from anyio import to_thread

    return await to_thread.run_sync(partial(function, *args, **kwargs), abandon_on_cancel=True)


class Client:
    def __init__(
        self, url: str | None = None, api_key: str | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        """The defaults are `STASH_URL`, or else the local server, and `STASH_API_KEY`."""
        self.transport = Transport(url, api_key, timeout)

    def _call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        given = {key: value for key, value in arguments.items() if value is not None}
        given.pop("self", None)
        if name == "erase_user":
            # Turns that a wrapped client has yet to store would bring the user back.
            writer_for(self.transport).flush()
        reply = self.transport.call(name, given)
        note_read(reply.result)
        for notice in reply.notices:
            logger.warning("Stash %s: %s", name, notice)
        return reply.result


class Blocking(Client):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self.transport.close()


class Awaited(Client):
    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self.close()

    async def close(self) -> None:
        self.transport.close()


class Operation(Generic[Parameters, Result]):
    """Decorates a blocking method. An `Awaited` client runs it in a thread."""

    def __init__(self, method: Callable[Concatenate[Any, Parameters], Result]) -> None:
        async def awaited(*args: Any, **kwargs: Any) -> Result:
            return await in_thread(method, *args, **kwargs)

        self._blocking = method
        self._awaited = update_wrapper(awaited, method)

    @overload
    def __get__(
        self, client: Awaited, owner: type
    ) -> Callable[Parameters, Coroutine[Any, Any, Result]]: ...

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[Parameters, Result]: ...

    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...

    def __get__(self, client: Client | None, owner: type) -> Any:
        method: Any = self._awaited if issubclass(owner, Awaited) else self._blocking
        return method if client is None else MethodType(method, client)
