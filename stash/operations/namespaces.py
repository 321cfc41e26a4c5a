"""The namespace tree."""

from typing_extensions import TypedDict

from stash.dispatch.arguments import Arguments, Label, Note, Page, Path
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import paths
from stash.domain.access import Scope
from stash.store import namespaces
from stash.store.namespaces import Namespace

_SELF = {
    "/self": "What the agent knows about itself",
    "/self/capabilities": "What the agent does well",
    "/self/limits": "What the agent cannot do, or gets wrong",
    "/self/preferences": "How the agent works best",
}


class CreateNamespace(Arguments):
    slug: Path
    """A path such as /projects/larkspur."""
    name: Label | None = None
    """A name for people."""
    description: Note | None = None
    """What belongs here."""


class EraseUser(Arguments):
    user: str
    """The user's id, exactly as the application gives it."""
    namespace: Path = paths.ROOT
    """The application's namespace. The user is erased there and in the namespaces below it."""


class ErasedUser(TypedDict):
    ok: bool
    erased: int


class Initialised(TypedDict):
    ok: bool
    namespaces_created: list[str]


class CreatedNamespace(TypedDict):
    id: int
    slug: str


async def _describe(call: Call, slug: str, name: str | None, description: str | None) -> int:
    namespace_id = await call.namespace_id(slug)
    async with call.changing(namespace_id, lock=False) as change:
        await change.run("namespaces.describe", name=name, description=description)
        await change.note([namespace_id], "described")
    return namespace_id


@operation(Scope.WRITE)
async def init(call: Call, arguments: Arguments) -> Initialised:
    """Create /self and its three children, where an agent keeps what it learns about itself.

    Safe to repeat.
    """
    async with call.runtime.database.connect() as connection:
        added = await namespaces.add_missing(connection, [call.absolute(slug) for slug in _SELF])
    created = [slug for slug in _SELF if call.absolute(slug) in added]
    for slug in created:
        await _describe(call, slug, slug.rpartition("/")[2].title(), _SELF[slug])
    return {"ok": True, "namespaces_created": created}


@operation(Scope.WRITE)
async def create_namespace(call: Call, arguments: CreateNamespace) -> CreatedNamespace:
    """Create a namespace and its ancestors, or describe one. Any write creates its own anyway."""
    namespace_id = await _describe(call, arguments.slug, arguments.name, arguments.description)
    return {"id": namespace_id, "slug": call.absolute(arguments.slug)}


@operation(Scope.READ)
async def list_namespaces(call: Call, arguments: Page) -> list[Namespace]:
    """List namespaces and their descendants, by slug."""
    return await call.page("namespaces.page", arguments)


# The id is hashed, so it must arrive as it was given.
@operation(Scope.ADMIN, audience="people", destructive=True, verbatim=True)
async def erase_user(call: Call, arguments: EraseUser) -> ErasedUser:
    """Erase all that was stored for one user of an application, now and for good.

    Returns the number of records erased, which is 0 for a user who has none.
    """
    async with call.runtime.database.connect() as connection:
        homes = await connection.rows(
            "namespaces.of_user",
            paths=[call.absolute(arguments.namespace)],
            ending=paths.for_user(paths.ROOT, arguments.user),
        )
    erased = 0
    for home in homes:
        path = call.relative(home["slug"])
        heir_id = await call.namespace_id(path.rpartition("/")[0] or paths.ROOT)
        doomed = await call.covered([path])
        async with call.changing(heir_id) as change:
            erased += await namespaces.erase(change, doomed)
    return {"ok": True, "erased": erased}
