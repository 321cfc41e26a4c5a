"""What one episode says for one fact, and where that falls in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from stash.domain import english
from stash.domain.confidence import Support
from stash.domain.statements import Statement

# "She moved last month" is news: it outranks what was said, out of date, a moment before.
_NEWS = timedelta(days=62)


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    episode_id: int
    # Its place among the statements of its episode.
    position: int
    statement: Statement
    quote: str
    support: Support
    # The policy that promoted it, and the reasoner that proposed it.
    policy: str
    origin: str
    # The fact that it is filed under so far.
    fact_id: int | None = None
    # When it came in a pack that may not supersede what was already here.
    adopted_at: datetime | None = None
    # Where the quote begins in its episode, if that is known.
    start: int | None = None

    @property
    def topics(self) -> Sequence[str]:
        """The keys under which the index finds the facts to compare it with."""
        return english.topics(self.statement)

    @property
    def relationship(self) -> tuple[str, str, str] | None:
        """The link between two entities that it states, if there is one."""
        return english.relationship(self.statement)

    @property
    def since(self) -> datetime:
        """When the statement began to hold."""
        said, date = self.support.occurred_at, self.statement.date
        if date and date.date() < said.astimezone(date.tzinfo).date():
            # A day is the caller's own, and keeps its date when it is shown in UTC.
            return date.replace(tzinfo=UTC)
        return said

    @property
    def at(self) -> datetime:
        """Its place in the timeline."""
        said, since = self.support.occurred_at, self.since
        return said if said - since <= _NEWS else since

    @property
    def order(self) -> tuple[datetime, bool, int, int]:
        """Of two things said at one moment, the change comes last."""
        return self.at, tells_of_change(self.statement), self.episode_id, self.position


def tells_of_change(statement: Statement) -> bool:
    return statement.changed or statement.former is not None
