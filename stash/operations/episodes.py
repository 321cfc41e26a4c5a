"""Writing and listing episodes."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from stash.dispatch.arguments import (
    Arguments,
    Confidence,
    Content,
    EpisodeFilters,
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
from stash.domain.limits import BATCH_ITEMS
from stash.knowledge.episodes import Stored, remember_episodes
from stash.store.episodes import Episode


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
    pass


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


class RememberedMany(TypedDict):
    ids: list[int]


async def _store(call: Call, paths: Sequence[str], items: Sequence[Item]) -> Stored:
    episodes = [item.as_episode() for item in items]
    homes = [call.absolute(path) for path in paths]
    stored = await remember_episodes(call.runtime, homes, call.actor, episodes)
    call.notices.extend(filter(None, [stored.notice]))
    return stored


@operation(Scope.WRITE, audience="core")
async def remember(call: Call, arguments: Remember) -> Remembered:
    """Store something worth knowing later: a decision, a preference, a fact, an outcome.

    It is kept verbatim, with credentials masked, and can be recalled at once.
    """
    stored = await _store(call, [arguments.namespace], [arguments])
    opening = [] if stored.notice else ["Remembered."]
    return {"id": stored.ids[0], "message": " ".join([*opening, *call.notices])}


@operation(Scope.WRITE)
async def remember_many(call: Call, arguments: RememberMany) -> RememberedMany:
    """Store up to 1,000 episodes at once: all of them, or none. Returns their ids in order."""
    paths = [item.namespace or arguments.namespace for item in arguments.items]
    return {"ids": (await _store(call, paths, arguments.items)).ids}


@operation(Scope.READ)
async def list_episodes(call: Call, arguments: ListEpisodes) -> list[Episode]:
    """List episodes as they were stored, newest first."""
    return await call.page("episodes.page", arguments)
