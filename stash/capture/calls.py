"""Memory for one call to a model, as `wrap` and the proxy both give it."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from stash.capture.anthropic import Message
from stash.capture.conversations import Conversations, Recording
from stash.capture.exchange import ChatCompletion, Exchange, Response
from stash.capture.relevant import DEFAULT_TOKENS, Blocks, Relevant
from stash.capture.storing import logger
from stash.domain import limits, paths
from stash.domain.errors import StashError

APIS: dict[str, type[Exchange]] = {
    "chat/completions": ChatCompletion,
    "responses": Response,
    "messages": Message,
}

_conversations = Conversations()


@dataclass(frozen=True, slots=True)
class Memory:
    """Which memories an application's calls read, and where their turns go."""

    # Equal for two callers whose paths name the same namespaces.
    server: Hashable
    namespace: str
    user: str | int | None
    also_read: Sequence[str]
    source: str
    session: str | None
    max_tokens: int = DEFAULT_TOKENS

    def __post_init__(self) -> None:
        limits.check_size("source", self.source, limits.LABEL_BYTES)
        limits.check_size("session", self.session or "", limits.LABEL_BYTES)
        paths.normalise(self.home(None))
        for path in self.also_read:
            paths.normalise_for_reading(path)

    def home(self, exchange: Exchange | None) -> str:
        """The namespace for the turns. It keeps its letter case, for the server to check."""
        user = exchange.user if exchange and self.user is None else self.user
        return self.namespace if user is None else paths.for_user(self.namespace, user)

    def prompt(
        self, exchange: Exchange, ask: Callable[[str, dict[str, Any]], Any], *fatal: type[Exception]
    ) -> dict[str, Any]:
        """The request's body with memories.

        `ask` runs an operation and returns its result. Of its errors, only the `fatal` are raised.
        """
        if self.max_tokens <= 0:
            return exchange.body
        home = self.home(exchange)
        own = [] if home == self.namespace else [home]
        namespaces = (*own, paths.alone(self.namespace), *self.also_read)

        def recall(shown: Sequence[str]) -> Blocks:
            relevant = Relevant(namespaces, exchange.turns, self.max_tokens, shown=shown)
            with never_failing("The model is called without memories", *fatal):
                if arguments := relevant.arguments():
                    return relevant.blocks(ask(relevant.OPERATION, arguments))
            return Blocks()

        return exchange.with_memory(recall, (self.server, namespaces))

    def recording(self, exchange: Exchange) -> Recording:
        place = (self.server, self.home(exchange))
        return Recording(_conversations, place, exchange, self.source, self.session)


def exchange_for(path: str, body: Any) -> Exchange | None:
    """None for a request that is not a turn of a conversation."""
    kind = APIS.get(path.partition("?")[0].removeprefix("/v1").removeprefix("/"))
    return kind(body) if kind and isinstance(body, Mapping) else None


@contextmanager
def never_failing(consequence: str, *fatal: type[Exception]) -> Iterator[None]:
    """Whatever goes wrong with memory, the application gets its model's answer."""
    try:
        yield
    except fatal:
        raise
    except Exception as error:
        logger.warning("%s. %s", consequence, error, exc_info=not isinstance(error, StashError))
