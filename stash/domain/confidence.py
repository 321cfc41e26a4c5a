"""Confidence: a function of independent evidence and of the time since it was stored."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

# Below this, a statement counts as an inference or a guess rather than as someone's word.
STATED = 0.7
# No single piece of evidence is certain, so a second always adds something.
HIGHEST_WEIGHT = 0.95
COUNTED_OCCASIONS = 8

_DIGITS = 6
_MARGIN = 0.05


def occasion(session: str | None, occurred_at: datetime) -> str:
    """Evidence from one session, or from one day without a session, counts once."""
    return f"session {session}" if session else f"day {occurred_at.astimezone(UTC):%Y-%m-%d}"


def combine(evidence: Iterable[tuple[str, float]]) -> float:
    """The chance that at least one occasion is right, from each occasion's best weight."""
    best: dict[str, float] = {}
    for name, weight in evidence:
        best[name] = max(best.get(name, 0.0), min(weight, HIGHEST_WEIGHT))
    counted = sorted(best.values(), reverse=True)[:COUNTED_OCCASIONS]
    return round(1 - math.prod(1 - weight for weight in counted), _DIGITS)


class Support(NamedTuple):
    """What one episode, or one occasion, adds to a fact."""

    session: str | None
    occurred_at: datetime
    weight: float
    stored_at: datetime
    expires_at: datetime | None


class Strength(NamedTuple):
    """A record's confidence before decay."""

    strength: float
    stated: bool
    reinforced_at: datetime


def weigh(supports: Iterable[Support]) -> Strength:
    given = list(supports)
    return Strength(
        combine((occasion(one.session, one.occurred_at), one.weight) for one in given),
        stated=any(one.weight >= STATED for one in given),
        reinforced_at=max(one.stored_at for one in given),
    )


def last_expiry(supports: Iterable[Support]) -> datetime | None:
    """When the last source expires, or None if one never does."""
    expiries = [one.expires_at for one in supports]
    return max(filter(None, expiries)) if all(expiries) else None


class Faded(NamedTuple):
    confidence: float
    expired: bool
    # The end of the last whole period applied, or None if confidence will fall no further.
    decayed_at: datetime | None


@dataclass(frozen=True, slots=True)
class Decay:
    window: timedelta
    factor: float
    threshold: float

    def fade(self, start: Strength, now: datetime) -> Faded:
        """What someone stated levels off above the threshold; anything else expires below it."""
        strength, stated, reinforced_at = start
        periods = max((now - reinforced_at) // self.window, 0)
        confidence = strength * self.factor**periods
        if stated:
            level = min(strength, max(strength / 2, self.threshold + _MARGIN))
            if confidence <= level:
                return Faded(round(level, _DIGITS), False, None)
        elif periods and confidence < self.threshold:
            # One step below the threshold, however late the worker comes to look.
            return Faded(round(min(strength, self.threshold) * self.factor, _DIGITS), True, None)
        return Faded(round(confidence, _DIGITS), False, reinforced_at + periods * self.window)
