"""A browser's cookie: whose key it stands for, and the proof that a form came from the console."""

import asyncio
import hmac
import secrets
from collections.abc import Awaitable, Callable
from datetime import timedelta

from starlette.requests import Request
from starlette.responses import Response

from stash.domain.access import Caller, Scope
from stash.runtime import Runtime
from stash.server.auth import admit, authenticate, bearer_token
from stash.store import keys

COOKIE = "stash_console"
LIFETIME = timedelta(days=7)
# How long a form may run, and how long after that the same form counts as a second click.
_RUNNING, _REPEATED = timedelta(minutes=2), timedelta(seconds=10)
_POLL_SECONDS = 0.05


def new_token() -> str:
    return secrets.token_hex(32)


def form_token(cookie: str) -> str:
    """Only the console can put this in a page: no script reads the cookie that it comes from."""
    return keys.digest(f"form {cookie}").hex()


def came_from_console(request: Request, offered: str) -> bool:
    cookie = request.cookies.get(COOKIE, "")
    return bool(cookie) and hmac.compare_digest(offered.encode(), form_token(cookie).encode())


def set_cookie(request: Request, response: Response, name: str, value: str, age: timedelta) -> None:
    response.set_cookie(
        name,
        value,
        max_age=int(age.total_seconds()),
        path=request.scope["root_path"] or "/",
        secure=scheme_of(request) == "https",
        httponly=True,
        samesite="lax",
    )


def scheme_of(request: Request) -> str:
    """As the browser sees it, though a proxy may have ended TLS."""
    hints = request.headers.get("x-forwarded-proto", ""), request.headers.get("origin", "")
    return "https" if any(hint.startswith("https") for hint in hints) else "http"


async def identify(runtime: Runtime, request: Request) -> Caller:
    """Never cached, so that revoking a key ends its sessions at once."""
    bearer, cookie = bearer_token(request), request.cookies.get(COOKIE)
    if cookie and not bearer:
        async with runtime.database.connect() as connection:
            key = await connection.row("console_sessions.key", digest=keys.digest(cookie))
        if key:
            return admit(
                runtime, Caller(key["name"], key["namespace"], Scope(key["scope"]), key["id"])
            )
    return await authenticate(runtime, bearer)


async def open_session(runtime: Runtime, key: str) -> str:
    """The value of a cookie that stands for the key."""
    caller, token = await authenticate(runtime, key), new_token()
    if caller.key_id:
        async with runtime.database.connect() as connection:
            await connection.run(
                "console_sessions.open",
                digest=keys.digest(token),
                key_id=caller.key_id,
                lifetime=LIFETIME,
            )
    return token


async def close_session(runtime: Runtime, cookie: str) -> None:
    async with runtime.database.connect() as connection:
        await connection.run("console_sessions.close", digest=keys.digest(cookie))


async def once(runtime: Runtime, form: str, carry_out: Callable[[], Awaitable[str]]) -> str:
    """Carry out a form, unless it was just sent: then wait for that, and share its outcome."""

    async def run(query: str, **values: object) -> str | None:
        async with runtime.database.connect() as connection:
            value: str | None = await connection.value(
                f"console_sessions.{query}", digest=keys.digest(form), **values
            )
        return value

    outcome = None
    while not await run("claim_form", lifetime=_RUNNING):
        if (outcome := await run("form_outcome")) is not None:
            return outcome
        await asyncio.sleep(_POLL_SECONDS)
    try:
        outcome = await carry_out()
    finally:
        await run("settle_form", outcome=outcome, lifetime=_REPEATED)
    return outcome
