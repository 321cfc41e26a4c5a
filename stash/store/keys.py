"""API keys. Only a digest is stored; a key is random enough to need no slow hash."""

import hashlib
import secrets
from datetime import datetime

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain.access import OWNER, Caller, Scope
from stash.domain.errors import UnauthenticatedError


class Key(TypedDict):
    id: int
    name: str
    namespace: str
    scope: Scope
    created_at: datetime
    revoked_at: datetime | None


def new_token() -> str:
    return f"stash_{secrets.token_hex(24)}"


def digest(token: str | None) -> bytes:
    return hashlib.sha256((token or "").encode(errors="replace")).digest()


async def are_required(connection: Connection) -> bool:
    """Whether a key has ever been created."""
    return bool((await connection.row("keys.check", digest=b""))["required"])


async def authenticate(connection: Connection, token: str | None) -> Caller:
    """Never cached, so that a revoked key stops working at once on every server."""
    key = await connection.row("keys.check", digest=digest(token))
    if key["id"]:
        return Caller(key["name"], key["namespace"], Scope(key["scope"]), key["id"])
    if not key["required"]:
        return OWNER
    problem = "This key is unknown or revoked." if token else "This server needs a key."
    raise UnauthenticatedError(
        f"{problem} Send one from `stash keys create` as `Authorization: Bearer KEY`."
    )
