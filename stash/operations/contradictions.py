"""Facts that clash, and what the user says about them."""

from stash.dispatch.arguments import ById, Note, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.errors import ConflictError, NotFoundError
from stash.domain.records import Kind
from stash.knowledge import rulings
from stash.store import contradictions
from stash.store.contradictions import Contradiction, Resolution


class ListContradictions(Page):
    include_resolved: bool = False
    """Include those that a later change or a person has resolved."""


class ResolveContradiction(ById):
    resolution: Note = "resolved"
    """new_value_correct, old_value_correct, both_correct or neither_correct.
    Any other text is kept as a note, and keeps both facts."""


@operation(Scope.READ)
async def list_contradictions(call: Call, arguments: ListContradictions) -> list[Contradiction]:
    """List open contradictions, newest first. Put each one's question to the user, and pass the
    answer to resolve_contradiction."""
    namespace_ids = await call.covered(arguments.namespaces)
    async with call.runtime.database.connect() as connection:
        return await contradictions.page(
            connection,
            namespace_ids,
            limit=arguments.limit,
            offset=arguments.offset,
            include_resolved=arguments.include_resolved,
        )


@operation(Scope.WRITE)
async def resolve_contradiction(call: Call, arguments: ResolveContradiction) -> Contradiction:
    """Say which of two contradicting facts is right. A wrong one is superseded and stays in the
    history. This also overturns a change that Stash resolved by itself."""
    record = await call.find(arguments.id, Kind.CONTRADICTION)
    spelt = "_".join(arguments.resolution.lower().replace("-", " ").split())
    resolution = spelt if spelt in list(Resolution) else arguments.resolution
    async with call.changing(record.namespace_id) as change:
        found = await contradictions.load(change.connection, change.namespace_id, [record.id])
        if not found:
            raise NotFoundError(f"id: contradiction {record.id} has just gone. List them again.")
        decided = found[0]["resolution"] if found[0]["resolved_at"] else None
        if decided == resolution:
            return found[0]
        if decided in list(Resolution):
            raise ConflictError(
                f"id: contradiction {record.id} is already resolved as {decided}. "
                "Use correct or link_facts to change the facts."
            )
        pairs = await contradictions.of_facts(change, [found[0]["old_fact_id"]])
        await rulings.resolve(
            change, call.runtime, [p for p in pairs if p.id == record.id], resolution
        )
        [resolved] = await contradictions.load(change.connection, change.namespace_id, [record.id])
        return resolved
