import html
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.postgres import execute

PAGES = [
    "/",
    "/search",
    "/search?q=lighthouse",
    "/search?show=episodes",
    "/profile",
    "/review",
    "/entities",
    "/entities?entity=lighthouse",
    "/entities?community=1",
    "/causes",
    "/causes?fact=1",
    "/goals",
    "/hypotheses",
    "/failures",
    "/forgotten",
]


def remember(keyed, content, namespace):
    return keyed.call("remember", keyed.admin, content=content, namespace=namespace)["id"]


@pytest.mark.parametrize("path", [*PAGES, "/memory/1"])
def test_without_a_key_every_page_is_the_sign_in_page(keyed, visitor, path):
    page = visitor(keyed).get(path)
    assert page.status_code == 401
    assert 'type="password"' in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_signing_in_leads_to_the_page_that_was_asked_for(keyed, visitor):
    remember(keyed, "A note.", "/x")
    page = visitor(keyed).sign_in(f"  {keyed.admin}\n", "/search?q=a+b&namespace=/x")
    assert (page.status_code, page.url.path) == (200, "/search")
    assert dict(page.url.params) == {"q": "a b", "namespace": "/x"}


def test_a_second_click_on_sign_in_is_no_error(keyed, visitor):
    browser = visitor(keyed)
    form = browser.get("/")
    assert [browser.submit(form, "/sign-in", key=keyed.admin).status_code for _ in "12"] == [
        200
    ] * 2


def test_a_wrong_key_is_named_as_such_and_not_echoed(keyed, visitor):
    page = visitor(keyed).sign_in("stash_mistyped")
    assert page.status_code == 401
    assert "unknown or revoked" in page.text
    assert "mistyped" not in page.text


def test_the_cookie_is_new_private_and_opens_the_console_alone(keyed, visitor):
    browser = visitor(keyed)
    browser.get("/")
    before = browser.cookies["stash_console"]
    cookie = browser.sign_in(keyed.admin).history[0].headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    assert keyed.admin not in cookie
    assert before not in cookie
    for path in ("/v1/stats", "/mcp"):
        assert browser.post(path, json={}).status_code == 401
    assert browser.get("/metrics").status_code == 401
    assert keyed.post("stats", browser.cookies["stash_console"]).status_code == 401


def test_a_bearer_key_opens_a_page_too(keyed, visitor):
    browser = visitor(keyed, headers={"Authorization": f"Bearer {keyed.admin}"})
    assert browser.get("/").status_code == 200


def test_a_revoked_key_stops_at_once(keyed, visitor):
    browser = visitor(keyed)
    assert browser.sign_in(keyed.new_key("leaver")).status_code == 200
    keyed.call("revoke_key", keyed.admin, name="leaver")
    assert browser.get("/").status_code == 401


def test_a_session_ends_with_signing_out_and_with_time(keyed, visitor):
    browser = visitor(keyed)
    page = browser.sign_in(keyed.admin)
    copy = visitor(keyed, cookies=dict(browser.cookies))
    assert copy.get("/").status_code == 200
    assert browser.submit(page, "/sign-out").status_code == 401
    assert copy.get("/").status_code == 401

    assert browser.sign_in(keyed.admin).status_code == 200
    database = keyed.environment["STASH_POSTGRES_DSN"]
    execute(database, "UPDATE stash.console_sessions SET expires_at = now()")
    assert browser.get("/").status_code == 401


def test_a_key_sees_only_its_own_namespace(keyed, visitor):
    foreign = remember(keyed, "The lighthouse code is marmalade.", "/tenants/other")
    remember(keyed, "The lighthouse is painted red.", "/tenants/mine/notes")
    browser = visitor(keyed)
    browser.sign_in(keyed.new_key("tenant", namespace="/tenants/mine"))
    shown = "".join(browser.get(path).raise_for_status().text for path in PAGES)
    assert "painted red" in shown
    assert "marmalade" not in shown
    assert "Sees /tenants/mine" in shown
    assert "/other" not in shown
    assert browser.get(f"/memory/{foreign}").status_code == 404


@pytest.mark.parametrize("path", ["/review", "/profile", "/search?q=lighthouse", "/forgotten"])
def test_a_namespace_that_the_key_lacks_is_not_shown_as_empty(keyed, visitor, path):
    remember(keyed, "The lighthouse is tall.", "/keepers/ann/notes")
    browser = visitor(keyed)
    browser.sign_in(keyed.new_key(f"ann {path}", namespace="/keepers/ann"))
    address = f"{path}{'&' if '?' in path else '?'}namespace="
    for namespace, offered in (("/elsewhere", path), ("/keepers/ann/notes", f"{address}/notes")):
        page = browser.get(address + namespace)
        assert page.status_code == 404
        assert f"sees only /keepers/ann, and there is no {namespace}" in page.text
        assert 'class="empty"' not in page.text
        link = re.search(r'href="([^"]+)">Show', page.text)[1]
        assert httpx2.URL(html.unescape(link)).params == httpx2.URL(offered).params
        assert browser.get(html.unescape(link)).status_code == 200


