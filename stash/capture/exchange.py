"""One request to a model and its reply, in each API that Stash can add memory to."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar
from uuid import uuid4

from stash.capture.turns import Turn, TurnReader, as_list, as_mapping


class Exchange(ABC):
    """Reads the request's turns at once, since applications go on to change their history."""

    history_field: ClassVar[str] = "messages"

    def __init__(self, body: Mapping[str, Any]) -> None:
        self.body = dict(body)
        history = self.body.get(self.history_field)
        if isinstance(history, Iterator):
            history = self.body[self.history_field] = list(history)
        if isinstance(history, str):
            history = [{"role": "user", "content": history}]
        reader = TurnReader()
        self.turns = [turn for message in as_list(history) for turn in reader.read(message)]
        # A request that ends with the assistant is starting its reply for it.
        while self.turns and self.turns[-1].role == "assistant":
            self.turns.pop()
        self._unread = bytearray()
        self._is_json: bool | None = None
        self._finished = False

    @property
    def earlier(self) -> str:
        """Names the part of the conversation that the provider holds, if any."""
        return ""

    @abstractmethod
    def with_memory(self, block: str) -> dict[str, Any]:
        """The body with the block after the application's own instructions."""

    def reply_turns(self, reply: Mapping[str, Any]) -> list[Turn]:
        reader = TurnReader()
        return [turn for message in self._messages(reply) for turn in reader.read(message)]

    def feed(self, chunk: bytes | None) -> list[Turn]:
        """Take the response's next bytes, or None at its end. Gives the reply once, when whole."""
        if self._finished:
            return []
        self._unread += b"\n" if chunk is None else chunk
        if self._is_json is None and (start := self._unread.lstrip()):
            self._is_json = start.startswith(b"{")
        if self._is_json:
            reply = _decoded(self._unread) if chunk is None else None
        else:
            reply = self._read_events() if chunk is None or b"\n" in chunk else None
        self._finished |= reply is not None
        return self.reply_turns(reply) if reply else []

    def _read_events(self) -> Mapping[str, Any] | None:
        *lines, self._unread = self._unread.split(b"\n")
        replies = (self._event(line[5:].strip()) for line in lines if line.startswith(b"data:"))
        return next(filter(None, replies), None)

    @abstractmethod
    def _messages(self, reply: Mapping[str, Any]) -> list[Any]: ...

    @abstractmethod
    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        """Add a streamed event. The one that completes the reply gives it, as if not streamed."""


class ChatCompletion(Exchange):
    """OpenAI's chat completions. Of several choices, the first is the reply."""

    def __init__(self, body: Mapping[str, Any]) -> None:
        super().__init__(body)
        self._text: list[str] = []
        self._calls: dict[Any, tuple[list[str], list[str]]] = {}

    def with_memory(self, block: str) -> dict[str, Any]:
        messages = as_list(self.body.get("messages"))
        first = as_mapping(messages[0]) if messages else {}
        # Many chat templates allow one system message only, and only at the start.
        if first.get("role") in ("system", "developer"):
            messages[0] = {**first, "content": _followed_by(first.get("content"), block)}
        else:
            messages.insert(0, {"role": "system", "content": block})
        return {**self.body, "messages": messages}

    def _messages(self, reply: Mapping[str, Any]) -> list[Any]:
        choices = as_list(reply.get("choices"))[:1]
        return [{**as_mapping(as_mapping(c).get("message")), "role": "assistant"} for c in choices]

    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        if data == b"[DONE]":
            return self._assembled()
        event = _decoded(data)
        self._finished |= bool(event.get("error"))
        for choice in map(as_mapping, as_list(event.get("choices"))):
            if not choice.get("index"):
                self._add(as_mapping(choice.get("delta")))
                if choice.get("finish_reason"):
                    return self._assembled()
        return None

    def _add(self, delta: Mapping[str, Any]) -> None:
        if isinstance(text := delta.get("content"), str):
            self._text.append(text)
        for call in map(as_mapping, as_list(delta.get("tool_calls"))):
            name, arguments = self._calls.setdefault(call.get("index"), ([], []))
            function = as_mapping(call.get("function"))
            name.append(function.get("name") or "")
            arguments.append(function.get("arguments") or "")

    def _assembled(self) -> Mapping[str, Any] | None:
        calls = [
            {"type": "function", "name": "".join(name), "arguments": "".join(arguments)}
            for name, arguments in self._calls.values()
        ]
        message = {"content": "".join(self._text), "tool_calls": calls}
        return None if self._finished else {"choices": [{"message": message}]}


class Response(Exchange):
    """OpenAI's responses. Instructions are the one input that a later response does not inherit."""

    history_field = "input"

    @property
    def earlier(self) -> str:
        if self.body.get("conversation"):
            # Nothing in such a request tells it from an earlier one of the same words.
            return uuid4().hex
        return self.body.get("previous_response_id") or ""

    def with_memory(self, block: str) -> dict[str, Any]:
        return {**self.body, "instructions": _followed_by(self.body.get("instructions"), block)}

    def _messages(self, reply: Mapping[str, Any]) -> list[Any]:
        return as_list(reply.get("output"))

    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        event = _decoded(data)
        ended = event.get("type") in ("response.completed", "response.incomplete")
        return as_mapping(event.get("response")) if ended else None


class Message(Exchange):
    """Anthropic's messages."""

    def __init__(self, body: Mapping[str, Any]) -> None:
        super().__init__(body)
        if isinstance(system := self.body.get("system"), Iterator):
            self.body["system"] = list(system)
        self._blocks: dict[int, tuple[Mapping[str, Any], list[str]]] = {}

    def with_memory(self, block: str) -> dict[str, Any]:
        return {**self.body, "system": _followed_by(self.body.get("system"), block)}

    def _messages(self, reply: Mapping[str, Any]) -> list[Any]:
        return [reply]

    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        match _decoded(data):
            case {"type": "content_block_start", "index": index, "content_block": block}:
                self._blocks[index] = (block, [block.get("text") or ""])
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                self._blocks[index][1].append(delta.get("text") or delta.get("partial_json") or "")
            case {"type": "message_stop"}:
                content = [_filled(block, "".join(got)) for block, got in self._blocks.values()]
                return {"role": "assistant", "content": content}
        return None


_BY_PATH: dict[str, type[Exchange]] = {
    "/chat/completions": ChatCompletion,
    "/responses": Response,
    "/v1/messages": Message,
}


def exchange_for(path: str, body: Any) -> Exchange | None:
    """None for a request that is not a turn of a conversation."""
    kind = _BY_PATH.get(path.partition("?")[0])
    return kind(body) if kind and isinstance(body, Mapping) else None


def _followed_by(instructions: Any, block: str) -> Any:
    if isinstance(instructions, list | tuple):
        return [*instructions, {"type": "text", "text": block}]
    return f"{instructions}\n\n{block}" if instructions else block


def _filled(block: Mapping[str, Any], streamed: str) -> Mapping[str, Any]:
    field = "text" if block.get("type") == "text" else "input"
    return {**block, field: streamed} if streamed else block


def _decoded(data: bytearray) -> Mapping[str, Any]:
    with suppress(ValueError):
        return as_mapping(json.loads(data))
    return {}
