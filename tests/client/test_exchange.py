import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.capture.anthropic import Message
from stash.capture.conversations import Conversations, Recording
from stash.capture.exchange import ChatCompletion, Response
from stash.capture.relevant import Blocks
from stash.capture.turns import Turn, TurnReader
from stash.domain import limits
from tests.client import providers
from tests.client.conversations import assistant, user

APIS = [
    (ChatCompletion, providers.chat_completion),
    (Response, providers.response),
    (Message, providers.message),
]


@pytest.mark.parametrize(("kind", "reply"), APIS)
@given(size=st.integers(1, 400), streamed=st.booleans(), line_end=st.sampled_from([b"\n", b"\r\n"]))
def test_a_reply_reads_the_same_however_its_bytes_are_split(kind, reply, size, streamed, line_end):
    whole, events = reply("Grüße aus 東京 🦜", ("look_up", {"city": "Zürich"}))
    body = providers.event_stream(events) if streamed else json.dumps(whole, indent=1).encode()
    body = body.replace(b"\n", line_end)
    exchange = kind({})
    chunks = [*(body[start : start + size] for start in range(0, len(body), size)), None, None]
    assert [turn for chunk in chunks for turn in exchange.feed(chunk)] == [
        Turn("assistant", "Grüße aus 東京 🦜"),
        Turn("assistant", 'Called look_up with {"city": "Zürich"}'),
    ]


@pytest.mark.parametrize(("kind", "reply"), APIS)
def test_a_stream_that_breaks_off_gives_no_reply(kind, reply):
    exchange = kind({})
    events = reply("It is safe to delete, unless it is mounted.", None)[1][:6]
    failure = [{"error": {"message": "Overloaded"}}, "[DONE]"]
    assert exchange.feed(providers.event_stream(events + failure)) + exchange.feed(None) == []


def streamed(*deltas):
    events = [*({"choices": [{"index": 0, "delta": delta}]} for delta in deltas), "[DONE]"]
    return [turn.text for turn in ChatCompletion({}).feed(providers.event_stream(events))]


def test_a_reply_that_comes_as_a_list_of_parts_is_read_whole():
    reasoning = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    parts = [reasoning, {"type": "text", "text": "Do not "}]
    assert streamed({"content": parts}, {"content": "deploy"}) == ["Do not deploy"]
    parts += [{"type": "text", "text": "deploy."}, {"type": "text", "text": "Wait."}]
    [turn] = ChatCompletion({}).reply_turns({"choices": [{"message": {"content": parts}}]})
    assert turn.text == "Do not deploy.\nWait."


@pytest.mark.parametrize("index", [{}, {"index": 0}])
@pytest.mark.parametrize("ids", [("a", "b", "c"), ("", "", "")])
def test_streamed_tool_calls_stay_apart_without_an_index_of_their_own(index, ids):
    def piece(arguments, name=None, call_id=None):
        function = {"name": name, "arguments": arguments}
        return {"tool_calls": [{**index, "id": call_id, "function": function}]}

    assert streamed(
        piece('{"city":', "weather", ids[0]),
        piece('"Ashby"}'),
        piece('{"city":"Dunmere"}', "weather", ids[1]),
        piece("{}", "clock", ids[2]),
    ) == [
        'Called weather with {"city": "Ashby"}',
        'Called weather with {"city": "Dunmere"}',
        "Called clock with {}",
    ]


@pytest.mark.parametrize("kind", [ChatCompletion, Response, Message])
def test_all_before_the_last_question_is_the_same_whatever_is_recalled(kind):
    history = [user("Hello"), assistant("Hi."), user("Which port?")]
    sent = [
        kind({kind.history_field: history}).with_memory(lambda _, b=b: Blocks("Profile", b), "/")
        for b in ("One", "Two")
    ]
    assert [body[kind.history_field].pop() for body in sent] == [
        user("Which port?\n\nOne"),
        user("Which port?\n\nTwo"),
    ]
    assert sent[0] == sent[1]
    assert "Profile" in str(sent[0])


def test_memories_do_not_pile_up_in_a_history_that_the_provider_holds():
    body = {"input": "Which port?", "previous_response_id": "a"}
    sent = Response(body).with_memory(lambda shown: Blocks("Profile", "One"), "/")
    assert sent == body | {"instructions": "Profile\n\nOne"}


