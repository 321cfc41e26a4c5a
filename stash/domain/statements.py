"""What the built-in reasoner, a language model and a caller's claims all propose."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

# The property of something that a sentence only names, such as "the outage".
MENTIONED = "occurred"
# This stands in an episode where forgotten words were taken out.
MARK = "[…]"


@dataclass(frozen=True, slots=True)
class Statement:
    # One sentence that stands alone.
    content: str
    entity: str
    property: str
    value: str
    # The episode's own words.
    quote: str = ""
    negated: bool = False
    # The text says that this was different before: "now", "moved to", "no longer".
    changed: bool = False
    former: str | None = None
    # Whether the property takes one value at a time; None leaves it to the word lists.
    exclusive: bool | None = None
    # Something that happened, which stays true, as opposed to a state, which can end.
    event: bool = False
    # A plan, a wish or a hedge.
    tentative: bool = False
    # When it happened or began, if the text says.
    date: datetime | None = None
    confidence: float = 0.8
    # Where the quote begins in the text that was read, if the reader knows.
    start: int | None = field(default=None, compare=False)


def entity_key(name: str) -> str:
    """Return a name without what never tells two entities apart: case, spacing, quotes, "the"."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())
    return key.removeprefix("the ").removeprefix("our ").replace("`", "").strip('"“”') or key


class Relation(StrEnum):
    """What a newer statement means for an older one."""

    SAME = "same"
    REPLACES = "replaces"
    CONFLICTS = "conflicts"
    COEXISTS = "coexists"


@dataclass(frozen=True, slots=True)
class Cause:
    """Each end is one of the reading's statements, or has the property `MENTIONED`."""

    cause: Statement
    effect: Statement
    quote: str


@dataclass(frozen=True, slots=True)
class Reading:
    statements: Sequence[Statement] = ()
    causes: Sequence[Cause] = ()
