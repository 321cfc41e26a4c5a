"""The page on which a person lets a client in, by giving a Stash key."""

from contextlib import suppress

from mcp.server.auth.provider import AuthorizationParams, construct_redirect_uri
from mcp.shared.auth import InvalidRedirectUriError
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from stash.domain.errors import UnauthenticatedError
from stash.runtime import Runtime
from stash.server.auth import authenticate
from stash.server.console.rendering import render
from stash.server.console.visit import Visit
from stash.server.oauth.provider import Client, Provider

# Unlike the console's, this form leads to another site, so `form-action` is not limited.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}


async def consent(runtime: Runtime, provider: Provider, request: Request) -> Response:
    """The key is asked for each time and no cookie counts, so no other site can forge consent."""

    def page(status: int, **context: object) -> Response:
        visit = Visit(runtime, request, cookie="")
        return HTMLResponse(render("consent", {"visit": visit, **context}), status, _HEADERS)

    client = await provider.get_client(request.query_params.get("client", ""))
    if not client or not (asked := _asked(client, request)):
        return page(400)
    if request.method != "POST":
        return page(200, client=client, asked=asked)
    async with request.form(max_files=0, max_fields=5) as form:
        key, denied = str(form.get("key", "")).strip(), "deny" in form
    answer = {"error": "access_denied"}
    if not denied:
        holder = None
        with suppress(UnauthenticatedError):
            holder = await authenticate(runtime, key)
        if not (holder and holder.key_id):
            return page(403, client=client, asked=asked, refused=True)
        answer = {"code": await provider.grant(client, asked, holder)}
    back = construct_redirect_uri(
        str(asked.redirect_uri), **answer, state=asked.state, iss=provider.url
    )
    return RedirectResponse(back, 303, _HEADERS)


def _asked(client: Client, request: Request) -> AuthorizationParams | None:
    """Read the request from the address and check it again, because anyone can write one."""
    try:
        asked = AuthorizationParams.model_validate_json(request.query_params.get("request", ""))
        client.validate_redirect_uri(asked.redirect_uri)
    except (ValidationError, InvalidRedirectUriError):
        return None
    asked.scopes = client.validate_scope(" ".join(asked.scopes or ()))
    return asked
