import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import anthropic
import openai
import pytest

from benchmarks.service import bearer, running_stash
from tests.client.conversations import assistant, stored, user
from tests.client.providers import answering, chat_completion, event_stream, thinking
from tests.support.postgres import new_database
from tests.support.processes import eventually
from tests.support.scripted_model import Response, ScriptedModel, refusal

FACT = "The Larkspur staging database listens on port 7311."
QUESTION = "Which port does the Larkspur staging database use?"
ANSWER = "Try the usual one."
CHAT = {"model": "scripted", "messages": [user(QUESTION)]}


@pytest.fixture(scope="module")
def upstream():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(autouse=True)
def fresh_script(upstream):
    upstream.requests.clear()
    upstream.chat = answering(ANSWER)


@pytest.fixture(scope="module")
def proxy(postgres_url, upstream):
    settings = {"proxy_base_url": upstream.url, "proxy_api_key": "upstream-key"}
    with (
        new_database(postgres_url) as url,
        running_stash("--no-worker", postgres_dsn=url, **settings) as running,
    ):
        yield running


@pytest.fixture(scope="module")
def keys(proxy):
    def create(name, namespace, scope):
        made = proxy.cli("keys", "create", name, "--namespace", namespace, "--scope", scope)
        return made.stdout.strip()

    return {
        "ash": create("ash", "/ash", "write"),
        "birch": create("birch", "/birch", "write"),
        "reader": create("reader", "/ash", "read"),
    }


def client_of(proxy, namespace, key, **options):
    url = f"{proxy.url}/proxy{namespace}/v1"
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, **options)


def test_it_is_off_until_it_has_an_upstream(service):
    with pytest.raises(openai.NotFoundError, match="STASH_PROXY_BASE_URL"):
        client_of(service, "/a", "unused").chat.completions.create(**CHAT)


def test_a_conversation_gets_memories_and_is_stored_once(proxy, keys, upstream, namespace):
    key = keys["ash"]
    proxy.call("remember", key, content=FACT, namespace=namespace)
    chat = client_of(proxy, namespace, key, default_headers={"Stash-Session": "s"}).chat.completions
    assert chat.create(**CHAT, seed=7).choices[0].message.content == ANSWER
    upstream.chat = answering("Looking.", ("look_up", {"name": "staging"}))
    with chat.stream(
        model="m", messages=[user(QUESTION), assistant(ANSWER), user("No.")]
    ) as stream:
        assert stream.get_final_completion().choices[0].message.tool_calls
    eventually(lambda: len(stored(proxy, namespace, key)) >= 6)
    assert sorted(stored(proxy, namespace, key)[1:]) == [
        ("assistant", 'Called look_up with {"name": "staging"}'),
        ("assistant", "Looking."),
        ("assistant", ANSWER),
        ("user", "No."),
        ("user", QUESTION),
    ]
    assert len(proxy.call("list_episodes", key, namespaces=namespace, session="s")) == 5
    sent = upstream.requests[0]
    assert FACT in sent.text
    assert (sent.path, sent.body["seed"]) == ("/v1/chat/completions", 7)
    assert sent.headers["authorization"] == "Bearer upstream-key"
    assert key not in repr(upstream.requests)


@pytest.mark.parametrize("stream", [False, True])
def test_responses_get_memories_and_embeddings_pass_through(
    stream, proxy, keys, upstream, namespace
):
    proxy.call("remember", keys["ash"], content=FACT, namespace=namespace)
    client = client_of(proxy, namespace, keys["ash"])
    reply = client.responses.create(model="m", input=QUESTION, stream=stream)
    assert (list(reply)[-1].response if stream else reply).output_text == ANSWER
    assert client.embeddings.create(model="m", input="Bees").data[0].embedding
    asked, embedded = upstream.requests
    assert (asked.path, FACT in asked.text) == ("/v1/responses", True)
    assert (embedded.path, embedded.body["input"]) == ("/v1/embeddings", "Bees")
    eventually(lambda: len(stored(proxy, namespace, keys["ash"])) >= 3)
    assert stored(proxy, namespace, keys["ash"])[1:] == [("user", QUESTION), ("assistant", ANSWER)]


def test_anthropics_client_converses_with_thinking(proxy, keys, upstream, namespace):
    key, upstream.chat = keys["ash"], thinking(ANSWER)
    proxy.call("remember", key, content=FACT, namespace=namespace)
    client = anthropic.Anthropic(base_url=f"{proxy.url}/proxy{namespace}", api_key=key)
    with client.messages.stream(**CHAT, max_tokens=100) as stream:
        history = [user(QUESTION), assistant(stream.get_final_message().content), user("Go on.")]
    client.beta.messages.create(
        model="m", messages=history, max_tokens=100, betas=["a-beta"], extra_query={"beta": "true"}
    )
    sent = upstream.requests[1]
    assert FACT in sent.text
    assert "signature" in sent.text
    assert (sent.path, sent.headers["anthropic-beta"]) == ("/v1/messages?beta=true", "a-beta")
    assert sent.headers["x-api-key"] == "upstream-key"
    assert key not in repr(upstream.requests)
    eventually(lambda: len(stored(proxy, namespace, key)) == 5)


