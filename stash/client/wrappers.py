"""Memory for an OpenAI or Anthropic client.

Every method of those clients, stream helpers and tool runners included, ends in `request`, and
every streamed reply is read through its HTTP response. Those are the two places that are wrapped.
"""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from stash.capture.calls import Memory, exchange_for, never_failing
from stash.capture.exchange import Exchange
from stash.capture.relevant import DEFAULT_TOKENS
from stash.capture.turns import Turn, as_mapping
from stash.client.base import Client, in_thread
from stash.client.transport import Transport
from stash.client.writer import Writer, writer_for
from stash.domain import paths
from stash.domain.errors import InvalidInputError

ModelClient = TypeVar("ModelClient")


def wrap(
    client: ModelClient,
    *,
    namespace: str = paths.ROOT,
    user: str | int | None = None,
    also_read: Sequence[str] = (),
    source: str = "wrapper",
    session: str | None = None,
    max_tokens: int = DEFAULT_TOKENS,
    timeout: float = 2.0,
    stash: Client | None = None,
) -> ModelClient:
    """A copy of the client that recalls before each call and remembers after it.

    Each `user`, given here or in a request, has a memory of their own below `namespace`.
    `max_tokens` bounds the memories added to a call, and `timeout` the wait for them. The copy has
    a `flush()`, awaited on an async client, which waits until its turns are stored.
    """
    if not all(hasattr(client, name) for name in ("request", "with_options")):
        raise InvalidInputError("wrap takes an OpenAI or Anthropic client, sync or async.")
    transport = stash.transport if stash else Transport()
    also_read = [also_read] if isinstance(also_read, str) else also_read
    session = None if session is None else str(session)
    memory = Memory(transport.identity, namespace, user, also_read, source, session, max_tokens)
    wrapper = _Wrapper(memory, transport, writer_for(transport), timeout)
    wrapped: ModelClient = _copy_with_memory(client, wrapper)
    return wrapped


@dataclass(frozen=True, slots=True)
class _Wrapper:
    memory: Memory
    transport: Transport
    writer: Writer
    timeout: float

    def before(self, options: Any) -> tuple[Exchange | None, Any]:
        """The exchange, if the request is one, and the options to send."""
        exchange = None
        with never_failing("The model is called without memories"):
            if options.method.lower() == "post":
                exchange = exchange_for(options.url, options.json_data)
            if exchange:
                # A user's id may come in `extra_body`, which the SDK merges in later.
                exchange.body |= as_mapping(options.extra_json)
                options = options.model_copy(update={"json_data": exchange.body})
                options.json_data = self.memory.prompt(exchange, self._ask)
        return exchange, options

    def _ask(self, operation: str, arguments: dict[str, Any]) -> Any:
        return self.transport.call(operation, arguments, self.timeout).result

    def after(self, exchange: Exchange | None, result: Any) -> None:
        if exchange is not None:
            with never_failing("The turns are not stored"):
                self._record(exchange, result)

    def _record(self, exchange: Exchange, result: Any) -> None:
        home, recording = self.memory.home(exchange), self.memory.recording(exchange)

        def store_reply(turns: list[Turn]) -> None:
            if turns:
                self.writer.add(home, recording.of_reply(turns))

        def feed(chunk: bytes | None) -> None:
            with never_failing("The reply is not stored"):
                store_reply(exchange.feed(chunk))

        self.writer.add(home, recording.of_request())
        response = getattr(result, "http_response", None) or getattr(result, "response", None)
        if hasattr(response, "iter_bytes"):
            _watch(response, feed)
        else:
            store_reply(exchange.reply_turns(as_mapping(result)))


def _copy_with_memory(original: Any, wrapper: _Wrapper, **changes: Any) -> Any:
    client = type(original).with_options(original, **changes)
    send = client.request

    def request(cast_to: Any, options: Any, **how: Any) -> Any:
        exchange, options = wrapper.before(options)
        result = send(cast_to, options, **how)
        wrapper.after(exchange, result)
        return result

    async def async_request(cast_to: Any, options: Any, **how: Any) -> Any:
        exchange, options = await in_thread(wrapper.before, options)
        result = await send(cast_to, options, **how)
        wrapper.after(exchange, result)
        return result

    is_async = inspect.iscoroutinefunction(send)
    client.request = async_request if is_async else request
    client.flush = partial(in_thread, wrapper.writer.flush) if is_async else wrapper.writer.flush
    client.copy = client.with_options = partial(_copy_with_memory, client, wrapper)
    return client


def _watch(response: Any, feed: Callable[[bytes | None], None]) -> None:
    """Show `feed` the body as the application reads it, and then None."""
    if response.is_closed:
        feed(response.content)
        feed(None)
        return
    iterate, async_iterate = response.iter_bytes, response.aiter_bytes

    def iter_bytes(chunk_size: int | None = None) -> Iterator[bytes]:
        for chunk in iterate(chunk_size):
            feed(chunk)
            yield chunk
        feed(None)

    async def aiter_bytes(chunk_size: int | None = None) -> AsyncIterator[bytes]:
        async with aclosing(async_iterate(chunk_size)) as chunks:
            async for chunk in chunks:
                feed(chunk)
                yield chunk
        feed(None)

    response.iter_bytes, response.aiter_bytes = iter_bytes, aiter_bytes
