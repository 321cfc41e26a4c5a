"""A small memory of this process's own, for what one request needs to know of an earlier one."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Notes(Generic[Value]):
    """Keeps the notes that were used last. Threads may share it."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: OrderedDict[Hashable, Value] = OrderedDict()
        self._lock = threading.Lock()

    def note(self, key: Hashable, value: Value | None = None) -> Value | None:
        """Return what was noted under the key before. If nothing was, note the value."""
        with self._lock:
            before = self._entries.pop(key, None)
            if (kept := value if before is None else before) is not None:
                self._entries[key] = kept
            if len(self._entries) > self._most:
                self._entries.popitem(last=False)
            return before

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)
