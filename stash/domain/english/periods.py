"""Finds dates in prose, such as "last March", "on 3 May 2023" or "29.12.2023", and resolves them.

This is the only parser of dates in prose. Days begin at midnight in the time zone of `now`.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

MOST_MENTIONS = 32
# In a query, a day or a month with no year may be in any of this many past years.
YEARS_BACK = 4

MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = (  # noqa: SIM905
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
).split()
_COUNTS = {"a": 1, "an": 1, "thirty": 30} | {word: n for n, word in enumerate(_NUMBERS, 1)}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_STEPS = {"last": -1, "this past": -1, "this": 0, "this coming": 1, "next": 1}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_NAMED_DAYS = {
    **{"day before yesterday": -2, "yesterday": -1, "last night": -1},
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
    **{"day after tomorrow": 2, "tomorrow": 1},
}
_SPEAKS_OF_PAST = re.compile(r"\b(?:was|were|did|had|went|got|met|saw|took|made|\w{2,}[^e]ed)\b")
_SPEAKS_OF_FUTURE = re.compile(r"\b(?:will|going to|due|until|coming|(?:for|by|to) \w+day)\b|'ll\b")
# It keeps every position, which `str.lower` does not.
_LOWER = str.maketrans(ascii_uppercase + "\t\xa0", ascii_lowercase + "  ")


class Period(NamedTuple):
    start: datetime
    end: datetime


Parts = dict[str, str]
Resolver = Callable[[Parts, datetime], list[Period]]


@dataclass(frozen=True, slots=True)
class Mention:
    """The words from `start` to `end` name a time. What they mean depends on when they are said."""

    start: int
    end: int
    parts: Parts
    resolver: Resolver

    @property
    def is_relative(self) -> bool:
        return self.resolver in (_named_day, _step, _ago, _stretch)

    def readings(self, now: datetime) -> list[Period]:
        """Every period that the words may mean, the likeliest first."""
        today = now.replace(hour=0, minute=0, second=0, microsecond=0)
        try:
            return self.resolver(self.parts, today)
        except (ValueError, OverflowError):  # Beyond the calendar.
            return []


@dataclass(frozen=True, slots=True)
class Dated:
    """A relative date, and the same in words that hold whenever they are read."""

    start: int
    end: int
    # The start of the period that the words name.
    date: datetime
    # For example "on" and "2024-02-29".
    preposition: str
    wording: str


def find_mentions(text: str) -> list[Mention]:
    """The mentions of time in a text, in order."""
    lowered = rest = text.translate(_LOWER)
    words = set(_CUES.findall(lowered))
    found = []
    for cues, pattern, resolver in _SPELLINGS:
        if words.isdisjoint(cues):
            continue
        for match in list(pattern.finditer(rest))[:MOST_MENTIONS]:
            parts = {name: value for name, value in match.groupdict().items() if value}
            if resolver is _weekday:
                parts["tense"] = _tense(lowered[max(match.start() - 80, 0) : match.end() + 80])
            mention = Mention(*match.span(), parts, resolver)
            if mention.readings(_ANY_DAY):
                found.append(mention)
                rest = rest[: match.start()] + "|" * len(match[0]) + rest[match.end() :]
    return sorted(found, key=lambda mention: mention.start)


def relative_dates(text: str, now: datetime) -> list[Dated]:
    """The phrases such as "last week" that can be rewritten as a date."""
    found = []
    for mention in find_mentions(text):
        if not mention.is_relative or mention.resolver is _stretch:
            continue
        # "The next week" counts from some other day, and "today's" cannot take a preposition.
        before, after = text[max(mention.start - 4, 0) : mention.start], text[mention.end :][:1]
        if before.lower() != "the " and after not in ("'", "’", "-", "/"):
            for start, _ in mention.readings(now):
                wording = _wording(mention.parts.get("unit", "day"), start)
                found.append(Dated(mention.start, mention.end, start, *wording))
    return found


def absolute_date(text: str) -> datetime | None:
    """The first date that a text gives with its year as the time of something, without a zone."""
    for mention in find_mentions(text):
        lead = text[max(mention.start - 7, 0) : mention.start] + mention.parts.get("lead", "")
        if "year" in mention.parts and re.search(r"(?i)\b(?:on|in|since|as of) $", lead):
            first, *others = mention.readings(_ANY_DAY)
            is_amount = mention.resolver is _year and re.match(r" ?[a-z%]", text[mention.end :][:2])
            if not others and not is_amount:
                return first.start.replace(tzinfo=None)
    return None


def _wording(unit: str, start: datetime) -> tuple[str, str]:
    if unit == "year":
        return "in", str(start.year)
    if unit == "month":
        return "in", f"{MONTHS[start.month - 1].title()} {start.year}"
    if unit == "day":
        return "on", str(start.date())
    return "in" if unit == "week" else "on", f"the {unit} of {start.date()}"


def _tense(text: str) -> str:
    if _SPEAKS_OF_FUTURE.search(text):
        return "future"
    return "past" if _SPEAKS_OF_PAST.search(text) else "present"


def _days(first: datetime, count: int = 1) -> Period:
    return Period(first, first + timedelta(days=count))


def _months(today: datetime, year: int, month: int, count: int = 1) -> Period:
    start, end = (divmod(year * 12 + month - 1 + more, 12) for more in (0, count))
    return Period(today.replace(start[0], start[1] + 1, 1), today.replace(end[0], end[1] + 1, 1))


def _calendar(parts: Parts, today: datetime) -> list[Period]:
    """A day, month, quarter or season. Without a year, the nearest comes first."""
    if season := parts.get("season"):
        month, count = _SEASONS[season], 3
    elif quarter := parts.get("quarter"):
        month, count = int(quarter) * 3 - 2, 3
    else:
        name = parts["month"]
        month = int(name) if name.isdigit() else [m[:3] for m in MONTHS].index(name[:3]) + 1
        count = 1
    years = range(today.year - YEARS_BACK, today.year + 2)
    periods = []
    for year in [int(parts["year"])] if "year" in parts else years:
        with suppress(ValueError):  # There is no such day.
            first = today.replace(year, month, int(parts.get("day", 1)))
            periods.append(_days(first) if "day" in parts else _months(today, year, month, count))
    past = [period for period in periods if period.end <= today]
    ahead = [period for period in periods if period.start > today]
    if "year" not in parts and (step := _STEPS.get(parts.get("which", ""))):
        return ahead[:1] if step > 0 else past[-1:]
    likely = [period for period in periods if period not in ahead[1:]]
    likely.sort(key=lambda period: max(period.start - today, today - period.end))
    return likely[:1] if parts.get("which") == "this" else likely


def _numeric(parts: Parts, today: datetime) -> list[Period]:
    """03/05/2023 may be in March or in May. Those who write dots put the day first."""
    year = parts["year"] if len(parts["year"]) == 4 else f"20{parts['year']}"
    first, second = parts["first"], parts["second"]
    periods = _calendar({"year": year, "day": first, "month": second}, today)
    if first != second and (parts["mark"] != "." or not periods):
        periods += _calendar({"year": year, "day": second, "month": first}, today)
    return periods


def _year(parts: Parts, today: datetime) -> list[Period]:
    return [_months(today, int(parts["year"]), 1, 12)]


def _named_day(parts: Parts, today: datetime) -> list[Period]:
    return [_shifted("day", _NAMED_DAYS[parts["name"]], today)]


def _shifted(unit: str, count: int, today: datetime) -> Period:
    if unit == "year":
        return _months(today, today.year + count, 1, 12)
    if unit == "month":
        return _months(today, today.year, today.month + count)
    if unit == "day":
        return _days(today + timedelta(days=count))
    monday = today + timedelta(days=7 * count - today.weekday())
    return _days(monday + timedelta(days=5), 2) if unit == "weekend" else _days(monday, 7)


def _days_until(weekday: str, today: datetime) -> int:
    return [name[:3] for name in WEEKDAYS].index(weekday[:3]) - today.weekday()


def _step(parts: Parts, today: datetime) -> list[Period]:
    step = _STEPS[parts["which"]]
    if "unit" in parts:
        is_this = parts["which"] == "this coming" and parts["unit"] == "weekend"
        return [_shifted(parts["unit"], 0 if is_this else step, today)]
    ahead = _days_until(parts["weekday"], today)
    return [_shifted("day", step * (step * ahead % 7 or 7) if step else ahead, today)]


def _weekday(parts: Parts, today: datetime) -> list[Period]:
    """A weekday alone is the last or the next, as the tense around it suggests."""
    ahead = _days_until(parts["weekday"], today) % 7
    days = {"past": [ahead - 7], "future": [ahead], "present": [ahead, ahead - 7]}
    return [_shifted("day", count, today) for count in days[parts["tense"]]]


def _count(parts: Parts) -> int:
    count = parts.get("count", "a")
    return int(count) if count.isdigit() else _COUNTS.get(count, 3)


def _ago(parts: Parts, today: datetime) -> list[Period]:
    return [_shifted(parts["unit"], -_count(parts), today)]


def _hence(parts: Parts, today: datetime) -> list[Period]:
    return [_shifted(parts["unit"], _count(parts), today)]


def _stretch(parts: Parts, today: datetime) -> list[Period]:
    """So many days up to today, or from today on."""
    days = _count(parts) * _DAYS_IN[parts["unit"]]
    return [_days(today if "ahead" in parts else today - timedelta(days=days), days + 1)]


def _spelling(
    cues: str, pattern: str, resolver: Resolver
) -> tuple[list[str], re.Pattern[str], Resolver]:
    # A date is never part of an identifier or a version, such as build-2023-05 or 1.2.2023.4.
    bounded = re.compile(rf"(?<![\w./-]){pattern}(?![^\Wt]|t\D|t$|[./-]\d)")
    return cues.split("|"), bounded, resolver


_ANY_DAY = datetime(2024, 6, 1, tzinfo=UTC)
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_GAP = r"(?:,? of |, ?|[ /-])"
_UNIT = r"(?P<unit>day|week|month|year)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})"
_WEEKDAY = "|".join(WEEKDAYS)
_STEP = r"(?P<which>last|this past|this coming|this|next)"
_SEVERAL = r"(?= \w+ (?:day|week|month|year)s\b)"

# A spelling is tried only on a text that holds one of its cues, which spares most texts all.
_CENTURY, _MONTH_CUES = "19|20", "|".join(month[:3] for month in MONTHS)
_MARKS, _SEASON_CUES = "-|/|.", "|".join(_SEASONS)
_CUES = re.compile(
    rf"(?:19|20)(?=\d\d)|[-/.](?=\d\d?[-/.]\d\d)|day|night|tomorrow"
    rf"|\b(?:{_MONTH_CUES}|{_SEASON_CUES}|ago|last|past|this|next|coming|week|month|year)"
    rf"|(?<=\d)(?:{_MONTH_CUES})"
)
# The more specific come first, and use up their words.
_SPELLINGS = [
    _spelling(_CENTURY, rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _calendar),
    _spelling(_CENTURY, rf"{_YEAR}年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?\w*", _calendar),
    _spelling(
        _MARKS,
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>(?:19|20)?\d\d)",
        _numeric,
    ),
    _spelling(_MONTH_CUES, rf"{_DAY}{_GAP}?{_MONTH}(?:{_GAP}?{_YEAR})?", _calendar),
    _spelling(_MONTH_CUES, rf"{_MONTH}{_GAP}(?:the )?{_DAY}(?:{_GAP}{_YEAR})?", _calendar),
    _spelling(_CENTURY, rf"(?:{_MONTH}|{_SEASON}|q(?P<quarter>[1-4])){_GAP}{_YEAR}", _calendar),
    _spelling(_CENTURY, rf"{_YEAR}[-/](?P<month>\d\d)", _calendar),
    _spelling(_CENTURY, rf"(?P<month>\d\d?)[/.]{_YEAR}", _calendar),
    _spelling(
        f"{_MONTH_CUES}|{_SEASON_CUES}",
        rf"(?!this may)(?:{_STEP}|in|during|of|since|early|late|mid)[ -]"
        rf"(?:{_MONTH}|(?:the )?{_SEASON})",
        _calendar,
    ),
    _spelling(_CENTURY, rf"(?P<lead>(?:in|during|as of|of|since|early|late) ){_YEAR}", _year),
    _spelling("ago", rf"{_COUNT} {_UNIT}s? ago", _ago),
    _spelling(
        "last|past|next|coming",
        rf"(?:(?<!this )past|the last|last{_SEVERAL}|(?P<ahead>the coming|the next(?! day\b)"
        rf"|next{_SEVERAL})) (?:(?P<count>\d{{1,3}}|few|{'|'.join(_COUNTS)}) )?{_UNIT}s?(?! of)",
        _stretch,
    ),
    _spelling("day|week|month|year", rf"in {_COUNT} {_UNIT}s?(?! of)", _hence),
    _spelling(
        "last|this|next",
        rf"{_STEP} (?:(?P<unit>weekend|week|month|year)|(?P<weekday>{_WEEKDAY}|tues|wed|thurs|fri))"
        r"(?! of\b| before)",
        _step,
    ),
    _spelling(
        "day|night|this|tomorrow",
        rf"(?:earlier |the (?=day))?(?P<name>{'|'.join(_NAMED_DAYS)})"
        r"(?: (?:morning|afternoon|evening))?",
        _named_day,
    ),
    _spelling(
        "day", rf"(?<!every )(?<!each )(?P<weekday>{_WEEKDAY})(?! before|,? (?:the )?\|)", _weekday
    ),
]
