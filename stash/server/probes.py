"""Liveness, health, readiness and metrics."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, Gauge, Metric, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from stash import __version__
from stash.database.schema import schema_is_current
from stash.domain.errors import ForbiddenError, StashError
from stash.domain.paths import ROOT
from stash.knowledge import worker_metrics
from stash.runtime import Runtime
from stash.server.auth import caller_of

PROBE_PATHS = ("/livez", "/healthz", "/readyz")

_SCRAPE_SECONDS = 4
_NO_DATABASE = "the database does not answer"

Gauge("stash_build_info", "The running version.", ["version"]).labels(__version__).set(1)


class _Collected(NamedTuple):
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


def probe_routes(runtime: Runtime, *, open_metrics: bool) -> list[Route]:
    async def current_schema() -> bool | None:
        """None if the database does not answer."""
        with suppress(StashError):
            async with runtime.database.probe() as connection:
                return await schema_is_current(connection)
        return None

    async def livez(request: Request) -> Response:
        return PlainTextResponse("ok")

    async def healthz(request: Request) -> Response:
        if await current_schema() is None:
            return PlainTextResponse(_NO_DATABASE, 503)
        return PlainTextResponse("ok")

    async def readyz(request: Request) -> Response:
        current = await current_schema()
        if not current:
            cause = _NO_DATABASE if current is None else "the schema is not this version's"
            return PlainTextResponse(cause, 503)
        if not runtime.index.ready:
            return PlainTextResponse("the embedder is loading", 503)
        return PlainTextResponse("ready")

    async def metrics(request: Request) -> Response:
        if not open_metrics and (await caller_of(runtime, request)).root != ROOT:
            raise ForbiddenError("/metrics covers every namespace, so it takes a key for /.")
        collected = list(REGISTRY.collect())
        # An outage is when the process's own figures matter most.
        with suppress(StashError, TimeoutError):
            collected += await asyncio.wait_for(worker_metrics.collect(runtime), _SCRAPE_SECONDS)
        return Response(generate_latest(_Collected(collected)), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [Route(f"/{probe.__name__}", probe) for probe in (livez, healthz, readyz, metrics)]


def probe_app(runtime: Runtime) -> Starlette:
    """The probes and `/metrics` alone, without keys, for a private network."""
    return Starlette(routes=probe_routes(runtime, open_metrics=True))
