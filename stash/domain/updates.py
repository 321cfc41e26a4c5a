"""An update says that a statement of one episode outdates a statement of an earlier one."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from stash.domain.evidence import Evidence
from stash.domain.statements import Relation


class Status(StrEnum):
    # A rule relates the two statements' facts, and waits for the judge or has its agreement.
    NOMINATED = "nominated"
    AGREED = "agreed"
    # The older statement still holds, with the status `possibly_outdated`.
    POSSIBLE = "possible"
    # The older statement is superseded.
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    # A language model found that the two statements' facts clash, or are one.
    CONFLICT = "conflict"
    SAME = "same"


# What these say of two facts stands, whatever the rules say.
BINDING = {
    Status.CONFIRMED: Relation.REPLACES,
    Status.CONFLICT: Relation.CONFLICTS,
    Status.SAME: Relation.SAME,
}


@dataclass(frozen=True, slots=True, eq=False)
class Update:
    id: int
    old_id: int
    new_id: int
    old_quote: str
    new_quote: str
    # Set if it is about only this one of the older statement's facts.
    fact_id: int | None
    status: Status
    # A caller decided it.
    asserted: bool
    at: datetime
    has_begun: bool
    old_fact_ids: list[int]
    new_fact_ids: list[int]

    @property
    def fact_ids(self) -> list[int]:
        return [*self.old_fact_ids, *self.new_fact_ids]

    def outdates(self, one: Evidence) -> bool:
        """Where only part of a sentence is quoted, that part must have the fact's value."""
        if self.fact_id:
            return one.fact_id == self.fact_id
        if self.old_quote != one.quote and self.old_quote in one.quote and self.old_fact_ids[1:]:
            return one.statement.value.casefold() in self.old_quote.casefold()
        return overlap(self.old_quote, one.quote)


def overlap(one: str, other: str) -> bool:
    """Whether two quotes from one episode are of the same statement, as in `stash.overlap`."""
    return bool(one and other) and (one in other or other in one)
