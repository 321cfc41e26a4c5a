"""Anthropic's messages, whose thinking blocks are bound to all that came before them.

The API refuses a thinking block if the system prompt or an earlier message has changed since it
was written. An application's history lacks the memories that were added to earlier requests, so
they are noted under the signatures of each reply's thinking, and added again in the same places.
Where that note is missing, as after a restart, the earlier thinking is left out instead.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from stash.capture.exchange import Exchange, Recall, decoded, followed_by, last_question
from stash.capture.notes import Notes
from stash.capture.turns import Turn, as_list, as_mapping


class _Changes(NamedTuple):
    """How the request that was sent differs from the application's."""

    profile: str
    relevant: Mapping[int, str]  # By the index of the message that each block follows.
    thinking_from: int  # Thinking is left out of the messages before this one.
    reply_index: int


_changes_by_signature = Notes[_Changes](5000)


class Message(Exchange):
    """One request to `/v1/messages` and its reply."""

    def __init__(self, body: Mapping[str, Any]) -> None:
        super().__init__(body)
        if isinstance(system := self.body.get("system"), Iterator):
            self.body["system"] = list(system)
        self._blocks: dict[int, tuple[dict[str, Any], list[str]]] = {}
        self._sent: tuple[Hashable, _Changes] | None = None

    def with_memory(self, recall: Recall, place: Hashable) -> dict[str, Any]:
        messages = as_list(self.body.get("messages"))
        changes = self._changes(messages, recall, place)
        self._sent = place, changes
        sent = []
        for index, message in enumerate(map(as_mapping, messages)):
            content = message.get("content")
            if index < changes.thinking_from and any(_signatures(message)):
                content = [block for block in as_list(content) if not _signature(block)]
                if not content:
                    continue
            sent.append({**message, "content": followed_by(content, changes.relevant.get(index))})
        system = followed_by(self.body.get("system"), changes.profile)
        return {**self.body, "messages": sent, **({"system": system} if system else {})}

    def _changes(self, messages: list[Any], recall: Recall, place: Hashable) -> _Changes:
        signed = [(n, name) for n, message in enumerate(messages) for name in _signatures(message)]
        bound, signature = signed[-1] if signed else (-1, "")
        asked, end = last_question(messages), len(messages)
        earlier = _changes_by_signature.note((place, signature))
        if earlier is None or earlier.reply_index != bound:
            blocks = recall(())
            return _Changes(blocks.profile, {asked: blocks.relevant}, bound + 1, end)
        relevant = dict(earlier.relevant)
        if asked > bound:
            relevant[asked] = recall([earlier.profile, *relevant.values()]).relevant
        return earlier._replace(relevant=relevant, reply_index=end)

    def reply_turns(self, reply: Mapping[str, Any]) -> list[Turn]:
        if self._sent:
            place, changes = self._sent
            for signature in _signatures(reply):
                _changes_by_signature.note((place, signature), changes)
        return super().reply_turns(reply)

    def _messages(self, reply: Mapping[str, Any]) -> list[Any]:
        return [reply]

    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        match decoded(data):
            case {"type": "content_block_start", "index": index, "content_block": block}:
                self._blocks[index] = (block, [block.get("text") or ""])
            case {"type": "content_block_delta", "index": index, "delta": {"signature": signature}}:
                self._blocks[index][0]["signature"] = signature
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                self._blocks[index][1].append(delta.get("text") or delta.get("partial_json") or "")
            case {"type": "message_stop"}:
                content = [_filled(block, "".join(got)) for block, got in self._blocks.values()]
                return {"role": "assistant", "content": content}
        return None


def _signatures(message: Any) -> Iterator[int]:
    return filter(None, map(_signature, as_list(as_mapping(message).get("content"))))


def _signature(block: Any) -> int | None:
    """A hash of what identifies a thinking block, which runs to kilobytes."""
    match as_mapping(block):
        case {"type": "thinking", "signature": str(signature)} if signature:
            return hash(signature)
        case {"type": "redacted_thinking", "data": str(data)}:
            return hash(data)
    return None


def _filled(block: Mapping[str, Any], streamed: str) -> Mapping[str, Any]:
    field = "text" if block.get("type") == "text" else "input"
    return {**block, field: streamed} if streamed else block
