"""A span is a fact while its timeline is being worked out."""

from dataclasses import dataclass, field
from datetime import datetime

from stash.domain.evidence import Evidence, tells_of_change


@dataclass(slots=True, eq=False)
class Span:
    """One unbroken interval: a fact."""

    evidence: list[Evidence] = field(default_factory=list)
    # The stored facts that its evidence was filed under.
    filed_under: set[int] = field(default_factory=set)
    # The earlier spans that it clashes with, newest first.
    rivals: list["Span"] = field(default_factory=list)
    closed_at: datetime | None = None
    until: datetime | None = None
    successor: "Span | int | None" = None
    # The episode that superseded it, where that gave no fact to succeed it.
    replaced_by: int | None = None
    # Earlier evidence that a rule sets against some of its own, which no judge has read yet.
    unjudged: list[tuple[Evidence, Evidence]] = field(default_factory=list)

    @property
    def first(self) -> Evidence:
        return self.evidence[0]

    @property
    def since(self) -> datetime:
        return self.first.since

    @property
    def telling(self) -> list[Evidence]:
        """The evidence that can affect another fact: the first, and any that tells of a change."""
        return [self.first, *(one for one in self.evidence[1:] if tells_of_change(one.statement))]

    def close(self, at: datetime, until: datetime, successor: "Span | int | None") -> None:
        self.closed_at, self.until, self.successor = at, max(until, self.since), successor
