"""An OpenAI-compatible server on loopback that answers as a test tells it to."""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def data(self):
        """What a reasoner's prompt asks about: its last message is JSON."""
        return json.loads(self.body["messages"][-1]["content"])


@dataclass
class Response:
    """A whole HTTP response, for a script that needs more than the message's text."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refusal(status, message, **details):
    return Response(status, {"error": {"message": message, **details}})


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return Response(
        200,
        {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        },
    )


def word_vector(text, dimensions):
    """Texts that share words come out close."""
    vector = [0.001] * dimensions
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % dimensions] += 1.0
    return vector


class ScriptedModel:
    """Change the attributes at any time.

    `chat` takes a Request and returns the message's text, JSON for it, or a Response.
    `intercept` sees every request first, and may return a Response to send in its place.
    While `status` is set every request fails with it, and while `awake` is clear they hang.
    """

    def __init__(self):
        self.chat = lambda request: {}
        self.intercept = lambda request: None
        self.status = None
        self.dimensions = 64
        self.awake = threading.Event()
        self.awake.set()
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def chats(self):
        return [request for request in self.requests if request.path.endswith("/completions")]

    @property
    def embeddings(self):
        return [request for request in self.requests if request.path.endswith("/embeddings")]

    def respond(self, request):
        self.requests.append(request)
        self.awake.wait()
        if self.status:
            return refusal(self.status, "The provider is not available.")
        if response := self.intercept(request):
            return response
        if request.path.endswith("/embeddings"):
            return self._embed(request.body)
        answer = self.chat(request)
        if isinstance(answer, Response):
            return answer
        return completion(answer if isinstance(answer, str) else json.dumps(answer))

    def _embed(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        dimensions = body.get("dimensions", self.dimensions)
        data = [
            {"object": "embedding", "index": index, "embedding": word_vector(text, dimensions)}
            for index, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return Response(
            200, {"object": "list", "model": body["model"], "data": data, "usage": usage}
        )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            self._answer()
        except ConnectionError:
            self.close_connection = True  # The caller gave up, or was killed.

    def _answer(self):
        length = int(self.headers["Content-Length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.model.respond(Request(self.path, headers, json.loads(sent)))
        body = response.body
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(response.status)
        defaults = {"Content-Type": "application/json", "Content-Length": str(len(payload))}
        for name, value in (defaults | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
