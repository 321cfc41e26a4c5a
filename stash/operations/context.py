"""The working context: what an agent is doing now."""

from datetime import datetime
from typing import NotRequired

from typing_extensions import TypedDict

from stash.dispatch.arguments import Arguments, Duration, Note, Path
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.operations.results import Done
from stash.store import namespaces


class OfNamespace(Arguments):
    namespace: Path
    """The namespace whose context it is."""


class Focus(Arguments):
    focus: Note
    """What you are working on, and the next step."""


class SetContext(OfNamespace, Focus):
    ttl: Duration | None = None
    """How long it lasts, such as 30m or 8h. Default: one hour."""


class Context(TypedDict):
    focus: str
    namespace: NotRequired[str]
    namespace_id: NotRequired[int]
    expires_at: NotRequired[datetime]
    updated_at: NotRequired[datetime]


@operation(Scope.WRITE, audience="core")
async def set_context(call: Call, arguments: SetContext) -> Done:
    """Note what you are working on, so that a later session can pick it up. It expires."""
    ttl = arguments.ttl or call.runtime.settings.context_ttl
    namespace_id = await call.namespace_id(arguments.namespace)
    async with call.changing(namespace_id, lock=False) as change:
        await change.run("contexts.set", focus=arguments.focus, ttl=ttl)
        await change.note([namespace_id], "context set")
    return {"ok": True}


@operation(Scope.READ)
async def get_context(call: Call, arguments: OfNamespace) -> Context:
    """Read a namespace's working context. The focus is empty if there is none or it has expired."""
    async with call.runtime.database.connect() as connection:
        context = await connection.row("contexts.get", slug=call.absolute(arguments.namespace))
    return context or Context(focus="")


@operation(Scope.WRITE, destructive=True)
async def clear_context(call: Call, arguments: OfNamespace) -> Done:
    """Drop a namespace's working context when the task is over."""
    async with call.runtime.database.connect() as connection:
        namespace_id = await namespaces.find(connection, call.absolute(arguments.namespace))
    if namespace_id:
        async with call.changing(namespace_id, lock=False) as change:
            await change.run("contexts.clear")
            await change.note([namespace_id], "context cleared")
    return {"ok": True}
