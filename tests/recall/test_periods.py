"""Queries about a time, and notes that tell of one."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from stash.domain.errors import InvalidInputError

MONDAY = "2027-01-04T12:00:00Z"
NOTES = {
    "Yesterday I did nothing at all": "2026-11-02T10:00:00Z",
    "Vet on 12 January at 10": "2026-12-10T10:00:00Z",
    "Deploys freeze every Friday": "2026-12-11T10:00:00Z",
    "Repotted the fig": "2026-12-29T10:00:00Z",
    "Mended the gate": "2027-01-03T10:00:00Z",
    "What did I do yesterday?": "2027-01-04T09:00:00Z",
    "Dentist tomorrow": "2027-01-04T10:00:00Z",
}


async def contents(stash, query, **arguments):
    hits = await stash.call("recall", query=query, min_score=0.3, **arguments)
    return [hit["content"] for hit in hits]


async def test_a_query_about_a_period_alone_lists_it(stash):
    items = [{"content": text, "occurred_at": at} for text, at in NOTES.items()]
    await stash.call("remember_many", items=items)
    for query, expected in {
        "what did I do yesterday?": ["Mended the gate"],
        "last week": ["Mended the gate", "Repotted the fig"],
        "what is coming up next week?": ["Vet on 12 January at 10"],
        "anything upcoming?": ["Dentist tomorrow", "Vet on 12 January at 10"],
        "what happened on 29 December?": ["Repotted the fig"],
        "what did we do three days ago?": [],
    }.items():
        assert await contents(stash, query, as_of=MONDAY) == expected, query
    assert "freeze" in (await contents(stash, "Friday", as_of=MONDAY))[0]
    for query in ("recent notes", "continue where we left off"):
        found = await contents(stash, query, as_of=MONDAY, limit=3)
        assert found == ["Dentist tomorrow", "Mended the gate", "Repotted the fig"]
    found = await contents(stash, "last week", as_of=MONDAY, until="2026-12-31")
    assert found == ["Repotted the fig"]


async def test_a_note_is_preferred_for_the_day_that_it_tells_of(stash):
    for day in ("12 January", "3 February", "20 December"):
        await stash.remember(f"Vet on {day}", occurred_at="2026-12-10")
    assert "January" in (await contents(stash, "Is the vet next week?", as_of=MONDAY))[0]
    assert "February" in (await contents(stash, "Is the vet next month?", as_of=MONDAY))[0]


async def test_today_is_the_callers_day(stash):
    await stash.remember("Mended the gate", occurred_at="2027-01-04T03:00:00Z")
    for zone, day in {"UTC": "today", "-07:00": "yesterday", "America/Denver": "yesterday"}.items():
        assert await contents(stash, day, as_of=MONDAY, timezone=zone) == ["Mended the gate"]
    assert await contents(stash, "today", as_of="2027-01-04T05:00:00-07:00") == []
    for zone in ("Mars/Olympus", "../etc", "+99"):
        with pytest.raises(InvalidInputError, match="timezone: give a time zone"):
            await stash.call("recall", query="today", timezone=zone)


@pytest.mark.parametrize("hours", [-11, 13])
async def test_the_latest_offset_written_is_the_default_zone(stash, hours):
    now = datetime.now(UTC).astimezone(timezone(timedelta(hours=hours)))
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    await stash.remember("Late", occurred_at=str(midnight - timedelta(seconds=1)))
    await stash.remember("Early", occurred_at=str(midnight))
    assert await contents(stash, "today") == ["Early"]
