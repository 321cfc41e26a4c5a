"""Calls to a Stash server. On `http.client`, which a hook can import in a tenth of httpx's time."""

import json
import os
import selectors
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, InvalidURL
from ssl import SSLError
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit
from uuid import UUID

from stash.domain import errors
from stash.home import home_folder, load_environment

DEFAULT_URL = "http://127.0.0.1:8080"
DEFAULT_TIMEOUT = 120.0

_CONNECT_SECONDS = 5.0
# Well inside the time for which servers keep an idle connection, so that reuse does not race them.
_IDLE_SECONDS = 3.0

_ERRORS: dict[int, type[errors.StashError]] = {
    error.status: error
    for error in (
        errors.InvalidInputError,
        errors.UnauthenticatedError,
        errors.ForbiddenError,
        errors.NotFoundError,
        errors.ConflictError,
        errors.TooLargeError,
        errors.UnavailableError,
    )
} | {422: errors.InvalidInputError, 502: errors.UnavailableError, 504: errors.UnavailableError}


class UnreachableError(errors.UnavailableError):
    """No connection was made, so the call had no effect."""


class Reply(NamedTuple):
    result: Any
    notices: list[str]


def known_url() -> str | None:
    """`STASH_URL`, or else the address that a local `stash serve` wrote down."""
    load_environment()
    if url := os.environ.get("STASH_URL"):
        return url
    with suppress(OSError):
        return (home_folder() / "server.url").read_text().strip() or None
    return None


class Transport:
    """Keeps connections open between calls. Safe to share between threads."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        load_environment()
        self.url = checked_url(url or known_url() or DEFAULT_URL)
        self.timeout = timeout
        self._address = urlsplit(self.url)
        key = (os.environ.get("STASH_API_KEY", "") if api_key is None else api_key).strip()
        if not (key.isascii() and key.isprintable()):
            raise errors.InvalidInputError("The API key holds characters that no Stash key has.")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Equal for two transports that see the same memories.
        self.identity = (self.url, key)
        self._idle: deque[tuple[HTTPConnection, int, float]] = deque()

    def call(
        self, operation: str, arguments: Mapping[str, Any], timeout: float | None = None
    ) -> Reply:
        body = json.dumps(dict(arguments), default=_as_json).encode()
        path = f"/v1/{quote(operation, safe='')}"
        with self.request("POST", path, body, {"Content-Type": "application/json"}, timeout) as got:
            try:
                return Reply(json.load(got), got.headers.get_all("Stash-Notice", []))
            except ValueError:
                raise errors.UnavailableError(self._not_stash(got)) from None

    @contextmanager
    def request(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> Iterator[HTTPResponse]:
        """A successful response, to be read as a stream. Redirects are never followed."""
        connection = self._connection(timeout or self.timeout)
        try:
            # A server that refuses a large body may hang up early; its reply still says why.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(
                    method, self._address.path + path, body, {**self._headers, **(headers or {})}
                )
            response = connection.getresponse()
            if response.status >= 300:
                raise self._failure(response)
            yield response
        except (ConnectionError, TimeoutError, SSLError, HTTPException) as error:
            connection.close()
            raise errors.UnavailableError(
                f"Stash at {self.url} did not finish answering ({error}). Try again."
            ) from None
        except BaseException:
            connection.close()
            raise
        if response.isclosed() and connection.sock:
            self._idle.append((connection, os.getpid(), time.monotonic()))
        else:
            connection.close()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def __del__(self) -> None:
        if hasattr(self, "_idle"):
            self.close()

    def _connection(self, timeout: float) -> HTTPConnection:
        connection = self._idle_connection() or self._new_connection(timeout)
        connection.sock.settimeout(timeout)
        return connection

    def _idle_connection(self) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, process, since = self._idle.pop()
                fresh = process == os.getpid() and time.monotonic() - since < _IDLE_SECONDS
                if fresh and not _hung_up(connection):
                    return connection
                connection.close()
        return None

    def _new_connection(self, timeout: float) -> HTTPConnection:
        kind = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        try:
            connection = kind(self._address.netloc, timeout=min(timeout, _CONNECT_SECONDS))
            connection.connect()
        except (OSError, InvalidURL, UnicodeError) as error:
            raise UnreachableError(
                f"Stash does not answer at {self.url} ({error}). "
                "Start it with `stash serve`, or set STASH_URL."
            ) from None
        return connection

    def _failure(self, response: HTTPResponse) -> errors.StashError:
        try:
            detail = str(json.load(response)["detail"])
        except (ValueError, LookupError, TypeError):
            detail = self._not_stash(response)
        if response.status == errors.RateLimitedError.status:
            wait = response.headers.get("Retry-After", "")
            return errors.RateLimitedError(detail, int(wait) if wait.isdecimal() else 1)
        return _ERRORS.get(response.status, errors.StashError)(detail)

    def _not_stash(self, response: HTTPResponse) -> str:
        return (
            f"{self.url} answered HTTP {response.status}, but not as Stash does. "
            "Check the address, and that Stash is running there."
        )


def checked_url(url: str) -> str:
    """A server's address without its trailing slash."""
    url = url.strip().rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isascii() and not (parts.username or parts.query or parts.fragment)
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise errors.InvalidInputError(
        f"The server's address (STASH_URL) must look like {DEFAULT_URL}; "
        "a key goes in STASH_API_KEY."
    )


def _hung_up(connection: HTTPConnection) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _as_json(value: object) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise errors.InvalidInputError(f"A value of type {type(value).__name__} cannot be sent.")
