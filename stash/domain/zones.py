"""The caller's time zone."""

from datetime import datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo


def read_time_zone(name: str) -> tzinfo:
    """An offset such as -07:00, or a name such as Europe/Lisbon."""
    offset = time.fromisoformat(f"00:00{name}").tzinfo if name[:1] in ("+", "-") else None
    return offset or ZoneInfo(name)


def local_time(moment: datetime, utc_offset: int | None) -> datetime:
    """The moment on the caller's clock or, if no caller has shown one, on the server's."""
    zone = None if utc_offset is None else timezone(timedelta(minutes=utc_offset))
    return moment.astimezone(zone)
