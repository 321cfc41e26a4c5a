"""Durations as people write them: `90s`, `5m`, `1h30m`, `7d`."""

import re
from datetime import timedelta

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d|w) ?"
_LONGEST = timedelta(days=36_500)


def parse_duration(text: str) -> timedelta:
    """A bare number counts seconds."""
    text = text.strip().lower()
    if text[-1:].isdigit() and not re.search("[a-z]", text):
        text += "s"
    if re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_PART, text))
        if 0.001 <= seconds <= _LONGEST.total_seconds():
            return timedelta(seconds=seconds)
    raise ValueError("write a duration such as 90s, 5m or 168h, between 1ms and 100 years")
