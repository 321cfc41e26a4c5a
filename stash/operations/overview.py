"""Views across a memory, for people: how large each part is, how it is kept up, what it is for."""

from collections import Counter
from datetime import datetime

from pydantic import Field
from typing_extensions import TypedDict

from stash.dispatch.arguments import Arguments, Ids, InNamespaces, Page, Path
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import paths
from stash.domain.access import Scope
from stash.store.goals import Goal

_GRANDCHILDREN = 6
_PREVIEW_CHARACTERS = 300


class NamespaceTree(Arguments):
    namespace: Path = paths.ROOT
    """The top of the tree."""
    limit: int = Field(25, ge=1, le=1000)
    """How many of its children to return."""
    offset: int = Field(0, ge=0, lt=2**31)
    """How many of them to skip."""


class ListPreviews(InNamespaces):
    ids: Ids
    """Comma-separated ids of records of any kind. Those that are not there are left out."""


class Preview(TypedDict):
    id: int
    type: str
    content: str
    # As elsewhere, or ruled_out for a fact that a person found to be wrong.
    status: str
    # The `text` and `status` of up to three statements of an episode that may no longer hold.
    outdated: list[dict[str, str]]
    # The latest episode that says it: the speaker, role or source, the time and the words.
    episode_id: int | None
    said_by: str | None
    said_at: datetime
    quote: str | None
    # How many causal links lead to it, and from it.
    causes: int
    effects: int


class Branch(TypedDict):
    slug: str
    description: str
    depth: int
    # How many of its children come after those listed.
    unlisted: int
    episodes: int
    facts: int


class LastRun(TypedDict):
    namespace: str
    at: datetime
    errors: list[str]


class GoalInTree(Goal):
    depth: int


@operation(Scope.READ, audience="people")
async def namespace_tree(call: Call, arguments: NamespaceTree) -> list[Branch]:
    """A namespace, its children and the first few of theirs, in tree order.

    Each counts the episodes and facts at and below it, superseded ones included.
    """
    namespace_ids = await call.covered([arguments.namespace])
    async with call.runtime.database.connect() as connection:
        rows = await connection.rows("overview.sizes", namespace_ids=namespace_ids)
    top = call.absolute(arguments.namespace)
    above = len(paths.lineage(top)) - 1
    descriptions = {row["slug"]: row["description"] for row in rows}
    children: dict[str, list[str]] = {slug: [] for slug in descriptions}
    episodes, facts = Counter[str](), Counter[str]()
    for row in rows:
        lineage = paths.lineage(row["slug"])[above:]
        if len(lineage) > 1:
            children[lineage[-2]].append(row["slug"])
        for slug in lineage[:3]:
            episodes[slug] += row["episodes"]
            facts[slug] += row["facts"]
    if top not in children:
        return []
    shown = [(top, 0)]
    for child in children[top][arguments.offset :][: arguments.limit]:
        shown += [(child, 1), *((slug, 2) for slug in children[child][:_GRANDCHILDREN])]
    listed = (arguments.offset + arguments.limit, _GRANDCHILDREN, 0)
    return [
        Branch(
            slug=slug,
            description=descriptions[slug],
            depth=depth,
            unlisted=max(len(children[slug]) - listed[depth], 0),
            episodes=episodes[slug],
            facts=facts[slug],
        )
        for slug, depth in shown
    ]


@operation(Scope.READ, audience="people")
async def list_runs(call: Call, arguments: Page) -> list[LastRun]:
    """When each namespace was last consolidated: those with an error first, then the newest."""
    return await call.page("overview.runs", arguments)


@operation(Scope.READ, audience="people")
async def goal_tree(call: Call, arguments: Page) -> list[GoalInTree]:
    """Every goal, each followed by its steps. Active ones come first, then by priority."""
    return await call.page("overview.goal_tree", arguments)


@operation(Scope.READ, audience="people")
async def list_previews(call: Call, arguments: ListPreviews) -> list[Preview]:
    """Show several records in brief, each with who said it. explain shows one in full."""
    return await call.page("overview.previews", arguments, characters=_PREVIEW_CHARACTERS)
