"""The one definition of each operation, from which MCP, REST, the CLI and the client derive."""

import inspect
import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_type_hints

from stash.dispatch.arguments import Arguments
from stash.domain.access import Scope

if TYPE_CHECKING:
    from stash.dispatch.call import Call

Handler = TypeVar("Handler", bound=Callable[["Call", Any], Awaitable[Any]])

# `core` and `agents` are MCP tools; `people` is for REST, the CLI and the console alone.
Audience = Literal["core", "agents", "people"]


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    scope: Scope
    audience: Audience
    destructive: bool
    # Its text is hashed, so it is neither cleaned, masked nor cut; the handler sees to that.
    verbatim: bool
    arguments: type[Arguments]
    result: Any
    handler: Callable[["Call", Any], Awaitable[Any]]

    @property
    def takes_user(self) -> bool:
        """Whether `user` can redirect it from an application's namespace to one user's."""
        fields = self.arguments.model_fields
        named = fields.get("namespace") or fields.get("namespaces")
        return named is not None and named.default is not None and "user" not in fields


_registered: dict[str, Operation] = {}


def operation(
    scope: Scope,
    *,
    audience: Audience = "agents",
    destructive: bool = False,
    verbatim: bool = False,
) -> Callable[[Handler], Handler]:
    """Register `async def name(call, arguments)`. Its docstring is what callers read."""

    def register(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        _registered[handler.__name__] = Operation(
            name=handler.__name__,
            description=" ".join((inspect.getdoc(handler) or "").split()),
            scope=scope,
            audience=audience,
            destructive=destructive,
            verbatim=verbatim,
            arguments=hints["arguments"],
            result=hints["return"],
            handler=handler,
        )
        return handler

    return register


@cache
def operations() -> dict[str, Operation]:
    package = import_module("stash.operations")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return dict(sorted(_registered.items()))
