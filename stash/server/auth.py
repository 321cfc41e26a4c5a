"""From a request to its caller."""

from functools import cache

from starlette.requests import Request

from stash.domain.access import Caller
from stash.runtime import Runtime
from stash.server.rate_limit import RateLimit
from stash.store import keys

_rate_limit = cache(RateLimit)


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


async def authenticate(runtime: Runtime, token: str | None) -> Caller:
    """The key's holder, or the owner while there are no keys."""
    async with runtime.database.connect() as connection:
        return admit(runtime, await keys.authenticate(connection, token))


def admit(runtime: Runtime, caller: Caller) -> Caller:
    """Count a request against its key's rate limit."""
    if caller.key_id:
        _rate_limit(runtime.settings.rate_limit).take(caller.key_id)
    return caller


async def caller_of(runtime: Runtime, request: Request) -> Caller:
    return await authenticate(runtime, bearer_token(request))