def test_two_users_behind_one_key_are_kept_apart(proxy, keys, upstream, namespace):
    key = keys["ash"]
    chat = client_of(proxy, namespace, key).chat.completions
    chat.create(model="m", messages=[user(FACT)], user="ana@example.com")
    eventually(lambda: stored(proxy, namespace, key))
    chat.create(**CHAT, user="ben@example.com")
    chat.create(**CHAT)
    chat.create(**CHAT, extra_headers={"Stash-User": "ana@example.com"})
    assert [FACT in request.text for request in upstream.requests[1:]] == [False, False, True]
    with pytest.raises(openai.BadRequestError, match="user"):
        chat.create(**CHAT, extra_headers={"Stash-User": ""})


def test_an_id_that_differs_from_another_in_letter_case_is_refused(proxy, keys, upstream):
    proxy.call("remember", keys["ash"], content=FACT, namespace="/users/user_2NxAbC")
    with pytest.raises(openai.BadRequestError, match="letter case"):
        client_of(proxy, "/users/user_2nXaBc", keys["ash"]).chat.completions.create(**CHAT)
    assert not upstream.requests


def test_a_key_reaches_only_its_own_memories(proxy, keys, upstream, namespace):
    proxy.call("remember", keys["ash"], content=FACT, namespace=namespace)
    client_of(proxy, "", keys["birch"]).chat.completions.create(**CHAT)
    assert FACT not in upstream.requests[0].text
    assert eventually(lambda: stored(proxy, "/", keys["birch"]))[0] == ("user", QUESTION)


def test_refused_requests_never_reach_the_upstream(proxy, keys, upstream):
    def status(path, key, **body):
        url = f"/proxy/{path}/v1/chat/completions"
        return proxy.http.post(url, headers=bearer(key), **body).status_code

    assert status("a", None, json=CHAT) == 401
    assert status("a", keys["reader"], json=CHAT) == 403
    assert status("not.valid", keys["ash"], json=CHAT) == 400
    assert status("a", keys["ash"], json={"messages": "Hello"}) == 400
    assert status("a", keys["ash"], content=b"{") == 400
    assert proxy.http.get("/proxy/a/v1/models").status_code == 401
    assert not upstream.requests


def test_an_upstreams_refusal_is_relayed_unless_it_is_about_its_key(
    proxy, keys, upstream, namespace
):
    chat = client_of(proxy, namespace, keys["ash"]).chat.completions
    busy = Response(429, {"error": {"message": "Slow down."}}, {"Retry-After": "3"})
    upstream.chat = lambda request: busy
    with pytest.raises(openai.RateLimitError, match="Slow down") as raised:
        chat.create(**CHAT)
    assert raised.value.response.headers["retry-after"] == "3"
    upstream.chat = lambda request: refusal(401, "Incorrect API key: upstream-key")
    with pytest.raises(openai.InternalServerError, match="STASH_PROXY_API_KEY") as raised:
        chat.create(**CHAT)
    assert "upstream-key" not in str(raised.value)
    assert stored(proxy, namespace, keys["ash"]) == []


class SlowUpstream(BaseHTTPRequestHandler):
    """Starts a reply, and then waits for the caller to hang up."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"data": [{"id": "slow"}]}')

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(event_stream(chat_completion(ANSWER, None)[1][:2]))
        self.rfile.read(1)
        self.server.abandoned.set()


def test_a_stream_is_relayed_as_it_comes_and_ends_with_its_reader(serve):
    with HTTPServer(("127.0.0.1", 0), SlowUpstream) as slow:
        slow.abandoned = threading.Event()
        threading.Thread(target=slow.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{slow.server_port}/v1"
        proxy = serve("--no-worker", proxy_base_url=url, proxy_api_key="upstream-key")
        assert proxy.http.get("/proxy/a/v1/models").json()["data"] == [{"id": "slow"}]
        client = client_of(proxy, "/a", "unused")
        with client.chat.completions.create(**CHAT, stream=True) as stream:
            assert next(stream).choices[0].delta.role == "assistant"
        assert slow.abandoned.wait(60)
        assert eventually(lambda: stored(proxy, "/a")) == [("user", QUESTION)]
        slow.shutdown()
    with pytest.raises(openai.InternalServerError, match="did not answer"):
        client.chat.completions.create(**CHAT)
