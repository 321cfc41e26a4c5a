"""The lines of a pack. Version 2 only adds to version 1, so the same models read both."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, model_validator

from stash.domain import paths
from stash.domain.records import Kind
from stash.store.columns import CHECKED, Hash, Id, Integer, Label, Position, Said, Share, Text, Time
from stash.store.kinds import KINDS
from stash.transfer.packs.lines import Contents

Path = Annotated[str, AfterValidator(paths.normalise)]


class Part(BaseModel):
    model_config = CHECKED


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
    start: Position | None = None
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
    # The worker's state: whether it has yet to read the record, and to compare it with others;
    # what a pattern or summary is about; and when a session that ends with this episode and has
    # no summary last grew.
    waiting: bool = False
    queued: bool = False
    theme: Hash | None = None
    last_at: Time | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        kind = KINDS[self.type]
        self.details = kind.model_validate(self.details).model_dump(exclude_none=True)
        if self.status not in kind.statuses:
            raise ValueError(f"the status of a {self.type} is one of {', '.join(kind.statuses)}")
        if kind.recallable and not self.content.strip():
            raise ValueError("content is empty")
        if kind.needs_one_source and (not self.sources or self.confidence is None):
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
