"""The time that a query asks about, and the days that a note tells of."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from asyncpg import Range

from stash.database.queries import Connection
from stash.domain.english.periods import Mention, Period, find_mentions
from stash.domain.english.search import AHEAD, RECENT
from stash.domain.zones import local_time, read_time_zone
from stash.recall.options import Options

MOST_PERIODS = 8
# Dates are looked for in this much of each end of a long query.
READ_CHARACTERS = 1000
# A note that names a year or a season is found by that word, and not on each of its days.
LONGEST_TOLD = timedelta(days=32)
_EVER = timedelta(days=365 * 500)


class Times(NamedTuple):
    now: datetime
    # The periods that the query names, and the words that name a time.
    periods: list[Period]
    phrases: list[str]
    # What to list if the query is about nothing else.
    listed: list[Period]
    wants_future: bool = False
    # Whether its words may also be meant as words, as "Friday" may.
    is_ambiguous: bool = False


async def read_times(
    connection: Connection, namespace_ids: Sequence[int], text: str, options: Options
) -> Times:
    if len(text) > 2 * READ_CHARACTERS:
        text = f"{text[:READ_CHARACTERS]}\n{text[-READ_CHARACTERS:]}"
    mentions, recent, ahead = find_mentions(text), RECENT.findall(text), AHEAD.findall(text)
    now = options.as_of or datetime.now(UTC)
    if options.timezone:
        now = now.astimezone(read_time_zone(options.timezone))
    elif (mentions or ahead) and not options.as_of:
        offset = await connection.value("search.latest_offset", namespace_ids=namespace_ids)
        now = local_time(now, offset)
    periods = []
    for mention in mentions:
        readings = mention.readings(now)
        if "since " in text[max(mention.start - 6, 0) : mention.start + 6].lower():
            readings = [Period(start, now) for start, _ in readings if start < now][:1]
        periods += readings
    periods = listed = list(dict.fromkeys(periods))[:MOST_PERIODS]
    if ahead:
        today = now.replace(hour=0, minute=0, second=0, microsecond=0)
        coming = [Period(max(start, today), end) for start, end in periods if end > today]
        periods = listed = coming or [Period(today, today + _EVER)]
    elif recent and not periods:
        listed = [Period(now - _EVER, now)]
    phrases = [text[mention.start : mention.end] for mention in mentions] + recent + ahead
    is_ambiguous = not ahead and not any(mention.is_relative for mention in mentions)
    return Times(now, periods, phrases, listed, bool(ahead), is_ambiguous)


def told_periods(mentions: Sequence[Mention], said_at: datetime) -> list[Period]:
    """The likeliest reading of each mention."""
    periods = (period for mention in mentions for period in mention.readings(said_at)[:1])
    return [period for period in periods if period.end - period.start <= LONGEST_TOLD]


def as_ranges(periods: Sequence[Period]) -> "list[Range[datetime]]":
    return [Range(start, end) for start, end in periods]
