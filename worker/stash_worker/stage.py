"""The shape of a stage: what it reads, how it thinks, and what it then writes."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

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


@dataclass(frozen=True, slots=True)
class Plan:
    write: Callable[[Change], Awaitable[Counts]]
    """Runs under the namespace's lock, in the transaction that moves the checkpoint."""
    consulted: Sequence[Record] = ()
    """If one of these or of the batch is forgotten or edited meanwhile, the stage thinks again."""
    unanswered: Collection[int] = ()
    """Records of the batch to try again."""


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    reads: Collection[Kind]
    events: Collection[Event]
    think: Callable[[Batch], Awaitable[Plan]]
    """Runs outside any transaction, and changes nothing."""