def test_a_recall_tools_result_is_known_without_its_call_in_the_history():
    call = {"type": "function_call", "call_id": "call-7", "name": "recall", "arguments": "{}"}
    assert Response({}).reply_turns({"id": "response-7", "output": [call]}) == []
    result = {"type": "function_call_output", "call_id": "call-7", "output": "A memory"}
    assert Response({"input": [result], "previous_response_id": "response-7"}).turns == []
    assert Response({"input": [result], "previous_response_id": "response-8"}).turns


def test_only_what_was_said_is_read():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        user([image, {"type": "text", "text": "<stash-memory>\n- old\n</stash-memory>\nWhat?"}]),
        assistant([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "A heron."}]),
        user("Sure?"),
        assistant("{"),
    ]
    assert ChatCompletion({"messages": messages}).turns == [
        ("user", "What?"),
        ("assistant", "A heron."),
        ("user", "Sure?"),
    ]


def test_a_turn_over_the_episode_limit_is_stored_in_parts():
    text = "é" * limits.EPISODE_BYTES
    turns = TurnReader().read(user(text))
    assert "".join(turn.text for turn in turns) == text
    assert max(len(turn.text.encode()) for turn in turns) <= limits.EPISODE_BYTES


def test_shortening_a_tool_result_leaves_no_half_of_a_credential():
    output = "x " * 985 + "postgres://svc:FAKEpass123FAKEpass123@db.example/app" + " y" * 500
    [turn] = TurnReader().read({"role": "tool", "content": output})
    assert turn.text.endswith("…")
    assert "FAKE" not in turn.text


class Application:
    """Talks to a model, and keeps what Stash would: one episode for each ref."""

    def __init__(self):
        self.conversations = Conversations()
        self.episodes = {}

    def exchange(self, messages, reply, kind=ChatCompletion, **fields):
        exchange = kind({kind.history_field: messages, **fields})
        recording = Recording(self.conversations, "/", exchange, "test", "session")
        for item in recording.of_request() + recording.of_reply([Turn("assistant", reply)]):
            self.episodes.setdefault(item["ref"], item["content"])

    @property
    def stored(self):
        return list(self.episodes.values())


exchanges = st.lists(
    st.tuples(st.sampled_from(["yes", "no", "go on"]), st.sampled_from(["ok", "done"])), max_size=12
)


@given(exchanges, st.randoms())
def test_a_whole_history_stores_each_turn_once_through_restarts_and_retries(said, random):
    application, history = Application(), []
    for question, answer in said:
        history.append(user(question))
        for _ in range(random.randint(1, 2)):
            if random.random() < 0.3:
                application.conversations = Conversations()
            application.exchange(history, answer)
        history.append(assistant(f" {answer}\n"))
    assert application.stored == [text for pair in said for text in pair]


@given(st.lists(st.sampled_from(["yes", "no"]), max_size=12), st.sampled_from([3, 4, 5, 8]))
def test_a_sliding_window_stores_each_turn_once_even_when_words_repeat(questions, window):
    application, history = Application(), []
    for number, question in enumerate(questions):
        history.append(user(question))
        application.exchange(history[-window:], f"Step {number}.")
        history.append(assistant(f"Step {number}."))
    assert application.stored == [message["content"] for message in history]


def test_a_sliding_window_doubles_nothing_when_every_call_is_a_new_process():
    application, history = Application(), []
    for number in range(6):
        application.conversations = Conversations()
        history.append(user(f"Question {number}"))
        application.exchange(history[-3:], f"Answer {number}")
        history.append(assistant(f"Answer {number}"))
    assert application.stored == [message["content"] for message in history]


def test_without_a_history_a_retry_is_one_turn_and_a_later_repeat_is_another():
    application = Application()
    for town in ("Ashby", "Ashby", "Dunmere", "Ashby"):
        application.exchange([user(town)], "ok")
    assert application.stored == ["Ashby", "ok", "Dunmere", "ok", "Ashby", "ok"]


@pytest.mark.parametrize(
    "threads",
    [[{"previous_response_id": "a"}, {"previous_response_id": "b"}], [{"conversation": "c"}] * 2],
)
def test_repeats_count_when_the_provider_holds_the_history(threads):
    application = Application()
    for fields in threads:
        application.conversations = Conversations()
        application.exchange("yes", "ok", Response, **fields)
    assert application.stored == ["yes", "ok", "yes", "ok"]
