"""The interface of a reasoner that marks standing statements in place of the classifier."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from stash.domain.records import Source
from stash.knowledge.standing import Standing


class Said(NamedTuple):
    sentence: Source
    speaker: str | None


class Marking(NamedTuple):
    found: Sequence[Standing]
    unanswered: frozenset[int] = frozenset()


@runtime_checkable
class Marker(Protocol):
    async def mark(self, said: Sequence[Said]) -> Marking: ...
