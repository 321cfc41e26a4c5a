"""Dates as files spell them. What could mean two days is settled by the file, or refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Literal, get_args

from stash.domain.errors import InvalidInputError

DateOrder = Literal["dmy", "mdy", "ymd"]

_NUMBER = re.compile(r"\d{1,20}(?:\.\d{1,12})?")
_NUMERIC_DATE = re.compile(r"(?<![\d:.])(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])")
# 14.30 or 14h30 after a date, which both parsers would take for a decimal or a duration.
_DOTTED_TIME = re.compile(r"(?<=[\d,][ T])\d{1,2}[.h]\d\d(?:\.\d\d)?(?![\d.])")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
# dateutil reads GMT+1 as POSIX does, an hour west. JavaScript adds the zone's name in brackets.
_ZONE_NOISE = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)| \(.*\)$|(?<=[+-]\d{4}) [A-Z]{3,5}$")
# Only abbreviations with one meaning: CST, IST and BST each have several.
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
}
_LONGEST = 80
_EARLIEST_EPOCH = 10**8


class Dates:
    """Reads the dates of one file, each of which can rule out an order of day, month and year."""

    def __init__(self, order: DateOrder | None = None) -> None:
        self.orders: list[DateOrder] = [order] if order else list(get_args(DateOrder))
        # The first text that the orders still possible read differently.
        self.doubtful: str | None = None

    def read(self, value: object) -> datetime | None:
        text = " ".join(str("" if value is None else value).split())
        if not text:
            return None
        with suppress(ValueError, OverflowError, OSError):
            moment = self._parse(text)
            # The offset stays, because "yesterday" in the text counts from the writer's day.
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
            moment.utcoffset()  # Raises if it is a day or more.
            if 1000 <= moment.year <= 9000:
                return moment
        raise InvalidInputError(
            f"{text[:_LONGEST]!r} is not a full date. Write it as 2024-03-01 or "
            "2024-03-01T09:30:00Z."
        )

    def _parse(self, text: str) -> datetime:
        if len(text) > _LONGEST:
            raise ValueError(text)
        if _NUMBER.fullmatch(text) and not (len(text) == 8 and text.isdigit()):
            return _from_epoch(text)
        text = _DOTTED_TIME.sub(lambda time: re.sub("[.h]", ":", time[0]), text)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if numeric := _NUMERIC_DATE.search(text):
            return _spelled(text.replace(numeric[0], self._day(numeric).isoformat(), 1))
        if _MONTH_NAME.search(text):
            return _spelled(text)
        raise ValueError(text)

    def _day(self, numeric: re.Match[str]) -> date:
        parts = numeric[1], numeric[3], numeric[4]
        if len(parts[0]) == 4:
            return date(*map(int, parts))
        readings = {order: day for order in get_args(DateOrder) if (day := _as(order, parts))}
        if not readings:
            raise ValueError(numeric[0])
        possible = [order for order in self.orders if order in readings]
        if not possible:
            raise InvalidInputError(
                f"{numeric[0]!r} is not in the order {' or '.join(self.orders)}, as the other "
                "dates are. Write the dates in one way, best as 2024-03-01."
            )
        self.orders = possible
        if len({readings[order] for order in possible}) > 1:
            self.doubtful = self.doubtful or numeric[0]
        return readings[possible[0]]


def _as(order: DateOrder, parts: tuple[str, str, str]) -> date | None:
    named = dict(zip(order, parts, strict=True))
    year_code = "%Y" if len(named["y"]) == 4 else "%y"
    try:
        return datetime.strptime("{y} {m} {d} Z".format(**named), f"{year_code} %m %d %z").date()
    except ValueError:
        return None


def _from_epoch(text: str) -> datetime:
    seconds = float(text)
    if seconds < _EARLIEST_EPOCH:
        raise InvalidInputError(
            f"{text} is a number, not a date. If it is a spreadsheet's day number, format the "
            "column as a date and save the file again."
        )
    # Milliseconds, microseconds or nanoseconds.
    while seconds >= _EARLIEST_EPOCH * 1000:
        seconds /= 1000
    if seconds > 2**32:
        raise ValueError(text)
    return datetime.fromtimestamp(seconds, UTC)


def _spelled(text: str) -> datetime:
    from dateutil.parser import parse

    text = _ZONE_NOISE.sub("", text)
    # A part that the text leaves out would come from the default, and so differ.
    first, second = (
        parse(text, default=datetime(year, month, month, tzinfo=UTC), tzinfos=_offset)
        for year, month in ((2000, 1), (2004, 3))
    )
    if first != second:
        raise ValueError(text)
    moment: datetime = first
    return moment


def _offset(name: str | None, seconds: int | None) -> int:
    if seconds is not None or name is None:
        return seconds or 0
    if name not in _ZONE_HOURS:
        raise InvalidInputError(f"the time zone {name} is unclear. Write its offset, as in +02:00.")
    return _ZONE_HOURS[name] * 3600