def test_an_unknown_address_is_a_page_for_a_browser_and_json_for_a_program(keyed, visitor):
    browser, program = visitor(keyed, headers={"Accept": "text/html"}), visitor(keyed)
    for path in ("/nope", "/memory/1/2", "/do/forget"):
        page = browser.get(path, headers={"Authorization": f"Bearer {keyed.admin}"})
        assert (page.status_code, "No such page" in page.text) == (404, True)
    assert program.get("/nope").json()["status"] == 404
    assert browser.get("/mcp").status_code == 405
    assert browser.get("/static/console.css").status_code == 200


def test_a_form_that_is_sent_several_times_at_once_is_carried_out_once(keyed, visitor):
    episode = remember(keyed, "The gate is green.", "/twice")
    browser = visitor(keyed)
    form = browser.form(browser.sign_in(keyed.admin, f"/memory/{episode}"), "/do/correct")

    def send(content):
        data = form | {"content": content}
        return browser.post("/do/correct", data=data, follow_redirects=False)

    assert [send(" ").status_code for _ in range(2)] == [400, 400]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(send, ["The gate is blue."] * 3))
    versions = keyed.call("list_episodes", keyed.admin, namespaces="/twice", include_history=True)
    assert len(versions) == 2
    [address] = {reply.headers["location"] for reply in replies}
    assert address == f"/memory/{max(version['id'] for version in versions)}"


def test_only_a_key_that_may_restore_sees_what_was_forgotten(keyed, visitor):
    keyed.call("forget", keyed.admin, id=remember(keyed, "The safe is behind the map.", "/gone"))
    for scope, sees in (("write", True), ("read", False)):
        page = visitor(keyed).sign_in(keyed.new_key(f"to {scope}", scope=scope), "/forgotten")
        assert ("behind the map" in page.raise_for_status().text) == sees


def test_a_read_key_is_offered_no_form_and_cannot_send_one(keyed, visitor):
    episode = remember(keyed, "Readers may look.", "/readers")
    keyed.call("create_hypothesis", keyed.admin, content="It holds", verification_plan="Wait")
    browser = visitor(keyed)
    page = browser.sign_in(keyed.new_key("reader", scope="read"))
    for path in [*PAGES, f"/memory/{episode}"]:
        assert "/do/" not in browser.get(path).raise_for_status().text
    sent = {"token": browser.form(page, "/sign-out")["token"], "id": episode}
    assert browser.post("/do/forget", data=sent).status_code == 403


def test_a_form_from_elsewhere_changes_nothing(keyed, visitor):
    episode = remember(keyed, "This stays.", "/forms")
    browser, other = visitor(keyed), visitor(keyed)
    form = browser.form(browser.sign_in(keyed.admin, f"/memory/{episode}"), "/do/forget")
    others_token = other.form(other.get("/"), "/sign-in")["token"]
    refused = [
        browser.post("/do/forget", data=form | {"token": ""}),
        browser.post("/do/forget", data=form | {"token": others_token}),
        browser.post("/do/forget", data=form, headers={"Origin": "https://elsewhere.example"}),
        browser.get("/do/forget", params=form),
        visitor(keyed).post("/sign-in", data={"key": keyed.admin}),
    ]
    assert [response.status_code for response in refused] == [403, 403, 403, 405, 403]
    assert browser.get(f"/memory/{episode}").status_code == 200
    browser.post("/do/forget", data=form)
    assert browser.get(f"/memory/{episode}").status_code == 404


@pytest.mark.parametrize("back", ["//elsewhere.example", "https://elsewhere.example", "/\\x", ""])
def test_a_form_never_leads_out_of_the_console(keyed, visitor, back):
    browser = visitor(keyed, follow_redirects=False)
    response = browser.submit(browser.get("/"), "/sign-in", key=keyed.admin, back=back)
    assert response.headers["location"] == "/"


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/search?q=x&as_of=soon", "as_of"),
        ("/search?q=x&min_score=high", "min_score"),
        ("/goals?offset=-1", "offset"),
        ("/?namespace=/no spaces", "namespace"),
        ("/search?q=x&namespace=/no spaces", "namespace"),
        ("/memory/0", "id"),
        ("/hypotheses?status=maybe", "status"),
    ],
)
def test_bad_input_gets_a_page_that_names_it(keyed, visitor, path, named):
    page = visitor(keyed).sign_in(keyed.admin, path)
    assert page.status_code == 400
    assert named in page.text.partition('role="alert">')[2].partition("<")[0]


def test_every_address_carries_the_root_path(serve, visitor):
    service = serve("--no-worker", root_path="/stash")
    episode = service.call("remember", content="Behind a proxy.")["id"]
    key = service.call("create_key", name="admin", scope="admin")["key"]
    browser = visitor(service, follow_redirects=False, headers={"X-Forwarded-Proto": "https"})
    page = browser.get("/goals")
    assert "Path=/stash" in page.headers["set-cookie"]
    assert "Secure" in page.headers["set-cookie"]
    browser.headers["Cookie"] = page.headers["set-cookie"].partition(";")[0]
    response = browser.submit(page, "/sign-in", key=key)
    assert response.headers["location"] == "/stash/goals"
    browser.headers["Cookie"] = response.headers["set-cookie"].partition(";")[0]
    pages = [
        page,
        *(browser.get(path).raise_for_status() for path in [*PAGES, f"/memory/{episode}"]),
    ]
    addresses = re.findall(r'(?:href|src|action)="([^"#]+)', "".join(each.text for each in pages))
    assert {address.split("/")[1] for address in addresses} == {"stash"}
    assert browser.get("/static/console.css").headers["content-type"].startswith("text/css")
