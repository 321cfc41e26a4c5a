"""From a request to its caller."""

from functools import cache

from starlette.exceptions import HTTPException
from starlette.requests import Request

from stash.domain.access import Caller, Scope
from stash.domain.errors import UnauthenticatedError
from stash.runtime import Runtime
from stash.server.rate_limit import RateLimit
from stash.store import keys

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"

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


async def mcp_caller_of(runtime: Runtime, request: Request, endpoint: str) -> Caller:
    """Like `caller_of`, but also take an OAuth token, which is good for nothing except MCP."""
    try:
        return await caller_of(runtime, request)
    except UnauthenticatedError:
        if not (url := runtime.settings.public_url):
            raise
    token = bearer_token(request)
    async with runtime.database.connect() as connection:
        found = await connection.row("oauth.token", digest=keys.digest(token), kind="access")
    if found:
        scope = Scope.WRITE if Scope.WRITE in found["scopes"] else Scope.READ
        return admit(runtime, Caller(found["name"], found["namespace"], scope, found["key_id"]))
    error = 'error="invalid_token", ' if token else ""
    challenge = f'Bearer {error}resource_metadata="{url}{RESOURCE_METADATA}{endpoint}"'
    advice = "Connect with OAuth, or send a key from `stash keys create` as a bearer token."
    problem = "This token is unknown, expired or revoked." if token else "This server needs a key."
    raise HTTPException(401, f"{problem} {advice}", {"WWW-Authenticate": challenge})
