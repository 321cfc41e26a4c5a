"""A token bucket for each key."""

import time

from stash.domain.errors import RateLimitedError


class RateLimit:
    """Allows `rate` calls a second, and a burst of one second's worth."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._buckets: dict[int, tuple[float, float]] = {}

    def take(self, key_id: int) -> None:
        now = time.monotonic()
        tokens, then = self._buckets.get(key_id, (self._rate, now))
        tokens = min(self._rate, tokens + (now - then) * self._rate)
        if tokens < 1:
            raise RateLimitedError(
                f"This key is over its limit of {self._rate} calls a second (STASH_RATE_LIMIT). "
                "Retry after 1 second.",
                retry_after=1,
            )
        self._buckets[key_id] = tokens - 1, now
