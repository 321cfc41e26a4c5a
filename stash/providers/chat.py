"""Any OpenAI-compatible chat model, asked for JSON."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import openai
from pydantic import BaseModel, Field
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from stash.domain.text import clean
from stash.providers.errors import BadReplyError, ModelOutageError
from stash.providers.openai_client import describe_failure, is_refusal, openai_client
from stash.settings import Settings

_ATTEMPTS = 3
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 10.0
_PROBE_SECONDS = 20.0

# Each in order of preference. Reasoning models take the second limit, and think within it.
_FORMATS = ("json_schema", "json_object")
_LIMITS = (("max_tokens", 4096), ("max_completion_tokens", 16_384))
# For a model that has used up its limit on thinking.
_MORE_ROOM = 4
_EFFORTS = ("none", "low")


class Meter(Protocol):
    async def before_call(self) -> None:
        """Count a call, or raise `ModelOutageError` to forbid it."""

    async def after_call(self, prompt_tokens: int, completion_tokens: int) -> None: ...


@dataclass(frozen=True, slots=True)
class Question:
    name: str
    instructions: str
    data: Mapping[str, list[Any]]
    schema: Mapping[str, Any]

    def about_nothing(self) -> "Question":
        return replace(self, data={name: [] for name in self.data})


class Completion(NamedTuple):
    text: str
    cut_off: bool


@dataclass(frozen=True, slots=True)
class _Dialect:
    """The optional parameters that the provider has not refused."""

    formats: tuple[str, ...] = _FORMATS
    limits: tuple[tuple[str, int], ...] = _LIMITS
    temperature: bool = True
    efforts: tuple[str, ...] = ()
    roomy: bool = False

    def parameters(self, question: Question) -> dict[str, Any]:
        chosen: dict[str, Any] = dict(self.limits[:1])
        if self.temperature:
            chosen["temperature"] = 0
        if self.efforts:
            chosen["reasoning_effort"] = self.efforts[0]
        if self.formats:
            chosen["response_format"] = {"type": self.formats[0]}
        if self.formats == _FORMATS:
            described = {"name": question.name, "strict": True, "schema": question.schema}
            chosen["response_format"]["json_schema"] = described
        return chosen

    def without(self, named: set[str]) -> "_Dialect":
        about_format = not named.isdisjoint({"response_format", *_FORMATS})
        about_limit = any(name in named for name, _ in self.limits[:1])
        about_effort = any(word.startswith(("reasoning", "think", "budget")) for word in named)
        return _Dialect(
            self.formats[1:] if about_format else self.formats,
            self.limits[1:] if about_limit else self.limits,
            self.temperature and "temperature" not in named,
            self.efforts[1:] if about_effort else self.efforts,
            self.roomy,
        )

    def with_room_to_answer(self) -> "_Dialect":
        limits = tuple((name, tokens * _MORE_ROOM) for name, tokens in self.limits)
        return replace(self, limits=limits, efforts=_EFFORTS, roomy=True)


_PLAIN = _Dialect((), (), temperature=False)


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        text = self.content or ""
        if isinstance(text, list):
            text = "".join(part.text or "" for part in text if part.type == "text")
        return text


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _NoCompletionError(openai.OpenAIError):
    """HTTP 200 with something else, as gateways send when their upstream fails."""


class _OutOfRoomError(openai.OpenAIError):
    """The reply reached its limit before it held one whole item."""


class Chat:
    def __init__(self, settings: Settings, model: str) -> None:
        self._model = model
        self._client = openai_client(settings.reasoner_endpoint, settings.provider_timeout)
        self._probe_seconds = min(settings.provider_timeout.total_seconds(), _PROBE_SECONDS)
        self._dialect = _Dialect()

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, question: Question, meter: Meter) -> Completion:
        """Raises `ModelOutageError` or `BadReplyError`."""
        while True:
            try:
                return await self._send_patiently(question, meter)
            except openai.OpenAIError as error:
                self._dialect = await self._remedy(error, question, meter)

    async def _remedy(
        self, error: openai.OpenAIError, question: Question, meter: Meter
    ) -> _Dialect:
        """Fewer parameters to try, or else the error that says what is at fault.

        A status alone does not say: some providers answer 400 to an empty account, and 403 or
        500 to one text. Asking the same question about nothing tells the two apart.
        """
        dialect, refused = self._dialect, is_refusal(error)
        if isinstance(error, _OutOfRoomError) and not dialect.roomy:
            return dialect.with_room_to_answer()
        if refused and (fewer := dialect.without(_named_in(error, question))) != dialect:
            return fewer
        if _may_depend_on_text(error):
            if not (again := await self._probe(question, dialect, meter)):
                raise BadReplyError(f"The model {_describe(error)} for this text.") from None
            # This refusal cannot be quoting the data, so every parameter that it names is meant.
            named = _named_in(again, question.about_nothing())
            if is_refusal(again) and (fewer := dialect.without(named)) != dialect:
                return fewer
        plain = replace(_PLAIN, roomy=dialect.roomy)
        fewer = replace(dialect, efforts=()) if dialect.efforts else plain
        if refused and fewer != dialect and not await self._probe(question, fewer, meter):
            return fewer
        raise ModelOutageError(
            f"The chat model {_describe(error)}. Check the provider, STASH_REASONER_MODEL, and "
            "the base URL and key. The backlog is kept until it answers."
        ) from None

    async def _probe(
        self, question: Question, dialect: _Dialect, meter: Meter
    ) -> openai.OpenAIError | None:
        """Ask the question about nothing, and return how that failed, if it did."""
        try:
            await self._send(question.about_nothing(), dialect, meter, timeout=self._probe_seconds)
        except openai.OpenAIError as error:
            return error
        return None

    async def _send_patiently(self, question: Question, meter: Meter) -> Completion:
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_passing),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_pause,
            reraise=True,
        )
        return await retrying(self._send, question, self._dialect, meter)

    async def _send(
        self, question: Question, dialect: _Dialect, meter: Meter, **options: Any
    ) -> Completion:
        await meter.before_call()
        response = await self._client.chat.completions.with_raw_response.create(
            model=self._model,
            messages=[
                {"role": "system", "content": question.instructions},
                {"role": "user", "content": as_json(question.data)},
            ],
            **dialect.parameters(question),
            **options,
        )
        try:
            body = _Body.model_validate(clean(json.loads(response.content)))
        except ValueError:
            raise _NoCompletionError from None
        usage = body.usage or _Usage()
        await meter.after_call(usage.prompt_tokens or 0, usage.completion_tokens or 0)
        choice = body.choices[0]
        answer, cut_off = choice.message.text, choice.finish_reason == "length"
        if cut_off and "}" not in after_thinking(answer):
            raise _OutOfRoomError
        return Completion(answer, cut_off)


def after_thinking(text: str) -> str:
    """Some servers leave out the opening tag. A reply that is all thinking comes out empty."""
    if text.lstrip().startswith(("{", "[", "```")):
        return text
    thinking, closed, answer = text.partition("</think>")
    return answer if closed else thinking.partition("<think>")[0]


def as_json(data: object) -> str:
    """Stored text reaches a model only inside JSON strings, which it cannot break out of."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _named_in(error: openai.OpenAIError, question: Question) -> set[str]:
    """The words of a refusal, apart from those that it may be quoting from the data."""
    complaint = error.response.text if isinstance(error, openai.APIStatusError) else ""
    said, sent = (
        set(re.findall(r"\w+", text.lower())) for text in (complaint, as_json(question.data))
    )
    return said - sent


def _describe(error: openai.OpenAIError) -> str:
    if isinstance(error, _OutOfRoomError):
        return "used up its token limit or context on thinking, and gave no answer"
    empty = isinstance(error, _NoCompletionError)
    return "sent no completion" if empty else describe_failure(error)


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, openai.APIStatusError):
        return error.status_code in (408, 429) or error.status_code >= 500
    return type(error) is openai.APIConnectionError


def _may_depend_on_text(error: openai.OpenAIError) -> bool:
    return (
        is_refusal(error)
        or getattr(error, "status_code", None) in (403, 500)
        or isinstance(error, _NoCompletionError | _OutOfRoomError | openai.APITimeoutError)
    )


def _pause(state: RetryCallState) -> float:
    pause = _FIRST_PAUSE * 2.0**state.attempt_number
    error = state.outcome and state.outcome.exception()
    if isinstance(error, openai.APIStatusError):
        with suppress(KeyError, ValueError):
            pause = float(error.response.headers["retry-after"])
    return min(_LONGEST_PAUSE, pause)
