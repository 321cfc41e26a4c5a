"""Imports a verified pack: its records are copied, and then its facts meet the local ones."""

from stash.domain.errors import ConflictError
from stash.domain.records import Kind
from stash.knowledge.assertions import adopt
from stash.knowledge.reconciling import FACTS_A_REPLAY, reconcile_after
from stash.store.changes import Change
from stash.transfer.ledger import Destination, Importing, importing
from stash.transfer.packs.copying import Copier
from stash.transfer.packs.format import Namespace
from stash.transfer.packs.matching import State, match
from stash.transfer.packs.verifying import Verified
from stash.transfer.progress import Progress


async def import_verified(to: Destination, pack: Verified, progress: Progress) -> Importing:
    async with importing(to, pack.sections) as under_way:
        async with under_way.in_bulk():
            copiers = await _copy(under_way, pack, progress)
        # Last, because from here on the namespaces' locks are held.
        for copier in copiers:
            await _settle(under_way, copier, progress)
            await _describe(under_way, copier.change, copier.matches.section.namespace)
        under_way.duplicates = pack.records - under_way.added.total()
    return under_way


async def _copy(under_way: Importing, pack: Verified, progress: Progress) -> list[Copier]:
    copiers, done = [], 0
    for path, change in under_way.changes.items():
        if section := pack.sections.get(path):
            copier = Copier(under_way, change, await match(change, section))
            under_way.forgotten += copier.matches.erased
            known = await copier.matches.ids(State.KNOWN)
            under_way.hold([*known, *await change.value("packs.recordings", ids=known)])
            async for records in copier.new_records():
                await copier.copy_records(records)
                done += len(records)
                progress("Storing", done, pack.records)
            async for lines in copier.matches.batches(with_sources=True):
                await copier.copy_sources(lines)
            copiers.append(copier)
    return copiers


async def _settle(under_way: Importing, copier: Copier, progress: Progress) -> None:
    change, matches, to = copier.change, copier.matches, under_way.to
    if State.NEW not in matches.states:
        return
    await change.lock()
    if await change.value("packs.any_lost", ids=await matches.ids(State.KNOWN)):
        raise ConflictError(
            "A record of this pack was forgotten here during the import. Nothing was imported: "
            "import it again."
        )
    facts = await matches.ids(State.NEW, Kind.FACT)
    keys = {row["id"]: row["key"] for row in await change.rows("packs.keys", ids=facts)}
    for start in range(0, len(facts), FACTS_A_REPLAY):
        some = facts[start : start + FACTS_A_REPLAY]
        now = await adopt(change, to.runtime, some, trusted=to.trusted)
        merged = [{"id": now[i], "key": keys[i], "brought": False} for i in now if now[i] != i]
        await under_way.enter(change, merged)
        progress("Comparing with local facts", start + len(some), len(facts))
    await reconcile_after(change, to.runtime, sorted(copier.reinforcing))
    added = await change.rows("packs.added", import_id=under_way.id)
    under_way.added.update({row["kind"]: row["records"] for row in added})
    under_way.conflicts += await change.value("packs.conflicts", ids=facts)


async def _describe(under_way: Importing, change: Change, namespace: Namespace) -> None:
    """A namespace that was here keeps its name, and a context that is here stays."""
    if change.namespace_id in under_way.new_namespaces:
        described = namespace.model_dump(include={"name", "description"})
        await change.run("namespaces.describe", **described)
    if namespace.context:
        await change.run("packs.copy_context", **namespace.context.model_dump())
