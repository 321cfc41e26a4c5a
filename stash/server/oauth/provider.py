"""Clients, codes and tokens. They live in PostgreSQL, so any server can take any step."""

import re
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from stash.database.connections import Database
from stash.database.queries import Connection
from stash.domain.access import Caller, Scope
from stash.domain.limits import KB
from stash.domain.text import clean
from stash.server.guard import is_loopback
from stash.store import keys

# No MCP tool needs the admin scope, so no token has it.
SCOPES = [Scope.READ.value, Scope.WRITE.value]
ENDPOINTS = ("/mcp", "/sse")
CONSENT_PATH = "/consent"

_LIFETIMES = {
    "code": timedelta(minutes=5),
    "access": timedelta(hours=1),
    "refresh": timedelta(days=90),
}
_ANY_PORT = re.compile(r"^(http://[^/@]+):\d+(?=/)")
_REGISTRATION_BYTES = 16 * KB
_WAITING_CLIENTS = 1000


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """Scopes that mean nothing here, such as offline_access, are ignored."""
        asked = (requested_scope or self.scope or "").split()
        return SCOPES[:1] if Scope.READ in asked and Scope.WRITE not in asked else SCOPES

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the user's machine may listen on another port each time (RFC 8252)."""
        known = [_ANY_PORT.sub(r"\1", str(uri)) for uri in self.redirect_uris or ()]
        if redirect_uri and _ANY_PORT.sub(r"\1", str(redirect_uri)) in known:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, database: Database, url: str) -> None:
        self._database = database
        self.url = url

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        for uri in client_info.redirect_uris or ():
            is_local = uri.scheme == "http" and is_loopback((uri.host or "").strip("[]"))
            if uri.fragment or not (uri.scheme == "https" or is_local):
                advice = "A redirect URI must be HTTPS or on loopback, and have no fragment."
                raise RegistrationError("invalid_redirect_uri", advice)
        if len(client_info.model_dump_json().encode()) > _REGISTRATION_BYTES:
            raise RegistrationError("invalid_client_metadata", "It is over the limit of 16 KB.")
        async with self._database.connect() as connection:
            await connection.run(
                "oauth.register",
                id=client_info.client_id,
                registration=clean(client_info.model_dump(mode="json")),
                waiting=_WAITING_CLIENTS,
            )

    async def get_client(self, client_id: str) -> Client | None:
        async with self._database.connect() as connection:
            registration = await connection.value("oauth.client", id=clean(client_id))
        return Client.model_validate(registration) if registration else None

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        """Nothing is stored before consent: the request travels in the consent page's address."""
        resource = (params.resource or self.url).partition("?")[0].rstrip("/")
        if resource not in (self.url, *(self.url + path for path in ENDPOINTS)):
            raise AuthorizeError("invalid_target", f"This server is {self.url}/mcp.")
        query = urlencode({"client": client.client_id, "request": params.model_dump_json()})
        return f"{self.url}{CONSENT_PATH}?{query}"

    async def grant(self, client: Client, request: AuthorizationParams, holder: Caller) -> str:
        """Record a key holder's consent, and return its authorization code."""
        scopes = [
            s for s in SCOPES if s in (request.scopes or ()) and holder.scope.covers(Scope(s))
        ]
        async with self._database.transaction() as connection:
            grant_id = await connection.value(
                "oauth.grant",
                client_id=client.client_id,
                key_id=holder.key_id,
                request=clean(request.model_dump(mode="json")),
            )
            return await _issue(connection, grant_id, "code", scopes)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        found = await self._find(authorization_code, "code")
        return found and AuthorizationCode(**found["request"] | found, code=authorization_code)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        found = await self._find(refresh_token, "refresh")
        return found and RefreshToken(**found, token=refresh_token)

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = await self._find(token, "access")
        return found and AccessToken(**found, token=token)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(authorization_code.code, authorization_code.scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token, scopes)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        async with self._database.connect() as connection:
            await connection.run("oauth.revoke", digest=keys.digest(token.token))

    async def _find(self, token: str, kind: str) -> Any:
        async with self._database.connect() as connection:
            found = await connection.row("oauth.token", digest=keys.digest(token), kind=kind)
        return found and dict(found)

    async def _exchange(self, token: str, scopes: list[str]) -> OAuthToken:
        """Spend a code or refresh token. A second use may be a thief's, so it ends the grant."""
        digest = keys.digest(token)
        async with self._database.transaction() as connection:
            grant_id = await connection.value("oauth.lock_grant", digest=digest)
            if granted := await connection.value("oauth.spend", digest=digest):
                return OAuthToken(
                    access_token=await _issue(connection, grant_id, "access", scopes),
                    refresh_token=await _issue(connection, grant_id, "refresh", granted),
                    expires_in=int(_LIFETIMES["access"].total_seconds()),
                    scope=" ".join(scopes),
                )
            await connection.run("oauth.revoke", digest=digest)
        raise TokenError("invalid_grant", "It was used before. Connect to Stash again.")


async def _issue(connection: Connection, grant_id: UUID, kind: str, scopes: list[str]) -> str:
    token = keys.new_token()
    await connection.run(
        "oauth.issue",
        digest=keys.digest(token),
        grant_id=grant_id,
        kind=kind,
        scopes=scopes,
        lifetime=_LIFETIMES[kind],
    )
    return token
