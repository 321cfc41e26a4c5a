"""OAuth for hosted clients, against a real server behind a TLS proxy with a path prefix."""

import base64
import hashlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from benchmarks.service import Service, Tools, bearer, running_stash
from stash.domain.errors import SetupError
from stash.settings import read_settings
from tests.support.browser import chromium
from tests.support.infrastructure import program, unused_port
from tests.support.postgres import execute, new_database
from tests.support.tls_proxy import TlsProxy

CALLBACK = "https://client.example/callback"  # Never visited: redirects are only read.
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().strip("=")


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


@dataclass
class Site:
    url: str
    proxy: TlsProxy
    service: Service
    database: str
    http: httpx2.Client
    admin: str

    def key(self, name, scope="write"):
        about = {"name": name, "namespace": f"/{name}", "scope": scope}
        return self.service.call("create_key", self.admin, **about)["key"]

    def register(self, **metadata):
        given = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"} | metadata
        return self.http.post("register", json=given)

    def authorize(self, client, **changed):
        asked = {"client_id": client, "response_type": "code", "redirect_uri": CALLBACK}
        asked |= {"code_challenge": CHALLENGE, "state": "s&1", **changed}
        return self.http.get("authorize", params=asked)

    def consent(self, authorized, **form):
        page = authorized.headers["location"]
        assert self.http.get(page).status_code == 200
        return self.http.post(page, data=form, headers={"Origin": self.proxy.origin})

    def code(self, key, **asked):
        client = self.register().json()["client_id"]
        answer = query_of(self.consent(self.authorize(client, **asked), key=key))
        assert answer["state"] == "s&1"
        return {"client_id": client, "code": answer["code"]}

    def trade(self, code, /, **changed):
        form = {"grant_type": "authorization_code", "redirect_uri": CALLBACK}
        return self.http.post("token", data=form | {"code_verifier": VERIFIER} | code | changed)

    def connect(self, key, **asked):
        code = self.code(key, **asked)
        return self.trade(code).json() | {"client_id": code["client_id"]}

    def refresh(self, tokens, **changed):
        form = {name: tokens[name] for name in ("client_id", "refresh_token")}
        return self.http.post("token", data=form | {"grant_type": "refresh_token"} | changed)

    def tool(self, token, name="list_episodes", **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        headers = bearer(token) | {"Accept": "application/json, text/event-stream"}
        body = call | {"params": {"name": name, "arguments": arguments}}
        return self.http.post("mcp", json=body, headers=headers)

    def expire(self, kind):
        execute(
            self.database, f"UPDATE stash.oauth_tokens SET expires_at = now() WHERE kind = '{kind}'"
        )


@pytest.fixture(scope="module")
def site(postgres_url, tmp_path_factory):
    with (
        TlsProxy(tmp_path_factory.mktemp("proxy"), "/stash") as proxy,
        new_database(postgres_url) as database,
        running_stash(
            "--no-worker", postgres_dsn=database, public_url=proxy.origin, root_path="/stash"
        ) as service,
        httpx2.Client(base_url=f"{proxy.origin}/stash/", verify=proxy.trust, timeout=60) as http,
    ):
        proxy.upstream = service.url
        admin = service.call("create_key", name="admin", scope="admin")["key"]
        yield Site(f"{proxy.origin}/stash", proxy, service, database, http, admin)


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def official_auth(address, http, key):
    storage, answers = Storage(), []

    async def open_browser(url):
        answers.append(query_of(http.post(http.get(url).headers["location"], data={"key": key})))

    async def callback():
        return AuthorizationCodeResult(**answers[-1])

    metadata = OAuthClientMetadata(redirect_uris=[CALLBACK], client_name="Test")
    return OAuthClientProvider(address, metadata, storage, open_browser, callback), answers


@pytest.mark.parametrize("endpoint", ["mcp?tools=core", "sse"])
async def test_the_official_client_connects_and_refreshes(site, endpoint):
    name, address = f"tenant-{endpoint[:3]}", f"{site.url}/{endpoint}"
    auth, consents = official_auth(address, site.http, site.key(name))

    def trusting(**options):
        return httpx2.AsyncClient(verify=site.proxy.trust, **options)

    async with trusting(auth=auth, timeout=60) as http:
        transport = (
            sse_client(address, auth=auth, httpx_client_factory=trusting)
            if endpoint == "sse"
            else streamable_http_client(address, http_client=http)
        )
        async with Client(transport) as client:
            await Tools(client).call("remember", content="The kiln is in room 4.")
            site.expire("access")
            auth.context.token_expiry_time = 1
            [hit] = await Tools(client).call("recall", query="kiln")
    assert (hit["namespace"], len(consents)) == ("/", 1)
    assert len(site.service.call("list_episodes", site.admin, namespaces=f"/{name}")) == 1


async def test_the_official_client_connects_without_a_prefix(serve):
    port = unused_port()
    service = serve("--no-worker", "--port", port, public_url=f"http://127.0.0.1:{port}/")
    key = service.call("create_key", name="ann")["key"]
    auth, _ = official_auth(f"{service.url}/mcp", service.http, key)
    async with (
        httpx2.AsyncClient(auth=auth, timeout=60) as http,
        Client(streamable_http_client(f"{service.url}/mcp", http_client=http)) as client,
    ):
        assert await Tools(client).call("list_episodes") == []


def test_the_typescript_client_connects_and_refreshes(site):
    """Set MCP_NODE_MODULES to the `node_modules` of an npm install of the official client."""
    if not (modules := os.environ.get("MCP_NODE_MODULES")):
        pytest.skip("MCP_NODE_MODULES is not set")
    ran = subprocess.run(
        ["node", Path(__file__).with_name("oauth_client.cjs"), f"{site.url}/mcp", site.key("node")],
        env=os.environ | {"NODE_PATH": modules, "NODE_EXTRA_CA_CERTS": str(site.proxy.certificate)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == {"consents": 1, "episodes": ["From Node."], "renewed": True}


@pytest.mark.parametrize(("scope", "asked"), [("read", "read write"), ("write", "read openid")])
def test_a_token_has_no_more_than_its_key_and_than_was_asked(site, scope, asked):
    tokens = site.connect(site.key(f"only-{scope}", scope), scope=asked)
    assert tokens["scope"] == "read"
    assert "write scope" in site.tool(tokens["access_token"], "remember", content="No.").text
    assert site.refresh(tokens, scope="write").json()["error"] == "invalid_scope"


def test_a_token_is_good_for_mcp_alone(site):
    tokens = site.connect(site.admin)
    access = tokens["access_token"]
    assert (tokens["scope"], site.tool(access).status_code) == ("read write", 200)
    assert site.service.post("create_key", access, name="mine").status_code == 401
    assert site.http.get("search", headers=bearer(access)).status_code == 401
    assert site.consent(site.authorize(tokens["client_id"]), key=access).status_code == 403
    assert site.tool(tokens["refresh_token"]).status_code == 401
    assert site.refresh(tokens, refresh_token=access).json()["error"] == "invalid_grant"


@pytest.mark.parametrize("ending", ["key", "access_token", "refresh_token", "replay", "time"])
def test_access_ends(site, ending):
    first = site.connect(site.key(f"ends-{ending}"))
    tokens = first | site.refresh(first).json()
    assert site.tool(tokens["access_token"]).status_code == 200
    if ending == "key":
        site.service.call("revoke_key", site.admin, name="ends-key")
    elif ending == "replay":
        assert site.refresh(first).json()["error"] == "invalid_grant"
    elif ending == "time":
        site.expire("access")
        site.expire("refresh")
    else:
        form = {"client_id": tokens["client_id"], "token": tokens[ending]}
        assert site.http.post("revoke", data=form).status_code == 200
    refused = site.tool(tokens["access_token"])
    assert refused.status_code == 401
    assert f'resource_metadata="{site.url}/' in refused.headers["www-authenticate"]
    assert site.refresh(tokens).json()["error"] == "invalid_grant"


def test_a_wrong_replayed_or_expired_code_is_refused(site):
    code, other = site.code(site.admin), site.code(site.admin)
    for wrong in (
        {"code": "stash_" + "0" * 48},
        {"code_verifier": "w" * 50},
        {"redirect_uri": "https://client.example/other"},
        {"client_id": other["client_id"]},
    ):
        assert site.trade(code, **wrong).status_code == 400
    access = site.trade(code).json()["access_token"]
    assert site.trade(code).json()["error"] == "invalid_grant"
    assert site.tool(access).status_code == 401
    site.expire("code")
    assert site.trade(other).json()["error"] == "invalid_grant"


def test_nobody_is_sent_to_an_address_that_was_not_registered(site):
    for uri in ("http://client.example/cb", "javascript:alert(1)", f"{CALLBACK}#part"):
        assert site.register(redirect_uris=[uri]).json()["error"] == "invalid_redirect_uri"
    assert site.register(client_name="x" * 20_000).status_code == 400
    client = site.register(redirect_uris=[CALLBACK, "http://localhost:1/cb"]).json()["client_id"]
    local = (
        "http://localhost:2/other",
        "javascript://localhost/cb",
        "http://localhost:1@b.example/cb",
    )
    for uri in ("https://other.example/callback", f"{CALLBACK}/more", *local):
        assert site.authorize(client, redirect_uri=uri).status_code == 400
    assert site.authorize(client, redirect_uri="http://localhost:2/cb").status_code == 302
    assert site.authorize("unknown\0").status_code == 400
    forged = site.authorize(client).headers["location"].replace("client.example", "other.example")
    assert site.http.post(forged, data={"key": site.admin}).status_code == 400


def test_a_bad_request_or_a_refusal_gives_no_code(site):
    client = site.register(client_name="<script>x</script>").json()["client_id"]
    elsewhere = site.authorize(client, resource="https://other.example/mcp")
    assert query_of(elsewhere)["error"] == "invalid_target"
    assert query_of(site.authorize(client, code_challenge_method="plain"))["error"]
    refused = site.consent(site.authorize(client), key="wrong")
    assert (refused.status_code, "<script>" in refused.text) == (403, False)
    denied = query_of(site.consent(site.authorize(client), key=site.admin, deny="1"))
    assert denied == {"error": "access_denied", "state": "s&1", "iss": site.url}


def test_signing_in_and_consenting_in_a_browser_behind_the_proxy(site):
    program("chromium")
    key, callback = site.key("browser"), f"{site.service.url}/livez"
    client = site.register(redirect_uris=[callback], client_name="Notes").json()["client_id"]
    with chromium() as browser:
        page = browser.new_context(ignore_https_errors=True).new_page()
        failures = []
        page.on("response", lambda got: got.status == 404 and failures.append(got.url))
        page.goto(f"{site.url}/search")
        page.get_by_label("Key").fill(key)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{site.url}/search")
        [cookie] = page.context.cookies()
        assert (cookie["secure"], cookie["path"]) == (True, "/stash")

        page.goto(str(site.authorize(client, redirect_uri=callback).url))
        assert page.get_by_role("heading", name="Connect Notes?").is_visible()
        page.get_by_label("Key").fill(key)
        assert not failures
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url(f"{callback}?code=*")
        code = {"client_id": client, "code": dict(parse_qsl(urlsplit(page.url).query))["code"]}
    assert site.tool(site.trade(code, redirect_uri=callback).json()["access_token"]).is_success


def test_oauth_is_off_without_a_public_address(service):
    assert service.http.get("/.well-known/oauth-authorization-server").status_code == 404


@pytest.mark.parametrize(
    ("url", "advice"), [("http://stash.example", "HTTPS"), ("https://a.example/x", "ROOT_PATH")]
)
def test_a_bad_public_address_is_explained(monkeypatch, url, advice):
    monkeypatch.setenv("STASH_PUBLIC_URL", url)
    with pytest.raises(SetupError, match=f"STASH_PUBLIC_URL: .*{advice}"):
        read_settings()
