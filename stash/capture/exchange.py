"""One request to a model and its reply, and the two kinds that OpenAI's API has."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar
from uuid import uuid4

from stash.capture.notes import Notes
from stash.capture.relevant import Blocks
from stash.capture.turns import Turn, TurnReader, as_list, as_mapping

# Takes the blocks that the conversation carries already.
Recall = Callable[[Sequence[str]], Blocks]

# A response's calls to Stash, for the next request, which may hold only their results.
_stash_calls = Notes[set[str]](5000)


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
        reader = TurnReader(_stash_calls.note(str(self.body.get("previous_response_id"))) or ())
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

    @property
    def user(self) -> Any:
        """The id of the person for whom the request is made, if it gives one."""
        given = (
            self.body.get("user"),
            self.body.get("safety_identifier"),
            as_mapping(self.body.get("metadata")).get("user_id"),
        )
        return next((user for user in given if user not in (None, "")), None)

    @abstractmethod
    def with_memory(self, recall: Recall, place: Hashable) -> dict[str, Any]:
        """The body with the profile after its instructions, and the rest after the user's words.

        What changes with each question comes last, so that a provider's prompt cache holds.
        `place` is equal for two requests that may read the same memories.
        """

    def reply_turns(self, reply: Mapping[str, Any]) -> list[Turn]:
        reader = TurnReader()
        turns = [turn for message in self._messages(reply) for turn in reader.read(message)]
        if reader.stash_calls and reply.get("id"):
            _stash_calls.note(reply["id"], reader.stash_calls)
        return turns

    def feed(self, chunk: bytes | None) -> list[Turn]:
        """Take the response's next bytes, or None at its end. Gives the reply once, when whole."""
        if self._finished:
            return []
        self._unread += b"\n" if chunk is None else chunk
        if self._is_json is None and (start := self._unread.lstrip()):
            self._is_json = start.startswith(b"{")
        if self._is_json:
            reply = decoded(self._unread) if chunk is None else None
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
        self._calls: list[dict[str, Any]] = []

    def with_memory(self, recall: Recall, place: Hashable) -> dict[str, Any]:
        profile, relevant = recall(())
        messages = _after_question(as_list(self.body.get("messages")), relevant)
        first = as_mapping(messages[0]) if messages else {}
        # Many chat templates allow one system message only, and only at the start.
        if profile and first.get("role") in ("system", "developer"):
            messages[0] = {**first, "content": followed_by(first.get("content"), profile)}
        elif profile:
            messages.insert(0, {"role": "system", "content": profile})
        return {**self.body, "messages": messages}

    def _messages(self, reply: Mapping[str, Any]) -> list[Any]:
        choices = as_list(reply.get("choices"))[:1]
        return [{**as_mapping(as_mapping(c).get("message")), "role": "assistant"} for c in choices]

    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        if data == b"[DONE]":
            return self._assembled()
        event = decoded(data)
        self._finished |= bool(event.get("error"))
        for choice in map(as_mapping, as_list(event.get("choices"))):
            if not choice.get("index"):
                self._add(as_mapping(choice.get("delta")))
                if choice.get("finish_reason"):
                    return self._assembled()
        return None

    def _add(self, delta: Mapping[str, Any]) -> None:
        content = delta.get("content")
        # Mistral sends a list of parts, of which some are reasoning.
        parts = (part for part in map(as_mapping, as_list(content)) if part.get("type") == "text")
        texts = (content, *(part.get("text") for part in parts))
        self._text += [text for text in texts if isinstance(text, str)]
        for piece in map(as_mapping, as_list(delta.get("tool_calls"))):
            function = as_mapping(piece.get("function"))
            name, call = function.get("name"), self._call_continued_by(piece)
            if call is None:
                call = {"index": piece.get("index"), "id": piece.get("id"), "name": "", "parts": []}
                self._calls.append(call)
            if name and name != call["name"]:
                call["name"] += name
            call["parts"].append(function.get("arguments") or "")

    def _call_continued_by(self, piece: Mapping[str, Any]) -> dict[str, Any] | None:
        """Gemini gives its calls no index, or the same one, so a name can also start a call."""
        index, call_id = piece.get("index"), piece.get("id")
        call = next((c for c in reversed(self._calls) if index in (None, c["index"])), None)
        if call and as_mapping(piece.get("function")).get("name"):
            is_complete = index is None or "".join(call["parts"]).endswith("}")
            return None if (call_id != call["id"] if call_id else is_complete) else call
        return call

    def _assembled(self) -> Mapping[str, Any] | None:
        calls = [
            {"type": "function", "name": call["name"], "arguments": "".join(call["parts"])}
            for call in self._calls
        ]
        message = {"content": "".join(self._text), "tool_calls": calls}
        return None if self._finished else {"choices": [{"message": message}]}


class Response(Exchange):
    """OpenAI's responses."""

    history_field = "input"

    @property
    def earlier(self) -> str:
        if self.body.get("conversation"):
            # Nothing in such a request tells it from an earlier one of the same words.
            return uuid4().hex
        return self.body.get("previous_response_id") or ""

    def with_memory(self, recall: Recall, place: Hashable) -> dict[str, Any]:
        profile, relevant = recall(())
        body, given = dict(self.body), self.body.get("input")
        if self.earlier:
            # The provider keeps every input, so blocks would pile up there. Instructions do not.
            profile = followed_by(profile, relevant)
        elif isinstance(given, str):
            body["input"] = followed_by(given, relevant)
        elif relevant:
            body["input"] = _after_question(as_list(given), relevant, "input_text")
        if profile:
            body["instructions"] = followed_by(body.get("instructions"), profile)
        return body

    def _messages(self, reply: Mapping[str, Any]) -> list[Any]:
        return as_list(reply.get("output"))

    def _event(self, data: bytearray) -> Mapping[str, Any] | None:
        event = decoded(data)
        ended = event.get("type") in ("response.completed", "response.incomplete")
        return as_mapping(event.get("response")) if ended else None


def last_question(messages: Sequence[Any]) -> int:
    """The index of the user's last message that is more than tools' results, or else -1."""
    for index in reversed(range(len(messages))):
        message = as_mapping(messages[index])
        kinds = {as_mapping(part).get("type") for part in as_list(message.get("content"))}
        if message.get("role") == "user" and kinds != {"tool_result"}:
            return index
    return -1


def followed_by(content: Any, block: str | None, part_type: str = "text") -> Any:
    """A message's content or a system prompt, as text or as parts, with the block at its end."""
    if not block:
        return content
    if isinstance(content, list | tuple):
        return [*content, {"type": part_type, "text": block}]
    return f"{content}\n\n{block}" if content else block


def _after_question(messages: list[Any], block: str, part_type: str = "text") -> list[Any]:
    if block and (index := last_question(messages)) >= 0:
        asked = as_mapping(messages[index])
        messages[index] = {**asked, "content": followed_by(asked.get("content"), block, part_type)}
    return messages


def decoded(data: bytearray) -> Mapping[str, Any]:
    with suppress(ValueError):
        return as_mapping(json.loads(data))
    return {}
