import os
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.service import running_stash
from tests.support.browser import chromium, find_chromium
from tests.support.postgres import execute, new_database

PAGES = [
    "",
    "search",
    "review",
    "entities",
    "causes",
    "goals",
    "hypotheses",
    "failures",
    "forgotten",
]
MARKUP = "<img src=x onerror=alert(1)></textarea></title><script>alert(2)</script>{{7*7}}\"'&amp;"


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("There is no chromium on PATH.")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def demo(browser, postgres_url):
    with new_database(postgres_url) as url, running_stash(postgres_dsn=url) as running:
        running.cli("demo", check=True)
        yield running


@pytest.fixture
def page(browser, demo):
    """Fails the test if the browser complains, or asks for anything from elsewhere."""
    troubles = []
    with browser.new_context(base_url=demo.url) as context:
        page = context.new_page()
        page.on("console", lambda message: troubles.append(message.text))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.on("request", lambda sent: sent.url.startswith(demo.url) or troubles.append(sent.url))
        yield page
    assert troubles == []


def learn(demo, namespace, *sentences, **arguments):
    for day, sentence in enumerate(sentences, 1):
        moment = f"2024-03-{day:02}"
        demo.call(
            "remember", content=sentence, namespace=namespace, occurred_at=moment, **arguments
        )
    demo.consolidate(namespaces=namespace)
    return demo.call("query_facts", namespaces=namespace)


def section(page, name):
    return page.locator("section", has=page.get_by_role("heading", name=name, exact=True))


def test_an_empty_memory_shows_how_to_connect(page, demo):
    page.goto("/?namespace=/nothing")
    expect(page.locator("pre").first).to_contain_text(f"{demo.url}/mcp")


def test_the_keyboard_leads_from_a_search_to_a_facts_story(page):
    page.goto("/")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("where is the booking API hosted?\n")
    page.get_by_role("link", name="hosted on Fly").first.press("Enter")
    expect(section(page, "Timeline").get_by_role("listitem")).to_contain_text(["Heroku", "Fly"])
    expect(section(page, "Sources").locator("mark").last).to_have_text(
        "The booking API is hosted on Fly."
    )
    expect(page.get_by_role("img", name="Confidence went from")).to_be_visible()


def test_an_as_of_date_reads_the_past_through_the_end_of_that_day(page, demo):
    learn(demo, "/past", "Noor lives in Ghent.")
    demo.call(
        "remember",
        content="Noor moved to Turin.",
        namespace="/past",
        occurred_at="2024-06-01T15:00",
    )
    demo.consolidate(namespaces="/past")
    page.goto("/search?namespace=/past&q=where does Noor live")
    for day, town in (("2024-05-31", "Ghent"), ("2024-06-01", "Turin")):
        page.get_by_label("As of").fill(day)
        page.get_by_role("button", name="Search").click()
        expect(page.get_by_role("listitem").first).to_contain_text(town)


def test_correcting_and_forgetting_can_be_undone(page, demo):
    [fact] = learn(demo, "/undo", "Noor lives in Ghent.")

    def believed():
        return [fact["content"] for fact in demo.call("query_facts", namespaces="/undo")]

    page.goto(f"/memory/{fact['id']}")
    page.get_by_text("Correct", exact=True).click()
    page.get_by_label("What it should say").fill("Noor lives in Zürich.")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator("h1")).to_have_text("Noor lives in Zürich.")
    assert believed() == ["Noor lives in Zürich."]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text(fact["content"])
    assert believed() == [fact["content"]]

    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("status")).to_contain_text("Forgotten")
    assert believed() == []
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text(fact["content"])
    assert believed() == [fact["content"]]
    page.reload()
    expect(page.get_by_role("status")).to_have_count(0)


def test_a_correction_keeps_the_lines_that_were_not_touched(page, demo):
    text = "\nFirst line\n  second line\n"
    page.goto(f"/memory/{demo.call('remember', content=text, namespace='/lines')['id']}")
    page.get_by_text("Correct", exact=True).click()
    page.get_by_label("What it should say").press("Control+End")
    page.keyboard.type("third")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_role("status")).to_contain_text("Corrected")
    [episode] = demo.call("list_episodes", namespaces="/lines")
    assert episode["content"] == text + "third"
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert [each["content"] for each in demo.call("list_episodes", namespaces="/lines")] == [text]


def test_the_overview_shows_a_failed_run_and_drains_the_backlog(page, demo):
    learn(demo, "/backlog", "Noor lives in Ghent.")
    episode = demo.call("remember", content="Noor owns a kayak.", namespace="/backlog")["id"]
    execute(
        demo.environment["STASH_POSTGRES_DSN"],
        "UPDATE stash.leases SET errors = '{The model is down.}', errors_at = now()"
        " WHERE namespace_id = %s",
        (demo.call("explain", id=episode)["namespace_id"],),
    )
    page.goto("/?namespace=/backlog")
    expect(section(page, "Last runs")).to_contain_text("The model is down.")
    expect(section(page, "Consolidation")).to_contain_text("1 episode")
    page.get_by_role("button", name="Consolidate now").click()
    expect(section(page, "Newest facts")).to_contain_text("kayak")


def test_a_hypothesis_is_confirmed_or_rejected(page, demo):
    for content in ("The tide is in", "The tide is out"):
        demo.call("create_hypothesis", content=content, verification_plan="Look", namespace="/tide")
    page.goto("/hypotheses?namespace=/tide")
    for content, button in (("is in", "Confirm"), ("is out", "Reject")):
        page.locator("article", has_text=content).get_by_role("button", name=button).click()
    expect(page.locator("article .badge")).to_have_text(["rejected", "confirmed"])


