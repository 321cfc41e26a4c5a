"""Sends captured turns to Stash in requests that stay within its limits."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from stash.domain import limits
from stash.domain.errors import ConflictError, InvalidInputError

logger = logging.getLogger("stash.client")

Call = Callable[[str, Mapping[str, Any]], object]

_BATCH_ITEMS = 100
# JSON spells a character in at most 12 bytes.
_BATCH_CHARACTERS = limits.REQUEST_BYTES // 16


def store(call: Call, namespace: str, items: Iterable[Mapping[str, Any]]) -> int:
    """Store the items, and return how many Stash refused.

    Every item has a `ref`, so after a failure all of them can be sent again.
    """
    return sum(_store_batch(call, namespace, batch) for batch in _batches(items))


def _store_batch(call: Call, namespace: str, batch: list[Mapping[str, Any]]) -> int:
    try:
        call("remember_many", {"namespace": namespace, "items": batch})
    except (ConflictError, InvalidInputError) as error:
        if middle := len(batch) // 2:
            halves = (batch[:middle], batch[middle:])
            return sum(_store_batch(call, namespace, half) for half in halves)
        if not isinstance(error, ConflictError):  # A ref that is taken: the turn is there.
            logger.warning("Stash refused a turn: %s", error)
            return 1
    return 0


def _batches(items: Iterable[Mapping[str, Any]]) -> Iterator[list[Mapping[str, Any]]]:
    batch: list[Mapping[str, Any]] = []
    size = 0
    for item in items:
        size += len(item["content"])
        if batch and (len(batch) == _BATCH_ITEMS or size > _BATCH_CHARACTERS):
            yield batch
            batch, size = [], len(item["content"])
        batch.append(item)
    if batch:
        yield batch
