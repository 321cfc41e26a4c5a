"""Which turns of a conversation are new, and the `ref` that stores each of them once.

Applications send the whole history with every request, or a window of it. A turn's ref comes from
its words and how often they came before it in the request, so a turn that is sent again, by any
process, lands on an episode that exists. Once a window has dropped the first "yes", a second one
would land there too: `Conversations` tells them apart by what came before each.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any
from uuid import uuid4

from stash.capture.exchange import Exchange
from stash.capture.notes import Notes
from stash.capture.turns import Turn

Item = dict[str, Any]

_REMEMBERED_TURNS = 20_000


class Conversations(Notes[str]):
    """The turns that this process saw last, as hashes."""

    def __init__(self) -> None:
        super().__init__(_REMEMBERED_TURNS)


class Recording:
    """The episodes of one exchange. `place` tells one server's namespace from any other."""

    def __init__(
        self,
        conversations: Conversations,
        place: Hashable,
        exchange: Exchange,
        source: str,
        session: str | None,
    ) -> None:
        self._conversations = conversations
        self._place = place
        self._turns = exchange.turns
        self._labels = {"source": source, "session": session}
        self._conversation = _digest(session or "", exchange.earlier)
        self._context = self._conversation
        self._times_said: Counter[str] = Counter()
        self._time = datetime.now(UTC)

    def of_request(self) -> list[Item]:
        """The turns since the last reply, and any before it that this process has not seen."""
        replies = (place for place, turn in enumerate(self._turns) if turn.role == "assistant")
        history = max(replies, default=-1) + 1
        if self._turns and not history:
            self._context = self._opening(self._turns[0])
        items = (self._item(turn, is_new=n >= history) for n, turn in enumerate(self._turns))
        return list(filter(None, items))

    def of_reply(self, turns: Iterable[Turn]) -> list[Item]:
        self._time = max(self._time, datetime.now(UTC))
        return list(filter(None, (self._item(turn, is_new=True) for turn in turns)))

    def not_stored(self, items: Iterable[Item]) -> None:
        """Let a later request's history bring these again."""
        for item in items:
            self._conversations.drop((self._place, item["ref"]))

    def _opening(self, turn: Turn) -> str:
        """Without a history, the same words twice running are a retry, and otherwise new."""
        key, words = (self._place, self._conversation), _words(turn)
        opening = words + uuid4().hex
        last = self._conversations.note(key, opening)
        if last and last.startswith(words):
            return last
        self._conversations.drop(key)
        self._conversations.note(key, opening)
        return opening

    def _item(self, turn: Turn, *, is_new: bool) -> Item | None:
        words = _words(turn)
        self._times_said[words] += 1
        self._context = _digest(self._context, words)
        ref = f"turn:{_digest(self._conversation, words, str(self._times_said[words]))}"
        first_context = self._conversations.note((self._place, ref), self._context)
        if first_context and not is_new:
            return None
        if first_context and first_context != self._context:
            ref = f"turn:{self._context}"
        # Distinct times keep the turns in order.
        self._time += timedelta(microseconds=1)
        when = self._time.isoformat()
        return dict(self._labels, content=turn.text, role=turn.role, ref=ref, occurred_at=when)


def _words(turn: Turn) -> str:
    """Applications trim and rejoin a reply before they send it back."""
    return _digest(turn.role, "".join(turn.text.split()))


def _digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=16).hexdigest()
