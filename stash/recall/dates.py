"""The periods that a query names, such as "last March", "on 3 May 2023" or "29.12.2023"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

MOST_PERIODS = 8
# A day or a month with no year may be in any of this many past years.
YEARS_BACK = 4

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_GAP = r"(?:,? of |, ?|[ /-])"
_UNIT = r"(?P<unit>day|week|month|year)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(_NUMBERS)})"


class Period(NamedTuple):
    start: datetime
    end: datetime


class Dated(NamedTuple):
    periods: list[Period]
    phrases: list[str]


Parts = dict[str, str]
Reader = Callable[[Parts, datetime], Iterator[Period]]


def find_dates(query: str, now: datetime) -> Dated:
    """An ambiguous date, such as 03/05/2023, names each day that it could mean."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    text = " ".join(query.lower().split())
    found = Dated([], [])
    for pattern, read in _SPELLINGS:
        for match in list(pattern.finditer(text))[:MOST_PERIODS]:
            parts = {name: value for name, value in match.groupdict().items() if value}
            if periods := list(read(parts, today)):
                found.periods.extend(periods)
                found.phrases.append(match[0])
                text = text.replace(match[0], "|")
    return Dated(list(dict.fromkeys(found.periods))[:MOST_PERIODS], found.phrases)


def _days(first: datetime, count: int = 1) -> Period:
    return Period(first, first + timedelta(days=count))


def _months(year: int, month: int, count: int = 1) -> Period:
    def first_of(index: int) -> datetime:
        return datetime(index // 12, index % 12 + 1, 1, tzinfo=UTC)

    index = year * 12 + month - 1
    return Period(first_of(index), first_of(index + count))


def _calendar(parts: Parts, today: datetime) -> Iterator[Period]:
    """A day, month, quarter or season, in its year or in the latest years that had one."""
    if season := parts.get("season"):
        month, count = _SEASONS[season], 3
    elif quarter := parts.get("quarter"):
        month, count = int(quarter) * 3 - 2, 3
    else:
        name = parts["month"]
        month, count = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1, 1
    if not 1 <= month <= 12:
        return
    years = [int(parts["year"])] if "year" in parts else range(today.year, today.year - 9, -1)
    periods = []
    for year in years:
        with suppress(ValueError):  # No such day.
            if "day" in parts:
                periods.append(_days(datetime(year, month, int(parts["day"]), tzinfo=UTC)))
            else:
                periods.append(_months(year, month, count))
    if "year" in parts:
        yield from periods
    elif parts.get("which") == "last":
        yield from [period for period in periods if period.end <= today][:1]
    elif parts.get("which") == "this":
        yield from periods[:1]
    else:
        yield from [period for period in periods if period.start <= today][:YEARS_BACK]


def _numeric(parts: Parts, today: datetime) -> Iterator[Period]:
    year = parts["year"] if len(parts["year"]) == 4 else f"20{parts['year']}"
    day_first = {"year": year, "day": parts["first"], "month": parts["second"]}
    month_first = {"year": year, "day": parts["second"], "month": parts["first"]}
    periods = list(_calendar(day_first, today))
    yield from periods
    if parts["mark"] != "." or not periods:  # Those who write dots put the day first.
        yield from _calendar(month_first, today)


def _year(parts: Parts, today: datetime) -> Iterator[Period]:
    yield _months(int(parts["year"]), 1, 12)


def _named_day(parts: Parts, today: datetime) -> Iterator[Period]:
    name = parts["name"]
    if name in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(name) - 1) % 7 + 1
    else:
        back = 2 if "before" in name else int(name in ("yesterday", "last night"))
    yield _days(today - timedelta(days=back))


def _unit(unit: str, back: int, today: datetime) -> Period:
    if unit == "year":
        return _months(today.year - back, 1, 12)
    if unit == "month":
        return _months(today.year, today.month - back)
    if unit == "day":
        return _days(today - timedelta(days=back))
    monday = today - timedelta(days=today.weekday() + 7 * back)
    return _days(monday + timedelta(days=5), 2) if unit == "weekend" else _days(monday, 7)


def _count(parts: Parts) -> int:
    count = parts.get("count", "a")
    if count.isdigit():
        return int(count)
    return _NUMBERS.index(count) + 1 if count in _NUMBERS else 1


def _this_or_last(parts: Parts, today: datetime) -> Iterator[Period]:
    yield _unit(parts["unit"], int(parts["which"] == "last"), today)


def _ago(parts: Parts, today: datetime) -> Iterator[Period]:
    yield _unit(parts["unit"], _count(parts), today)


def _up_to_now(parts: Parts, today: datetime) -> Iterator[Period]:
    days = _count(parts) * _DAYS_IN[parts["unit"]]
    yield _days(today - timedelta(days=days), days + 1)


def _spelling(pattern: str, read: Reader) -> tuple[re.Pattern[str], Reader]:
    # Not inside an identifier or a version, such as build-2023-05 or 1.2.2023.4.
    return re.compile(rf"(?<![\w./-]){pattern}(?![^\Wt]|t\D|[./-]\d)"), read


_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})"
_LEAD = r"(?P<which>last|this|in|during|of|since|early|late|mid)[ -]"

# The more specific come first, and use up their words.
_SPELLINGS = [
    _spelling(rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _calendar),
    _spelling(rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?\w*", _calendar),
    _spelling(
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>(?:19|20)?\d\d)",
        _numeric,
    ),
    _spelling(rf"{_DAY}{_GAP}?{_MONTH}(?:{_GAP}?{_YEAR})?", _calendar),
    _spelling(rf"{_MONTH}{_GAP}(?:the )?{_DAY}(?:{_GAP}{_YEAR})?", _calendar),
    _spelling(rf"{_MONTH}{_GAP}{_YEAR}", _calendar),
    _spelling(rf"{_YEAR}[-/](?P<month>\d\d)", _calendar),
    _spelling(rf"(?P<month>\d\d?)[/.]{_YEAR}", _calendar),
    _spelling(rf"(?:{_SEASON}|q(?P<quarter>[1-4])){_GAP}{_YEAR}", _calendar),
    _spelling(rf"{_LEAD}(?:{_MONTH}|(?:the )?{_SEASON})", _calendar),
    _spelling(rf"(?:in|during|of|since|early|late) {_YEAR}", _year),
    _spelling(rf"{_COUNT} {_UNIT}s? ago", _ago),
    _spelling(rf"(?:past|the last|last(?= \w+ \w+s\b)) (?:{_COUNT} )?{_UNIT}s?(?! of)", _up_to_now),
    _spelling(
        r"(?P<which>last|this) (?P<unit>weekend|week|month|year)(?! of| before)", _this_or_last
    ),
    _spelling(rf"(?:last|on) (?P<name>{'|'.join(_WEEKDAYS)})(?! before)", _named_day),
    _spelling(
        r"(?P<name>day before yesterday|yesterday|last night|today|this morning)", _named_day
    ),
]
