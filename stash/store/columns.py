"""The types of stored columns, which hold a value from outside to its limits and mask it."""

from dataclasses import asdict, fields, replace
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from functools import lru_cache
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
)

from stash.domain import limits
from stash.domain.credentials import sanitise
from stash.domain.episodes import Claim, admit_label, check_metadata
from stash.domain.statements import Statement
from stash.store.evidence import dump_statement

# A fact repeats its words in its quote and its statement.
_sanitise_short = lru_cache(maxsize=64)(sanitise)


def _text(text: str, info: ValidationInfo) -> str:
    limits.check_size(info.field_name or "A text", text, limits.EPISODE_BYTES)
    return _sanitise_short(text) if len(text) <= limits.KB else sanitise(text)


def _in_range(moment: datetime) -> datetime:
    if not MINYEAR < moment.year < MAXYEAR:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC)


def _checked(statement: Statement, info: ValidationInfo) -> Statement:
    if not 0 <= statement.confidence <= 1:
        raise ValueError("a confidence is between 0 and 1")
    if statement.date and not (statement.date.tzinfo and _in_range(statement.date)):
        raise ValueError("a date needs its time zone")
    values = ((field.name, getattr(statement, field.name)) for field in fields(statement))
    texts: dict[str, Any] = {name: _text(v, info) for name, v in values if isinstance(v, str)}
    return replace(statement, **texts)


def _small(metadata: dict[str, Any]) -> dict[str, Any]:
    check_metadata(metadata)
    return sanitise(metadata)


def _claim(claim: Claim) -> Claim:
    return Claim(**sanitise(asdict(claim)))


Metadata = Annotated[dict[str, Any], AfterValidator(_small)]
Text = Annotated[str, AfterValidator(_text)]
Label = Annotated[str, AfterValidator(lambda text, info: admit_label(info.field_name, text))]
Claimed = Annotated[Claim, AfterValidator(_claim)]
Time = Annotated[AwareDatetime, AfterValidator(_in_range)]
Share = Annotated[float, Field(ge=0, le=1)]
Integer = Annotated[int, Field(ge=-(2**31), lt=2**31)]
Position = Annotated[int, Field(ge=0, lt=2**31)]
Hash = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Said = Annotated[Statement, AfterValidator(_checked), PlainSerializer(dump_statement)]
Id = Annotated[int, Field(ge=1, lt=2**63)]


# For models made of these: an unknown field, or a number that is not finite, is refused.
CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
