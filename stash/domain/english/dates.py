"""Dates in a sentence, worked out from when it was said."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from stash.domain.english.lexicon import MONTHS, NUMBERS, WEEKDAYS

_MONTH = "|".join(MONTHS)
_WEEKDAY = "|".join([*WEEKDAYS, "tues", "wed", "thurs", "fri"])
_COUNT = "|".join([r"\d{1,3}", "an?", *NUMBERS])
_DAYS = {
    **{"the day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1},
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1}
_RELATIVE = re.compile(
    rf"""(?<![\w/.-])(?<!the\ )(?:
        (?:earlier\ )?(?P<day>{"|".join(map(re.escape, _DAYS))})(?:\ (?:morning|afternoon|evening))?
      | (?P<count>{_COUNT})\ (?P<unit>day|week|month|year)s?\ ago
      | (?P<step>last|this\ past|this|next)\ (?P<period>weekend|week|month|year|{_WEEKDAY})
    )(?![\w/'’-])""",
    re.VERBOSE | re.IGNORECASE,
)
_ABSOLUTE = re.compile(
    rf"""\b(?:on|in|since|as\ of)\ (?:
        (?P<iso>\d{{4}}-\d\d-\d\d)
      | (?:(?P<before>\d\d?)(?:st|nd|rd|th)?\ )?(?P<month>{_MONTH})
        (?:\ (?P<after>\d\d?)(?:st|nd|rd|th)?)?,?\ (?P<year>[12]\d{{3}})
      | (?P<only_year>(?:19|20)\d\d)(?!\ ?[a-z%])
    )(?![\w-])""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Dated:
    start: int
    end: int
    # The start of the period that the words name.
    date: datetime
    # The same in words that hold whenever they are read: "on" and "2024-02-29".
    preposition: str
    wording: str


def relative_dates(text: str, now: datetime) -> list[Dated]:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    found = []
    for match in _RELATIVE.finditer(text):
        try:
            found.append(Dated(match.start(), match.end(), *_resolve(match, today)))
        except (ValueError, OverflowError, KeyError):
            continue  # Beyond the calendar, or letters that only fold to English: left as written.
    return found


def absolute_date(text: str) -> datetime | None:
    """The first date that is given with its year, without a zone."""
    match = _ABSOLUTE.search(text)
    if not match:
        return None
    try:
        if match["iso"]:
            return datetime.fromisoformat(match["iso"])
        month = MONTHS.index(match["month"].lower()) + 1 if match["month"] else 1
        day = int(match["before"] or match["after"] or 1)
        return datetime.fromisoformat(f"{match['year'] or match['only_year']}-{month:02}-{day:02}")
    except ValueError:
        return None


def _resolve(match: re.Match[str], today: datetime) -> tuple[datetime, str, str]:
    if match["day"]:
        return _shift(today, "day", _DAYS[match["day"].lower()])
    if match["count"]:
        count = match["count"].lower()
        back = int(count) if count.isdigit() else NUMBERS.get(count, 1)
        return _shift(today, match["unit"].lower(), -back)
    step, period = _STEPS[match["step"].lower()], match["period"].lower()
    if period == "weekend":
        saturday = today + timedelta(days=5 - today.weekday() + 7 * step)
        return saturday, "on", f"the weekend of {saturday.date()}"
    if period in ("week", "month", "year"):
        return _shift(today, period, step)
    ahead = [day[:3] for day in WEEKDAYS].index(period[:3]) - today.weekday()
    return _shift(today, "day", step * (step * ahead % 7 or 7) if step else ahead)


def _shift(today: datetime, unit: str, count: int) -> tuple[datetime, str, str]:
    if unit == "day":
        day = today + timedelta(days=count)
        return day, "on", str(day.date())
    if unit == "week":
        monday = today + timedelta(days=7 * count - today.weekday())
        return monday, "in", f"the week of {monday.date()}"
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + count, 12)
        return today.replace(year, month + 1, 1), "in", f"{MONTHS[month].title()} {year}"
    return today.replace(today.year + count, 1, 1), "in", str(today.year + count)
