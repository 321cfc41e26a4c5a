"""The shape of a stage: what it reads, how it thinks, and what it then writes."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from stash.domain.limits import BATCH_ITEMS, MB
from stash.domain.records import Kind, Record
from stash.runtime import Runtime
from stash.store.changes import Change

Counts = Mapping[str, float]


class Event(StrEnum):
    ADDED = "added"
    CHANGED = "changed"  # Its status or its text.
    FORGOTTEN = "forgotten"
    RESTORED = "restored"
    REDO = "redo"
    SESSION_ENDED = "session_ended"
    QUEUED = "queued"  # Its turn has come in the queue for slow stages.


NEW = frozenset({Event.ADDED, Event.REDO})
ANY_CHANGE = NEW | {Event.CHANGED, Event.FORGOTTEN, Event.RESTORED}


@dataclass(frozen=True, slots=True)
class Batch:
    runtime: Runtime
    namespace_id: int
    ids: Sequence[int]
    """Each record that the log named, once. Some may be forgotten or erased by now."""
    records: Sequence[Record]
    """Those that are not."""
    redo: Collection[int] = ()
    """Those that the stage has read before and is asked to read again."""


class Seen(Protocol):
    """A record as it was when a stage read it."""

    @property
    def id(self) -> int: ...
    @property
    def content(self) -> str: ...
    @property
    def status(self) -> str: ...


async def _write_nothing(change: Change) -> Counts:
    return {}


@dataclass(frozen=True, slots=True)
class Plan:
    write: Callable[[Change], Awaitable[Counts]] = _write_nothing
    """Runs under the namespace's lock, in the transaction that moves the checkpoint."""
    consulted: Sequence[Seen] = ()
    """If one of these or of the batch is forgotten or edited meanwhile, the stage thinks again."""
    unanswered: Collection[int] = ()
    """Records of the batch to try again."""


@dataclass(frozen=True, slots=True)
class Portion:
    """The most that a stage takes at a time, within the batch size. It always takes one record."""

    records: int = BATCH_ITEMS
    bytes: int = 1 * MB
    overhead: int = 0
    """Bytes that each record takes beside its text."""


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    reads: Collection[Kind]
    events: Collection[Event]
    think: Callable[[Batch], Awaitable[Plan]]
    """Runs outside any transaction, and changes nothing."""
    portion: Portion = Portion()
