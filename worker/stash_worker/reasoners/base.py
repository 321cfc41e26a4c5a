"""What every reasoner is shown, and the typed proposals that it returns. It writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

from stash.domain.episodes import Claim
from stash.domain.gates import Verdict
from stash.domain.records import Kind, Source
from stash.domain.statements import Reading
from stash.runtime import Runtime
from stash_worker.reasoners.comparisons import Compared, Comparison
from stash_worker.stage import Portion


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier turn of an episode's session."""

    id: int
    content: str
    status: str
    speaker: str
    text: str
    """The end of its own words."""


@dataclass(frozen=True, slots=True)
class Episode:
    id: int
    text: str
    """Without what Stash itself returned, which is no evidence for anything."""
    occurred_at: datetime
    """On the caller's own clock, from which "yesterday" counts."""
    speaker: str | None = None
    role: str | None = None
    claims: Sequence[Claim] = ()
    before: Sequence[Turn] = ()
    """Shown so that "yes, that one" can be understood. No fact may quote these."""

    @property
    def has_words(self) -> bool:
        return any(map(str.isalnum, self.text))


@dataclass(frozen=True, slots=True)
class Extraction:
    readings: Mapping[int, Reading]
    verdicts: Mapping[tuple[int, Claim], Verdict] = field(default_factory=dict)
    unanswered: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class Subject:
    """An active goal, a failure or an open hypothesis."""

    id: int
    kind: Kind
    content: str
    status: str
    text: str
    """The content, or for a failure what was attempted."""
    reason: str = ""
    grounds: frozenset[int] = frozenset()
    """The episodes that a hypothesis was drawn from, which cannot also be evidence for it."""


class Effect(StrEnum):
    PROGRESS = "progress"
    COMPLETE = "complete"
    REPEAT = "repeat"
    SUPPORTS = "supports"
    REFUTES = "refutes"


class Judgement(NamedTuple):
    effect: Effect
    weight: float


class Finding(NamedTuple):
    episode_id: int
    subject_id: int
    quote: str
    effect: Effect
    weight: float


class Review(NamedTuple):
    findings: Sequence[Finding]
    unanswered: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class Fact:
    id: int
    content: str
    status: str
    entity: str
    entity_key: str
    property: str
    value: str
    negated: bool
    occurred_at: datetime
    episode_id: int | None
    """Its first source."""


class Conjecture(NamedTuple):
    content: str
    verification_plan: str


class Pattern(NamedTuple):
    content: str
    fact_ids: Sequence[int]
    confidence: float
    conjecture: Conjecture | None = None
    theme: str | None = None
    """Equal for a later version of the same pattern, where the reasoner can tell."""


class Inference(NamedTuple):
    cause_id: int
    effect_id: int
    confidence: float
    evidence: Sequence[Source] = ()


class Connections(NamedTuple):
    patterns: Sequence[Pattern]
    causes: Sequence[Inference] = ()
    unanswered: frozenset[int] = frozenset()


class Gist(NamedTuple):
    """A session's summary, without its heading."""

    text: str
    procedural: bool
    origin: str


class Portions(NamedTuple):
    """How much each task takes at a time."""

    read: Portion = Portion()
    review: Portion = Portion()
    connect: Portion = Portion()
    summarise: Portion = Portion(records=20)


class Reasoner(Protocol):
    origin: str
    portions: Portions
    reads_meaning: bool
    """Whether it can use facts that are near in meaning but share no words."""

    async def read(self, episodes: Sequence[Episode]) -> Extraction: ...

    async def review(self, episodes: Sequence[Episode], subjects: Sequence[Subject]) -> Review: ...

    async def connect(self, new: Sequence[Fact], known: Sequence[Fact]) -> Connections: ...

    async def compare(self, runtime: Runtime, comparisons: Sequence[Comparison]) -> Compared: ...

    async def summarise(self, sessions: Mapping[int, Sequence[Episode]]) -> dict[int, Gist | None]:
        """None for a session with nothing to say. One that is left out is tried again."""
