"""Memory for any OpenAI or Anthropic client: requests pass through here on their way upstream."""

import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cached_property, partial
from typing import Any

import httpx2
from anyio import from_thread, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from stash.capture.calls import APIS, Memory, never_failing
from stash.capture.conversations import Item, Recording
from stash.capture.exchange import Exchange
from stash.capture.storing import store
from stash.dispatch.invoke import invoke
from stash.domain import access, paths
from stash.domain.access import Caller
from stash.domain.errors import ForbiddenError, InvalidInputError, NotFoundError, StashError
from stash.runtime import Runtime
from stash.server.auth import authenticate, bearer_token
from stash.server.bodies import decode_json, read_body
from stash.server.problems import problem

logger = logging.getLogger(__name__)

Endpoint = Callable[[Request], Awaitable[Response]]

_SOURCE = "proxy"
# These are no turns of a conversation, so they pass through as they are.
_RELAYED = {"models": "GET", "embeddings": "POST", "messages/count_tokens": "POST"}
_SENT_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta")
_RELAYED_HEADERS = ("content-type", "cache-control", "retry-after", "x-request-id", "request-id")


class UpstreamError(StashError):
    status = 502


def routes(runtime: Runtime) -> list[BaseRoute]:
    proxy = _Proxy(runtime)
    endpoints = [(api, proxy.converse, "POST") for api in APIS]
    endpoints += [(api, proxy.relay, method) for api, method in _RELAYED.items()]
    return [
        Route(f"{prefix}/{api}", _explaining(partial(endpoint, api)), methods=[method])
        for prefix in ("/proxy/v1", "/proxy/{namespace:path}/v1")
        for api, endpoint, method in endpoints
    ]


def _explaining(endpoint: Endpoint) -> Endpoint:
    """Model clients show a failure's `error.message`, and nothing else of its body."""

    async def respond(request: Request) -> Response:
        try:
            return await endpoint(request)
        except StashError as error:
            refusal = problem(error)
            del refusal.headers["content-length"]
            body = json.loads(bytes(refusal.body)) | {"error": {"message": str(error)}}
            return JSONResponse(body, error.status, refusal.headers)

    return respond


