"""Writing and listing episodes."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from stash.dispatch.arguments import (
    Arguments,
    Confidence,
    Content,
    EpisodeFilters,
    Ids,
    InNamespace,
    JsonArray,
    Label,
    Labels,
    LocalTime,
    Metadata,
    Page,
    Path,
    Time,
)
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.episodes import Claim, NewEpisode
from stash.domain.errors import InvalidInputError
from stash.domain.gates import claims_held_back
from stash.domain.limits import BATCH_ITEMS
from stash.domain.records import Kind
from stash.knowledge import standing, updates
from stash.knowledge.episodes import Stored, remember_episodes
from stash.knowledge.related import RelatedNote, related_notes
from stash.store.changes import Change
from stash.store.episodes import Episode

_ABOUT_RELATED = (
    "If this makes a related note untrue, call link_facts with source_id {id}, that note as "
    "target_id and the relation supersedes. Otherwise do nothing."
)


class ClaimedFact(Arguments):
    entity: Label
    """Who or what it is about, by name."""
    property: Label
    """Such as lives_in or port."""
    value: Label
    """As the content words it."""
    exclusive: bool | None = None
    """True if the property has one value at a time, false if it may have many."""
    confidence: Confidence | None = None
    """How sure the content is, from 0 to 1."""


class Item(Arguments):
    content: Content
    """What to remember, in sentences that make sense on their own."""
    occurred_at: LocalTime | None = None
    """When it happened, in ISO 8601 with your UTC offset. Default: now."""
    speaker: Label | None = None
    """Who said it; "I" in the content means them."""
    role: Annotated[Label, AfterValidator(lambda role: role.strip().lower())] | None = None
    """For captured text: user, assistant or tool. The last two never change a fact."""
    session: Label | None = None
    """The conversation or run that it belongs to."""
    source: Label | None = None
    """The program or document that it came from."""
    tags: Labels | None = None
    """Comma-separated tags."""
    metadata: Metadata | None = None
    """A JSON object of your own, up to 4 KB, to get back and to filter on."""
    ref: Label | None = None
    """Your own id for it, unique in the namespace. Makes a retry safe."""
    expires_at: Time | None = None
    """When to forget it, in ISO 8601."""
    facts: Annotated[list[ClaimedFact], Field(max_length=100), JsonArray] | None = None
    """Facts that the content states. Each is checked against it."""
    pinned: bool = False
    """Include it in every briefing and profile."""

    def as_episode(self) -> NewEpisode:
        return NewEpisode(
            content=self.content,
            occurred_at=self.occurred_at,
            speaker=self.speaker,
            role=self.role,
            session=self.session,
            source=self.source,
            tags=self.tags or (),
            metadata=self.metadata,
            ref=self.ref,
            expires_at=self.expires_at,
            claims=[Claim(**fact.model_dump()) for fact in self.facts or ()],
        )


class Remember(InNamespace, Item):
    replaces: Ids | None = None
    """Comma-separated ids of the facts or episodes that this outdates."""


class BatchItem(Item):
    namespace: Path | None = None
    """Default: the namespace of the call."""


class RememberMany(InNamespace):
    items: Annotated[list[BatchItem], Field(max_length=BATCH_ITEMS), JsonArray]
    """Up to 1,000 episodes, each with the fields of remember."""


class ListEpisodes(EpisodeFilters, Page):
    pass


class Remembered(TypedDict):
    id: int
    message: str
    related: list[RelatedNote]


class RememberedMany(TypedDict):
    ids: list[int]


async def _store(
    call: Call,
    paths: Sequence[str],
    items: Sequence[Item],
    then: Callable[[Change, list[int]], Awaitable[None]] | None = None,
) -> Stored:
    episodes = [item.as_episode() for item in items]
    homes = [call.absolute(path) for path in paths]
    pinned = [place for place, item in enumerate(items) if item.pinned]
    for place in pinned:
        standing.check_size(items[place].content)
    stored = await remember_episodes(call.runtime, homes, call.actor, episodes, then)
    for place in pinned:
        async with call.changing(stored.namespace_ids[homes[place]]) as change:
            await standing.pin_episode(change, stored.ids[place])
    call.notices.extend(filter(None, [stored.notice]))
    return stored


@operation(Scope.WRITE, audience="core")
async def remember(call: Call, arguments: Remember) -> Remembered:
    """Store something worth knowing later: a decision, a preference, a fact, an outcome.

    It is kept verbatim, with credentials masked, and can be recalled at once. The reply's
    `related` lists older notes that it may outdate.
    """
    replacements = [await _replacement(call, arguments, i) for i in set(arguments.replaces or ())]

    async def replace(change: Change, ids: list[int]) -> None:
        await change.lock()
        await call.still_there(change, [each.old for each in replacements])
        for each in sorted(replacements, key=lambda each: each.old.id):
            made = await updates.replace(change, call.runtime, each, ids[0])
            call.notices.extend(map(updates.superseded_notice, made))

    then = replace if replacements else None
    stored = await _store(call, [arguments.namespace], [arguments], then)
    [episode_id], [namespace_id] = stored.ids, stored.namespace_ids.values()
    related = await related_notes(call.runtime, namespace_id, episode_id, arguments.as_episode())
    held = await asyncio.to_thread(claims_held_back, arguments.as_episode())
    if held and call.runtime.settings.has_language_model:
        held.append("The language model may still confirm a paraphrase; see list_claims.")
    opening = [] if stored.notice else ["Remembered."]
    advice = [_ABOUT_RELATED.format(id=episode_id)] if related else []
    message = " ".join([*opening, *call.notices, *held, *advice])
    return {"id": episode_id, "message": message, "related": related}


async def _replacement(call: Call, arguments: Remember, old_id: int) -> updates.Replacement:
    old = await call.find(old_id, Kind.FACT, Kind.EPISODE, argument="replaces")
    if old.namespace != call.absolute(arguments.namespace):
        raise InvalidInputError(
            f"replaces: {old_id} is in {call.relative(old.namespace)}, and a note replaces only "
            "what is in its own namespace. Remember it there."
        )
    return await updates.find_statements(call.runtime, old, arguments.content)


@operation(Scope.WRITE)
async def remember_many(call: Call, arguments: RememberMany) -> RememberedMany:
    """Store up to 1,000 episodes at once: all of them, or none. Returns their ids in order."""
    paths = [item.namespace or arguments.namespace for item in arguments.items]
    return {"ids": (await _store(call, paths, arguments.items)).ids}


@operation(Scope.READ)
async def list_episodes(call: Call, arguments: ListEpisodes) -> list[Episode]:
    """List episodes as they were stored, newest first."""
    return await call.page("episodes.page", arguments)