def test_a_long_episode_is_read_in_pages_and_not_corrected_by_one(page, demo):
    long = demo.call("remember", content="word " * 9000 + "finis", namespace="/long")["id"]
    page.goto(f"/memory/{long}")
    expect(page.get_by_text("Correct", exact=True)).to_have_count(0)
    page.get_by_role("link", name="Read on").click()
    expect(page.get_by_text("finis").first).to_be_visible()
    demo.call("purge", namespace="/long")


def test_one_click_resolves_a_contradiction(page, demo):
    learn(demo, "/clash", "The refund window is 14 days.", "The refund window is 30 days.")
    page.goto("/review?namespace=/clash")
    left, right = (side.bounding_box() for side in page.locator(".rival").all())
    assert left["y"] == right["y"]
    page.locator(".rival", has_text="14 days").get_by_role("button").click()
    expect(page.get_by_text("Nothing is in dispute.")).to_be_visible()
    [fact] = demo.call("query_facts", namespaces="/clash")
    assert "14 days" in fact["content"]


def test_review_gives_the_reason_for_a_held_claim_and_requeues_what_is_parked(page, demo):
    claim = {"entity": "Noor", "property": "drives", "value": "a tram"}
    learn(demo, "/held", "It rained all day.", facts=[claim])
    [held], [episode] = (
        demo.call(f"list_{kind}", namespaces="/held") for kind in ("claims", "episodes")
    )
    execute(
        demo.environment["STASH_POSTGRES_DSN"],
        "INSERT INTO stash.retries (namespace_id, record_id, parked_at, tries, redo, stage, error)"
        " VALUES (%s, %s, now(), 3, false, 'facts', 'The model refused.')",
        (episode["namespace_id"], episode["id"]),
    )
    page.goto("/review?namespace=/held")
    expect(page.locator("#claims")).to_contain_text(held["reason"])
    expect(page.locator("#parked")).to_contain_text("The model refused.")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Nothing is parked.")).to_be_visible()


def test_pictures_lead_to_facts(page):
    page.goto("/entities?namespace=/demo")
    page.locator(".entity", has_text="Stripe").click()
    page.locator(".arrow:visible", has_text="Stripe").locator("text").click()
    expect(page.locator("h1")).to_contain_text("uses Stripe")
    page.goto("/causes?namespace=/demo")
    page.locator(".step", has_text="lost their seats").click()
    expect(page.locator("h1")).to_contain_text("lost their seats")
    expect(section(page, "Causes and effects")).to_contain_text("nightly export")


def test_a_long_list_is_paged_without_gaps(page, demo):
    items = [{"content": f"Note {number}"} for number in range(45)]
    demo.call("remember_many", items=items, namespace="/paged")
    page.goto("/search?namespace=/paged&show=episodes")
    seen = page.locator(".whole").all_inner_texts()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("link", name="Previous")).to_be_visible()
    seen += page.locator(".whole").all_inner_texts()
    assert sorted(seen) == sorted(item["content"] for item in items)
    expect(page.get_by_role("link", name="Next")).to_have_count(0)


def test_stored_text_stays_text_and_every_page_fits_a_phone(page, demo):
    text, here = MARKUP + "W" * 150, {"namespace": "/markup"}
    claims = [{"entity": MARKUP, "property": "uses", "value": name} for name in ("<b>x</b>", "y")]
    episode = demo.call(
        "remember",
        content=f"{MARKUP} uses <b>x</b> and y. {text}",
        speaker=text,
        facts=claims,
        **here,
    )
    demo.call("create_namespace", slug="/markup", description=text)
    demo.call("create_goal", content=text, **here)
    demo.call("create_failure", content=text, reason=text, lesson=text, **here)
    guess = demo.call("create_hypothesis", content=text, verification_plan=text, **here)
    fact = demo.call("confirm_hypothesis", id=guess["id"])["fact"]
    [other, *_] = (
        f for f in learn(demo, "/markup", "Noor lives in Ghent.") if f["id"] != fact["id"]
    )
    for relation in ("caused", "contradicts"):
        demo.call("link_facts", source_id=fact["id"], target_id=other["id"], relation=relation)

    page.set_viewport_size({"width": 360, "height": 740})
    paths = [
        f"/{name}?namespace={namespace}" for name in PAGES for namespace in ("/markup", "/demo")
    ]
    paths += ["/entities?entity=booking API"]
    paths += [f"/memory/{record['id']}" for record in (episode, fact, guess)]
    paths += [
        f"/search?{urlencode({'q': text, 'speaker': text})}",
        f"/entities?{urlencode({'entity': MARKUP})}",
    ]
    shown = 0
    for path in paths:
        assert page.goto(path).status == 200, path
        assert page.locator("script, main img, main b").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        shown += MARKUP in page.locator("main").inner_text()
    assert shown >= 10


def test_the_colours_follow_the_system(page):
    def brightness(colour_property):
        colour = page.evaluate(f"getComputedStyle(document.body).{colour_property}")
        return sum(map(int, colour.strip("rgb()").split(",")))

    page.goto("/")
    assert brightness("backgroundColor") > brightness("color")
    page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < brightness("color")


def test_signing_in_and_out(browser, serve):
    service = serve("--no-worker")
    key = service.call("create_key", name="noor")["key"]
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{service.url}/goals")
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Goals")
        assert page.evaluate("document.cookie") == ""
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Key")).to_be_visible()
