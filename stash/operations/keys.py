"""API keys. An admin manages the keys at and below its own namespace."""

from typing import Annotated

from stash.dispatch.arguments import AnyCase, Arguments, Label, Path
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import paths
from stash.domain.access import Scope
from stash.domain.errors import InvalidInputError, NotFoundError
from stash.store import keys
from stash.store.keys import Key


class CreateKey(Arguments):
    name: Label
    """Who or what holds it, as the audit log will show."""
    namespace: Path = paths.ROOT
    """The namespace that the key sees as /."""
    scope: Annotated[Scope, AnyCase] = Scope.WRITE
    """read, write or admin."""


class RevokeKey(Arguments):
    name: Label
    """The key's name or id."""


class CreatedKey(Key):
    key: str


async def _visible(call: Call) -> list[Key]:
    async with call.runtime.database.connect() as connection:
        return [key for key in await connection.rows("keys.all") if call.sees(key["namespace"])]


@operation(Scope.ADMIN, audience="people")
async def create_key(call: Call, arguments: CreateKey) -> CreatedKey:
    """Create a key, which is shown only now. From the first one on, every caller needs a key."""
    token = keys.new_token()
    async with call.changing(await call.namespace_id(arguments.namespace), lock=False) as change:
        key: Key = await change.connection.row(
            "keys.add",
            name=arguments.name,
            namespace=call.absolute(arguments.namespace),
            scope=arguments.scope,
            digest=keys.digest(token),
        )
        await change.note([key["id"]], "key created")
    return {**key, "key": token}


@operation(Scope.ADMIN, audience="people")
async def list_keys(call: Call, arguments: Arguments) -> list[Key]:
    """List keys, revoked ones included."""
    return await _visible(call)


@operation(Scope.ADMIN, audience="people", destructive=True)
async def revoke_key(call: Call, arguments: RevokeKey) -> Key:
    """Revoke a key. It stops working at once, on open streams too."""
    visible = await _visible(call)
    named = [key for key in visible if str(key["id"]) == arguments.name] or [
        key for key in visible if key["name"] == arguments.name
    ]
    if not named:
        raise NotFoundError("name: no key has this name or id. `stash keys list` shows them.")
    working = [key for key in named if not key["revoked_at"]]
    if len(working) > 1:
        ids = ", ".join(str(key["id"]) for key in working)
        raise InvalidInputError(f"name: keys {ids} share this name. Give the id instead.")
    key = (working or named)[-1]
    namespace_id = await call.namespace_id(call.relative(key["namespace"]))
    async with call.changing(namespace_id, lock=False) as change:
        revoked: Key = await change.connection.row("keys.revoke", id=key["id"])
        await change.note([key["id"]], "key revoked")
    return revoked
