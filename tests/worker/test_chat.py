"""The chat client against providers that each refuse something."""

from contextlib import aclosing
from dataclasses import replace

import pytest

from stash.providers.chat import Chat, Question
from stash.providers.errors import BadReplyError, ModelOutageError
from stash.settings import Settings
from tests.support.scripted_model import Response, completion, refusal

QUESTION = Question("facts", "Reply with JSON.", {"episodes": ["text"]}, {"type": "object"})


class Meter:
    calls = tokens = 0

    async def before_call(self):
        self.calls += 1

    async def after_call(self, prompt_tokens, completion_tokens):
        self.tokens += prompt_tokens + completion_tokens


def format_of(request):
    return request.body.get("response_format", {}).get("type")


def no_schema(request):
    if format_of(request) == "json_schema":
        return refusal(400, "This response_format type is unavailable now")
    return None


def no_format(request):
    if format_of(request):
        return Response(400, {"error": "'response_format.type' must be 'text'"})
    return None


def reasoning(request):
    if "max_tokens" in request.body:
        return refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if "temperature" in request.body:
        return refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    return None


def unexplained(request):
    return refusal(422, "Bad request") if request.body.keys() - {"model", "messages"} else None


def chat_with(model):
    return aclosing(Chat(Settings(openai_base_url=model.url, openai_api_key="sk-test"), "scripted"))


@pytest.mark.parametrize(
    ("provider", "kept"),
    [
        (no_schema, {"response_format", "max_tokens", "temperature"}),
        (no_format, {"max_tokens", "temperature"}),
        (reasoning, {"response_format", "max_completion_tokens"}),
        (unexplained, set()),
    ],
)
async def test_a_refused_parameter_is_given_up_once_and_for_all(model, provider, kept):
    model.intercept = provider
    model.chat = lambda request: "{}"
    meter = Meter()
    async with chat_with(model) as chat:
        assert (await chat.complete(QUESTION, meter)).text == "{}"
        learnt = len(model.chats)
        await chat.complete(QUESTION, meter)
    assert meter.calls == len(model.chats) == learnt + 1
    assert model.chats[-1].body.keys() - {"model", "messages"} == kept


async def test_a_passing_failure_is_retried_and_counted(model):
    failures = iter([Response(429, {}, {"Retry-After": "0"}), refusal(502, "Bad gateway")])
    model.intercept = lambda request: next(failures, None)
    meter = Meter()
    async with chat_with(model) as chat:
        await chat.complete(QUESTION, meter)
    assert (meter.calls, meter.tokens) == (3, 120)
    assert model.chats[0].headers["authorization"] == "Bearer sk-test"


async def test_a_web_page_in_place_of_the_api_is_an_outage(model):
    model.intercept = lambda request: Response(200, b"<html>", {"Content-Type": "text/html"})
    async with chat_with(model) as chat:
        with pytest.raises(ModelOutageError, match="sent no completion"):
            await chat.complete(QUESTION, Meter())


async def test_a_refused_parameter_is_found_though_a_memory_has_its_name(model):
    model.intercept = reasoning
    question = replace(QUESTION, data={"episodes": ["The kiln's temperature is 900."]})
    async with chat_with(model) as chat:
        await chat.complete(question, Meter())
    sent = model.chats[-1]
    assert sent.body.keys() == {"model", "messages", "response_format", "max_completion_tokens"}
    assert (format_of(sent), sent.data) == ("json_schema", question.data)


async def test_content_in_parts_is_read_without_its_thinking(model):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [thinking, {"type": "text", "text": '{"facts"'}, {"type": "text", "text": ": []}"}]
    model.chat = lambda request: completion(parts)
    async with chat_with(model) as chat:
        assert (await chat.complete(QUESTION, Meter())).text == '{"facts": []}'


@pytest.mark.parametrize("thoughts", [None, "<think>So {a} then", '{"facts": [{"epi'])
@pytest.mark.parametrize(
    ("answers", "refuses"),
    [
        (lambda body: body["max_tokens"] > 4096, ()),
        (lambda body: body["max_tokens"] > 4096, ("none", "low")),
        (lambda body: body.get("reasoning_effort") == "none", ()),
        (lambda body: body.get("reasoning_effort") == "low", ("none",)),
    ],
)
async def test_a_model_that_thinks_to_its_limit_gets_more_room_and_less_thinking(
    model, thoughts, answers, refuses
):
    def thinker(request):
        if request.body.get("reasoning_effort") in refuses:
            return refusal(400, "This reasoning_effort is not supported.")
        return "{}" if answers(request.body) else completion(thoughts, "length")

    model.chat = thinker
    async with chat_with(model) as chat:
        assert (await chat.complete(QUESTION, Meter())).text == "{}"
        await chat.complete(QUESTION, Meter())
    assert len(model.chats) == 3 + len(refuses)
    assert format_of(model.chats[-1]) == "json_schema"


@pytest.mark.parametrize(("always", "failure"), [(True, ModelOutageError), (False, BadReplyError)])
async def test_endless_thinking_is_named_as_the_cause(model, always, failure):
    model.chat = lambda request: (
        completion("", "length") if always or request.data["episodes"] else "{}"
    )
    async with chat_with(model) as chat:
        with pytest.raises(failure, match="on thinking"):
            await chat.complete(QUESTION, Meter())
    assert len(model.chats) == 3
