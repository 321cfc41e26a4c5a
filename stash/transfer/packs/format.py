"""Version 1 of the pack format. Every later release must read what this describes."""

from dataclasses import asdict
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)

from stash.domain import limits, paths
from stash.domain.episodes import Claim
from stash.domain.records import RECALLABLE, Kind
from stash.domain.statements import Statement
from stash.store.evidence import dump_statement
from stash.transfer.packs.lines import Contents


def _within(limit: int) -> AfterValidator:
    def check(text: str, info: ValidationInfo) -> str:
        limits.check_size(info.field_name or "A text", text, limit)
        return text

    return AfterValidator(check)


def _in_range(moment: datetime) -> datetime:
    if not MINYEAR < moment.year < MAXYEAR:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC)


def _checked(statement: Statement) -> Statement:
    for name, text in asdict(statement).items():
        limits.check_size(name, str(text), limits.EPISODE_BYTES)
    if not 0 <= statement.confidence <= 1:
        raise ValueError("a confidence is between 0 and 1")
    if statement.date and not (statement.date.tzinfo and _in_range(statement.date)):
        raise ValueError("a date needs its time zone")
    return statement


Text = Annotated[str, _within(limits.EPISODE_BYTES)]
Label = Annotated[str, _within(limits.LABEL_BYTES)]
Path = Annotated[str, AfterValidator(paths.normalise)]
Time = Annotated[AwareDatetime, AfterValidator(_in_range)]
Share = Annotated[float, Field(ge=0, le=1)]
Integer = Annotated[int, Field(ge=-(2**31), lt=2**31)]
Hash = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Said = Annotated[Statement, AfterValidator(_checked), PlainSerializer(dump_statement)]
# Means something only inside its pack.
Id = Annotated[int, Field(ge=1, lt=2**63)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Header(Part):
    format: str
    version: int
    contents: Contents
    # Where the pack's `/` was.
    root: Path
    exported_at: Time
    written_by: Label


class Context(Part):
    focus: Text
    expires_at: Time


class Namespace(Part):
    type: Literal["namespace"]
    path: Path
    name: Text = ""
    description: Text = ""
    context: Context | None = None


class Details(Part):
    """A kind's own columns, under their names in `table`."""

    table: ClassVar[str | None] = None
    statuses: ClassVar[tuple[str, ...]] = ("current", "disputed", "superseded", "expired")
    # Fields that name other records: those that it cannot be without, by kind, and the rest.
    needs: ClassVar[dict[str, Kind | None]] = {}
    mentions: ClassVar[tuple[str, ...]] = ()


class Episode(Details):
    table = "episodes"
    statuses = ("current", "superseded")

    speaker: Label | None = None
    role: Label | None = None
    session: Label | None = None
    source: Label | None = None
    tags: list[Label] = []
    ref: Label | None = None
    claims: list[Claim] | None = None


class Fact(Details):
    table = "facts"

    entity: Text
    property: Text
    value: Text
    negated: bool = False
    closed_at: Time | None = None
    ended_at: Time | None = None
    rejected: bool = False


class HeldClaim(Details):
    table = "claims"
    statuses = ("held", "promoted", "expired")

    meaning: Hash
    position: Integer
    gate: Label
    reason: Text
    statement: Said


class Relationship(Details):
    table = "relationships"
    needs = {"fact_id": Kind.FACT}

    fact_id: Id
    from_entity: Text
    relation_type: Text
    to_entity: Text


class Contradiction(Details):
    table = "contradictions"
    statuses = ("open", "resolved")
    needs = {"old_id": Kind.FACT, "new_id": Kind.FACT}

    old_id: Id
    new_id: Id
    method: Label
    decided_at: Time | None = None
    resolution: Text | None = None


class CausalLink(Details):
    table = "causal_links"
    needs = {"cause_id": Kind.FACT, "effect_id": Kind.FACT}

    cause_id: Id
    effect_id: Id


class Link(Details):
    table = "links"
    needs = {"source_id": Kind.FACT, "target_id": Kind.FACT}

    source_id: Id
    target_id: Id
    relation: Label


class Hypothesis(Details):
    table = "hypotheses"
    statuses = ("proposed", "testing", "confirmed", "rejected", "expired")
    mentions = ("confirmed_fact_id",)

    prior: Share
    verification_plan: Text
    confirmed_fact_id: Id | None = None
    rejection_reason: Text | None = None


class Goal(Details):
    table = "goals"
    statuses = ("active", "completed", "abandoned")
    mentions = ("parent_id",)

    parent_id: Id | None = None
    priority: Integer = 0
    notes: Text = ""
    closed_at: Time | None = None


class Failure(Details):
    table = "failures"
    mentions = ("goal_id",)

    goal_id: Id | None = None
    attempt: Text
    reason: Text
    lesson: Text


class Note(Details):
    table = "notes"
    statuses = ("progress", "complete", "repeat", "supports", "refutes")
    needs = {"about_id": None}

    about_id: Id


DETAILS: dict[Kind, type[Details]] = {
    Kind.EPISODE: Episode,
    Kind.FACT: Fact,
    Kind.CLAIM: HeldClaim,
    Kind.RELATIONSHIP: Relationship,
    Kind.CONTRADICTION: Contradiction,
    Kind.CAUSAL_LINK: CausalLink,
    Kind.LINK: Link,
    Kind.PATTERN: Details,
    Kind.HYPOTHESIS: Hypothesis,
    Kind.GOAL: Goal,
    Kind.FAILURE: Failure,
    Kind.NOTE: Note,
    Kind.SUMMARY: Details,
}


class Evidence(Part):
    at: Time
    weight: Share
    position: Integer = 0
    changed: bool = False
    policy: Label
    origin: Label
    statement: Said


class Citation(Part):
    # None for a fact whose episodes stayed behind: the import gives it one that records it.
    source_id: Id | None = None
    quote: Text | None = None
    evidence: list[Evidence] = []


class Strength(Part):
    strength: Share
    reinforced_at: Time
    decayed_at: Time | None = None
    stated: bool
    expired: bool


class Event(Part):
    at: Time
    change: Label
    actor: Label
    operation: Label
    related_id: Id | None = None
    confidence: Share | None = None


class Record(Part):
    type: Kind
    id: Id
    # The same in every pack that the record ever travels in.
    key: Label
    content: Text
    status: str
    confidence: Share | None = None
    origin: Label
    created_at: Time
    occurred_at: Time
    valid_until: Time | None = None
    superseded_by: Id | None = None
    expires_at: Time | None = None
    details: dict[str, Any] = {}
    sources: list[Citation] = []
    strength: Strength | None = None
    history: list[Event] = []
    # The first version of a corrected episode.
    first_id: Id | None = None
    # The worker's state: whether it has yet to read the record, what a pattern or summary is
    # about, and when a session that ends with this episode and has no summary last grew.
    waiting: bool = False
    theme: Hash | None = None
    last_at: Time | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        kind = DETAILS[self.type]
        self.details = kind.model_validate(self.details).model_dump(exclude_none=True)
        if self.status not in kind.statuses:
            raise ValueError(f"the status of a {self.type} is one of {', '.join(kind.statuses)}")
        if self.type in RECALLABLE and not self.content.strip():
            raise ValueError("content is empty")
        if self.type in (Kind.FACT, Kind.CLAIM) and (not self.sources or self.confidence is None):
            raise ValueError(f"a {self.type} needs a source and a confidence")
        if any(source.evidence for source in self.sources) != (self.type is Kind.FACT):
            raise ValueError("a fact has evidence, and no other record has")
        if any(not (source.source_id or source.evidence) for source in self.sources):
            raise ValueError("only a fact's source may lack its source_id")
        if len({source.source_id for source in self.sources}) < len(self.sources):
            raise ValueError("a source is cited twice")
        cited = {source.source_id for source in self.sources}
        if not cited.issuperset(self.details[name] for name in kind.needs):
            raise ValueError(f"{' and '.join(kind.needs)} must be among the sources")
        if self.details.get("parent_id", 0) >= self.id:
            raise ValueError("a goal comes after its parent")
        return self
