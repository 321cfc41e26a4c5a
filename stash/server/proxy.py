"""Memory for any OpenAI client: chat completions pass through here on their way upstream."""

import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cached_property, partial

import httpx2
from anyio import from_thread, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from stash.capture.conversations import Conversations, Item, Recording
from stash.capture.exchange import ChatCompletion
from stash.capture.relevant import Relevant
from stash.capture.storing import store
from stash.dispatch.invoke import invoke
from stash.domain import access, limits, paths
from stash.domain.access import Caller
from stash.domain.errors import ForbiddenError, InvalidInputError, NotFoundError, StashError
from stash.runtime import Runtime
from stash.server.auth import caller_of
from stash.server.bodies import decode_json, read_body
from stash.server.problems import problem

logger = logging.getLogger(__name__)

Endpoint = Callable[[Request], Awaitable[Response]]

_SOURCE = "proxy"
_RELAYED_HEADERS = ("content-type", "cache-control", "retry-after", "x-request-id")


class UpstreamError(StashError):
    status = 502


def routes(runtime: Runtime) -> list[BaseRoute]:
    proxy = _Proxy(runtime)
    return [
        route
        for prefix in ("/proxy/v1", "/proxy/{namespace:path}/v1")
        for route in (
            Route(f"{prefix}/chat/completions", _explaining(proxy.complete), methods=["POST"]),
            Route(f"{prefix}/models", _explaining(proxy.models)),
        )
    ]


def _explaining(endpoint: Endpoint) -> Endpoint:
    """OpenAI's clients show a failure's `error.message`, and nothing else of its body."""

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
        self._conversations = Conversations()

    async def models(self, request: Request) -> Response:
        """Chat programs ask for this list before anything else."""
        await self._admit(request)
        return _Relay(await self._send("GET", "models"))

    async def complete(self, request: Request) -> Response:
        caller = await self._admit(request)
        namespace = paths.normalise(request.path_params.get("namespace", paths.ROOT))
        session = request.headers.get("stash-session")
        limits.check_size("Stash-Session", session or "", limits.LABEL_BYTES)
        exchange = await to_thread.run_sync(_read_exchange, await read_body(request))
        place = paths.join(caller.root, namespace)
        block = await self._recall(caller, Relevant([namespace], exchange.turns))
        body = exchange.with_memory(block) if block else exchange.body
        upstream = await self._send("POST", "chat/completions", json.dumps(body))
        if not upstream.is_success:
            return _Relay(upstream)
        recording = Recording(self._conversations, place, exchange, _SOURCE, session)
        items = await to_thread.run_sync(recording.of_request)
        return _WatchedRelay(
            upstream,
            feed=lambda chunk: items.extend(recording.of_reply(exchange.feed(chunk))),
            afterwards=lambda: self._remember(caller, namespace, recording, items),
        )

    async def _admit(self, request: Request) -> Caller:
        caller = await caller_of(self._runtime, request)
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

    async def _send(self, method: str, path: str, body: str | None = None) -> httpx2.Response:
        """No header of the caller's is sent, so neither is its key."""
        try:
            request = self._upstream.build_request(method, path, content=body)
            response = await self._upstream.send(request, stream=True)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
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

    async def _recall(self, caller: Caller, relevant: Relevant) -> str:
        if arguments := relevant.recall_arguments():
            try:
                reply = await invoke(self._runtime, caller, "recall", arguments)
                return relevant.block(reply.result)
            except StashError as error:
                logger.warning("The proxy calls the model without memories. %s", error)
        return ""

    def _remember(
        self, caller: Caller, namespace: str, recording: Recording, items: list[Item]
    ) -> None:
        """Runs in a thread."""
        call = partial(invoke, self._runtime, caller)
        try:
            store(partial(from_thread.run, call), namespace, items)
        except StashError as error:
            recording.not_stored(items)
            logger.warning("The proxy did not store %d turn(s). %s", len(items), error)


def _read_exchange(body: bytes) -> ChatCompletion:
    given = decode_json(body)
    if not isinstance(given, dict) or not isinstance(given.get("messages"), list):
        raise InvalidInputError("messages: the body must be a JSON object with a list of them.")
    return ChatCompletion(given)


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
