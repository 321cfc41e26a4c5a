"""Host, Origin and proxy checks, which keep web pages and the network from a keyless server."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from stash.domain.errors import ForbiddenError, StashError
from stash.runtime import Runtime
from stash.server.probes import PROBE_PATHS
from stash.server.problems import problem
from stash.store import keys

_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _name_and_port(authority: str) -> tuple[str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(f"//{authority}")
        if parts.netloc == authority and "@" not in authority:
            return parts.hostname or "", parts.port
    return "", None


def _route(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(scope["root_path"])


class Guard:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime
        self._allowed = {_name_and_port(host)[0] for host in runtime.settings.allowed_hosts}
        self._public = urlsplit(runtime.settings.public_url or "").hostname
        self._has_keys = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and _route(scope) not in PROBE_PATHS:
            try:
                await self._check(Headers(scope=scope))
            except StashError as error:
                app = problem(error)
        await app(scope, receive, send)

    async def _check(self, headers: Headers) -> None:
        host, _ = _name_and_port(headers.get("host", ""))
        forwarded = any(name.startswith(_PROXY_HEADERS) for name in headers)
        if (forwarded or not is_loopback(host)) and not await self._keys_exist():
            refused = "a forwarded request" if forwarded else "this Host"
            raise ForbiddenError(
                f"Without keys, Stash serves loopback alone and refuses {refused}. Run "
                "`stash keys create`; if STASH_ALLOWED_HOSTS is set, list the host name there."
            )
        is_own = is_loopback(host) or host == self._public
        if self._allowed and not (is_own or self._allowed & {host, "*"}):
            raise ForbiddenError("This Host is refused. Add its name to STASH_ALLOWED_HOSTS.")
        if "origin" in headers and not await self._is_own_origin(headers):
            raise ForbiddenError(
                "A page from another origin may not call Stash. If a proxy changes the Host, "
                "create a key and add the public host name to STASH_ALLOWED_HOSTS."
            )

    async def _is_own_origin(self, headers: Headers) -> bool:
        name, port = _name_and_port(headers["origin"].partition("://")[2])
        host, host_port = _name_and_port(headers.get("host", ""))
        same_name = name == host or (is_loopback(name) and is_loopback(host))
        if name and same_name and port == host_port:
            return True
        forwarded_name, _ = _name_and_port(headers.get("x-forwarded-host", ""))
        public = {*self._allowed, self._public, forwarded_name}
        return bool(name) and name in public and await self._keys_exist()

    async def _keys_exist(self) -> bool:
        if not self._has_keys:
            async with self._runtime.database.connect() as connection:
                self._has_keys = await keys.are_required(connection)
        return self._has_keys
