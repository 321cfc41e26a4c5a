"""The addresses of discovery, registration, consent, tokens and revocation."""

from functools import partial
from typing import Any

from mcp.server.auth.routes import build_metadata, create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route

from stash.runtime import Runtime
from stash.server.auth import RESOURCE_METADATA
from stash.server.oauth.consent import consent
from stash.server.oauth.provider import CONSENT_PATH, ENDPOINTS, SCOPES, Provider


def routes(runtime: Runtime) -> list[BaseRoute]:
    if not (url := runtime.settings.public_url):
        return []
    provider, prefix = Provider(runtime.database, url), runtime.settings.root_path
    # Clients compare issuers as text, and this model adds no slash to the address.
    issuer = AuthSettings.model_validate(
        {"issuer_url": url, "resource_server_url": None}
    ).issuer_url
    options = None, ClientRegistrationOptions(enabled=True), RevocationOptions(enabled=True)
    server = build_metadata(issuer, *options).model_dump(mode="json", exclude_none=True)
    server |= {"scopes_supported": SCOPES, "authorization_response_iss_parameter_supported": True}
    resource = {
        "resource_name": "Stash",
        "authorization_servers": [url],
        "scopes_supported": SCOPES,
    }

    # The standard addresses put the prefix last. The others are for a proxy that passes on only
    # what is under the prefix.
    documents: dict[str, Any] = {RESOURCE_METADATA: resource | {"resource": url}}
    for place in ("", prefix):
        documents[f"/.well-known/oauth-authorization-server{place}"] = server
        for path in ENDPOINTS:
            documents[f"{RESOURCE_METADATA}{place}{path}"] = resource | {"resource": url + path}
    if prefix:
        # The only one under the prefix that clients try. Stash signs no identity tokens.
        documents["/.well-known/jwks.json"] = {"keys": []}
        documents["/.well-known/openid-configuration"] = server | {
            "jwks_uri": f"{url}/.well-known/jwks.json",
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": [],
        }
    return [
        *(Route(path, JSONResponse(body), methods=["GET"]) for path, body in documents.items()),
        *create_auth_routes(provider, issuer, *options),
        Route(CONSENT_PATH, partial(consent, runtime, provider), methods=["GET", "POST"]),
    ]
