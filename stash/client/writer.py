"""Stores turns in the background, and keeps them while Stash is down."""

import atexit
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Hashable
from weakref import WeakValueDictionary

from stash.capture.conversations import Item
from stash.capture.storing import logger, store
from stash.client.transport import Transport
from stash.domain.errors import RateLimitedError, UnavailableError

_MOST_WAITING_CHARACTERS = 32_000_000
_LONGEST_PAUSE_SECONDS = 30.0
_EXIT_SECONDS = 10.0


class Writer:
    """Its thread runs only while there are turns to store."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._reset()

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._waiting: deque[tuple[str, list[Item]]] = deque()
        self._characters = 0
        self._failed_tries = 0
        self._lost = False

    def add(self, namespace: str, items: list[Item]) -> None:
        if not items:
            return
        with self._changed:
            if self._characters > _MOST_WAITING_CHARACTERS:
                self._lose(items, "too many are waiting for Stash")
                return
            if not self._waiting:
                threading.Thread(target=self._drain, name="stash-writer", daemon=True).start()
            self._waiting.append((namespace, items))
            self._characters += _size(items)

    def flush(self, timeout: float | None = 30) -> bool:
        """Wait for the turns so far. False if Stash is down, or refused some since last asked."""
        with self._changed:
            failed = self._failed_tries
            self._changed.notify_all()  # Ends a pause between tries.
            self._changed.wait_for(
                lambda: not self._waiting or self._failed_tries > failed, timeout
            )
            lost, self._lost = self._lost, False
            return not (self._waiting or lost)

    def _drain(self) -> None:
        pause = 0.0
        while True:
            with self._changed:
                namespace, items = self._waiting[0]
            try:
                if store(self._transport.call, namespace, items):
                    self._lost = True
            except RateLimitedError as error:
                time.sleep(error.retry_after)
                continue
            except (UnavailableError, OSError) as error:
                if not pause:
                    logger.warning("Turns are kept until Stash can store them. %s", error)
                pause = min(2 * pause or 0.5, _LONGEST_PAUSE_SECONDS)
                with self._changed:
                    self._failed_tries += 1
                    self._changed.notify_all()
                    self._changed.wait(pause)
                continue
            except Exception as error:
                self._lose(items, str(error))
            pause = 0.0
            with self._changed:
                self._characters -= _size(self._waiting.popleft()[1])
                if not self._waiting:
                    self._changed.notify_all()
                    return

    def _lose(self, items: list[Item], reason: str) -> None:
        self._lost = True
        logger.warning("Stash did not store %d turn(s): %s", len(items), reason)


_writers: WeakValueDictionary[Hashable, Writer] = WeakValueDictionary()


def writer_for(transport: Transport) -> Writer:
    """One a server and key, however many clients are wrapped."""
    return _writers.setdefault(transport.identity, Writer(transport))


def flush(timeout: float = 30) -> bool:
    """Wait until the turns of every wrapped client are stored. False if some are not."""
    deadline = time.monotonic() + timeout
    stored = [writer.flush(deadline - time.monotonic()) for writer in list(_writers.values())]
    return all(stored)


@atexit.register
def _flush_at_exit() -> None:
    if not flush(_EXIT_SECONDS):
        logger.warning("The program is ending with turns that Stash has not stored.")


def _start_afresh() -> None:
    """A forked child has its parent's queues, but not the threads that drain them."""
    for writer in _writers.values():
        writer._reset()


def _size(items: list[Item]) -> int:
    return sum(len(item["content"]) for item in items)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh)