class _Proxy:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def relay(self, api: str, request: Request) -> Response:
        await self._admit(request)
        return _Relay(await self._send(api, request, await read_body(request)))

    async def converse(self, api: str, request: Request) -> Response:
        caller = await self._admit(request)
        memory = _memory(caller, request)
        exchange = await to_thread.run_sync(_read_exchange, api, await read_body(request))
        home = memory.home(exchange)
        body = await to_thread.run_sync(self._with_memory, caller, memory, exchange)
        upstream = await self._send(api, request, body)
        if not upstream.is_success:
            return _Relay(upstream)
        recording = memory.recording(exchange)
        items = await to_thread.run_sync(recording.of_request)

        def feed(chunk: bytes | None) -> None:
            with never_failing("The reply is not stored"):
                if turns := exchange.feed(chunk):
                    items.extend(recording.of_reply(turns))

        return _WatchedRelay(upstream, feed, lambda: self._remember(caller, home, recording, items))

    async def _admit(self, request: Request) -> Caller:
        # Anthropic's clients send their key in a header of its own.
        key = bearer_token(request) or request.headers.get("x-api-key")
        caller = await authenticate(self._runtime, key)
        settings = self._runtime.settings
        if not (settings.proxy_base_url and settings.proxy_api_key):
            raise NotFoundError(
                "The proxy is off. Set STASH_PROXY_BASE_URL and STASH_PROXY_API_KEY on the server."
            )
        if not caller.scope.covers(access.Scope.WRITE):
            raise ForbiddenError("The proxy stores turns, so it needs a key with the write scope.")
        return caller

    @cached_property
    def _upstream(self) -> httpx2.AsyncClient:
        settings = self._runtime.settings
        assert settings.proxy_base_url
        assert settings.proxy_api_key
        return httpx2.AsyncClient(
            base_url=settings.proxy_base_url,
            headers={
                "Authorization": f"Bearer {settings.proxy_api_key.get_secret_value()}",
                "Content-Type": "application/json",
            },
            # As long as OpenAI's own clients wait, for models that reason at length.
            timeout=httpx2.Timeout(600, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )

    async def _send(self, api: str, request: Request, body: bytes) -> httpx2.Response:
        """Of the caller's headers only those that choose an API's version go upstream."""
        headers = {name: request.headers[name] for name in _SENT_HEADERS if name in request.headers}
        if api.startswith("messages") or "anthropic-version" in headers:
            headers["x-api-key"] = self._upstream.headers["authorization"].removeprefix("Bearer ")
        try:
            sent = self._upstream.build_request(
                request.method, api, params=request.url.query, headers=headers, content=body or None
            )
            response = await self._upstream.send(sent, stream=True)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise UpstreamError(
                f"The upstream did not answer ({type(error).__name__}). "
                "Try again, or check STASH_PROXY_BASE_URL on the server."
            ) from None
        # A provider's refusal quotes part of the key, and the caller would take it for its own.
        if response.status_code == 401 or response.is_redirect:
            await response.aclose()
            raise UpstreamError(
                f"The upstream answered HTTP {response.status_code}. "
                "Check STASH_PROXY_BASE_URL and STASH_PROXY_API_KEY on the server."
            )
        return response

    def _with_memory(self, caller: Caller, memory: Memory, exchange: Exchange) -> bytes:
        """Runs in a thread. A namespace that is refused could store no turn, so the call fails."""
        body = memory.prompt(exchange, partial(self._call, caller), InvalidInputError)
        return json.dumps(body).encode()

    def _call(self, caller: Caller, operation: str, arguments: Any) -> Any:
        """Runs in a thread."""
        return from_thread.run(invoke, self._runtime, caller, operation, arguments).result

    def _remember(
        self, caller: Caller, namespace: str, recording: Recording, items: list[Item]
    ) -> None:
        """Runs in a thread."""
        try:
            store(partial(self._call, caller), namespace, items)
        except StashError as error:
            recording.not_stored(items)
            logger.warning("The proxy did not store %d turn(s). %s", len(items), error)


def _memory(caller: Caller, request: Request) -> Memory:
    user = request.headers.get("stash-user")
    return Memory(
        server=caller.root,
        namespace=request.path_params.get("namespace", paths.ROOT),
        user=user and user.encode("latin-1").decode(errors="surrogateescape"),
        also_read=request.headers.get("stash-also-read", "").replace(",", " ").split(),
        source=_SOURCE,
        session=request.headers.get("stash-session"),
    )


def _read_exchange(api: str, body: bytes) -> Exchange:
    given, kind = decode_json(body), APIS[api]
    if not isinstance(given, dict):
        raise InvalidInputError("The body must be a JSON object.")
    if kind.history_field == "messages" and not isinstance(given.get("messages"), list):
        raise InvalidInputError("messages: give a list of them.")
    return kind(given)


class _Relay(StreamingResponse):
    """The upstream's response, passed on as it arrives."""

    def __init__(self, upstream: httpx2.Response) -> None:
        self._upstream = upstream
        headers = {
            name: upstream.headers[name] for name in _RELAYED_HEADERS if name in upstream.headers
        }
        # The last header keeps nginx from holding a stream back.
        super().__init__(
            self._chunks(), upstream.status_code, headers | {"x-accel-buffering": "no"}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # Also when the caller has hung up, so that the model stops writing.
            await self._upstream.aclose()

    def _chunks(self) -> AsyncIterator[bytes]:
        return self._upstream.aiter_bytes()


class _WatchedRelay(_Relay):
    """Shows `feed` each chunk and then None. `afterwards` runs once the caller has its answer."""

    def __init__(
        self,
        upstream: httpx2.Response,
        feed: Callable[[bytes | None], None],
        afterwards: Callable[[], None],
    ) -> None:
        super().__init__(upstream)
        self._feed = feed
        self._afterwards = afterwards

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await to_thread.run_sync(self._afterwards)

    async def _chunks(self) -> AsyncIterator[bytes]:
        async for chunk in super()._chunks():
            self._feed(chunk)
            yield chunk
        self._feed(None)
