"""Memory for an OpenAI or Anthropic client.

Every method of those clients, stream helpers and tool runners included, ends in `request`, and
every streamed reply is read through its HTTP response. Those are the two places that are wrapped.
"""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from stash.capture.conversations import Conversations, Recording
from stash.capture.exchange import Exchange, exchange_for
from stash.capture.relevant import DEFAULT_TOKENS, Relevant
from stash.capture.storing import logger
from stash.capture.turns import Turn, as_mapping
from stash.client.base import Client, in_thread
from stash.client.transport import Transport
from stash.client.writer import Writer, writer_for
from stash.domain import limits, paths
from stash.domain.errors import InvalidInputError, StashError

ModelClient = TypeVar("ModelClient")

_conversations = Conversations()


def wrap(
    client: ModelClient,
    *,
    namespace: str = paths.ROOT,
    source: str = "wrapper",
    session: str | None = None,
    max_tokens: int = DEFAULT_TOKENS,
    timeout: float = 2.0,
    stash: Client | None = None,
) -> ModelClient:
    """A copy of the client that recalls before each call and remembers after it.

    `max_tokens` bounds the memories added to a call, and `timeout` the wait for them. The copy has
    a `flush()`, awaited on an async client, which waits until its turns are stored.
    """
    if not all(hasattr(client, name) for name in ("request", "with_options")):
        raise InvalidInputError("wrap takes an OpenAI or Anthropic client, sync or async.")
    session = None if session is None else str(session)
    limits.check_size("source", source, limits.LABEL_BYTES)
    limits.check_size("session", session or "", limits.LABEL_BYTES)
    transport = stash.transport if stash else Transport()
    namespace = paths.normalise(namespace)
    memory = _Memory(
        transport, writer_for(transport), namespace, source, session, max_tokens, timeout
    )
    wrapped: ModelClient = _copy_with_memory(client, memory)
    return wrapped


@dataclass(frozen=True, slots=True)
class _Memory:
    transport: Transport
    writer: Writer
    namespace: str
    source: str
    session: str | None
    max_tokens: int
    timeout: float

    def before(self, options: Any) -> tuple[Exchange | None, Any]:
        """The exchange, if the request is one, and the options to send."""
        exchange = None
        with _never_failing("The model is called without memories"):
            if options.method.lower() == "post":
                exchange = exchange_for(options.url, options.json_data)
            if exchange:
                options = options.model_copy(update={"json_data": exchange.body})
                relevant = Relevant([self.namespace], exchange.turns, self.max_tokens)
                if block := relevant.fetch(self.transport.call, self.timeout):
                    options.json_data = exchange.with_memory(block)
        return exchange, options

    def after(self, exchange: Exchange | None, result: Any) -> None:
        if exchange is None:
            return
        place = (self.transport.identity, self.namespace)
        recording = Recording(_conversations, place, exchange, self.source, self.session)

        def store_reply(turns: list[Turn]) -> None:
            if turns:
                self.writer.add(self.namespace, recording.of_reply(turns))

        def feed(chunk: bytes | None) -> None:
            with _never_failing("The reply is not stored"):
                store_reply(exchange.feed(chunk))

        with _never_failing("The turns are not stored"):
            self.writer.add(self.namespace, recording.of_request())
            response = getattr(result, "http_response", None) or getattr(result, "response", None)
            if hasattr(response, "iter_bytes"):
                _watch(response, feed)
            else:
                store_reply(exchange.reply_turns(as_mapping(result)))


def _copy_with_memory(original: Any, memory: _Memory, **changes: Any) -> Any:
    client = type(original).with_options(original, **changes)
    send = client.request

    def request(cast_to: Any, options: Any, **how: Any) -> Any:
        exchange, options = memory.before(options)
        result = send(cast_to, options, **how)
        memory.after(exchange, result)
        return result

    async def async_request(cast_to: Any, options: Any, **how: Any) -> Any:
        exchange, options = await in_thread(memory.before, options)
        result = await send(cast_to, options, **how)
        memory.after(exchange, result)
        return result

    is_async = inspect.iscoroutinefunction(send)
    client.request = async_request if is_async else request
    client.flush = partial(in_thread, memory.writer.flush) if is_async else memory.writer.flush
    client.copy = client.with_options = partial(_copy_with_memory, client, memory)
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


@contextmanager
def _never_failing(consequence: str) -> Iterator[None]:
    """Whatever goes wrong with memory, the application gets its model's answer."""
    try:
        yield
    except Exception as error:
        logger.warning("%s. %s", consequence, error, exc_info=not isinstance(error, StashError))
