"""Argument types that operations share, read as leniently as real clients need."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from stash.domain import limits, paths
from stash.domain.durations import parse_duration
from stash.domain.episodes import check_metadata
from stash.domain.errors import InvalidInputError
from stash.domain.text import clean
from stash.domain.zones import read_time_zone
from stash.store.kinds import RECALLABLE


def _decoded_array(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("["):
        return clean(json.loads(value))
    return value


def _comma_list(value: Any) -> Any:
    value = _decoded_array(value)
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value if isinstance(value, list) else [value]


def _path(value: str, normalise: Callable[[str], str] = paths.normalise) -> str:
    try:
        return normalise(value)
    except InvalidInputError as error:
        raise ValueError(str(error)) from None


def _local_time(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value).strip().upper())
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError:
        raise ValueError("write an ISO 8601 time such as 2024-03-01T09:30:00Z") from None
    # The margin leaves room for date arithmetic.
    if not 1000 <= moment.year <= 9000:
        raise ValueError("the year must be between 1000 and 9000")
    return moment


def _time(value: Any) -> datetime:
    return _local_time(value).astimezone(UTC)


def _latest_time(value: Any) -> datetime:
    """As an upper bound, a date with no time of day covers its day."""
    try:
        date.fromisoformat(str(value).strip())
    except ValueError:
        return _local_time(value)
    return _time(value) + timedelta(days=1, microseconds=-1)


def _time_zone(name: str) -> str:
    try:
        read_time_zone(name)
    except (ValueError, KeyError, OSError):
        raise ValueError(
            "give a time zone such as Europe/Lisbon, or an offset such as -07:00"
        ) from None
    return name


def _recallable(name: str) -> str:
    if name not in RECALLABLE:
        raise ValueError(f"choose from {', '.join(sorted(RECALLABLE))}")
    return name


def _metadata(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            value = clean(json.loads(value))
    if not isinstance(value, dict):
        raise ValueError('give a JSON object such as {"ticket": 42}')
    check_metadata(value)
    return value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


def text_within(limit: int) -> AfterValidator:
    def check(text: str, info: ValidationInfo) -> str:
        limits.check_size(info.field_name or "The text", text, limit)
        if not text.strip():
            raise ValueError("give some text")
        return text

    return AfterValidator(check)


AsString = WithJsonSchema({"type": "string"})
CommaList = BeforeValidator(_comma_list)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
JsonArray = BeforeValidator(_decoded_array)

Content = Annotated[str, text_within(limits.EPISODE_BYTES)]
Query = Annotated[str, text_within(limits.QUERY_BYTES)]
Note = Annotated[str, text_within(limits.NOTE_BYTES)]
Label = Annotated[str, text_within(limits.LABEL_BYTES)]
Labels = Annotated[list[Label], Field(max_length=100), CommaList, AsString]
Id = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(_not_boolean)]
# Clients that must fill in every argument send 0 for none.
OptionalId = Annotated[
    Id | None, BeforeValidator(lambda value: None if value in (0, "0") else value)
]
Ids = Annotated[list[Id], Field(max_length=100), CommaList, AsString]
Confidence = Annotated[float, Field(ge=0, le=1)]
Time = Annotated[datetime, BeforeValidator(_time), AsString]
# These two keep the caller's offset from UTC.
LocalTime = Annotated[datetime, BeforeValidator(_local_time), AsString]
LatestTime = Annotated[datetime, BeforeValidator(_latest_time), AsString]
# Shown as a string, because some clients reject an object whose keys are not listed.
Metadata = Annotated[dict[str, Any], BeforeValidator(_metadata), AsString]
TimeZone = Annotated[str, Field(max_length=64), AfterValidator(_time_zone)]
_Type = Annotated[str, AnyCase, AfterValidator(_recallable)]
Types = Annotated[list[_Type], Field(max_length=100), CommaList, AsString]
Duration = Annotated[timedelta, BeforeValidator(lambda value: parse_duration(str(value))), AsString]
Path = Annotated[str, AfterValidator(_path)]
_ReadPath = Annotated[str, AfterValidator(lambda value: _path(value, paths.normalise_for_reading))]
Paths = Annotated[list[_ReadPath], Field(min_length=1, max_length=1000), CommaList, AsString]


class Arguments(BaseModel):
    """A field's docstring is its description. An unknown argument is refused, not dropped."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_unset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        required = _required(cls)
        return {
            name: value
            for name, value in given.items()
            if value not in (None, "", []) or (name in required and value == [])
        }


@cache
def _required(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(name for name, field in model.model_fields.items() if field.is_required())


class ById(Arguments):
    id: Id
    """The record's id."""


class InNamespace(Arguments):
    namespace: Path = paths.ROOT
    """A path such as /projects/larkspur, created if it is new."""


class InNamespaces(Arguments):
    namespaces: Paths = Field(default=paths.ROOT, validate_default=True)
    """Comma-separated paths. Each covers its descendants."""


class Page(InNamespaces):
    limit: int = Field(100, ge=1, le=1000)
    """How many to return."""
    offset: int = Field(0, ge=0, lt=2**31)
    """How many to skip."""


class EpisodeFilters(Arguments):
    since: Time | None = None
    """Only what occurred at or after this ISO 8601 time."""
    until: LatestTime | None = None
    """Only what occurred at or before this ISO 8601 time. A date alone covers its day."""
    as_of: LatestTime | None = None
    """Read memory as it held at this ISO 8601 time."""
    speaker: Label | None = None
    """Only what this speaker said."""
    session: Label | None = None
    """Only this session."""
    source: Label | None = None
    """Only what came from this source."""
    tags: Labels | None = None
    """Comma-separated tags, all of which must be present."""
    metadata: Metadata | None = None
    """A JSON object. Only episodes whose metadata has all of these values."""
    include_history: bool = False
    """Include what was superseded or corrected."""
