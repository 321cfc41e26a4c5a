import os
import time
from itertools import pairwise
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.service import running_stash
from stash.domain.text import count_tokens
from tests.support.browser import chromium, find_chromium
from tests.support.postgres import execute, new_database

PAGES = [
    "",
    "search",
    "profile",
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


def state(demo, namespace, content):
    """The id of a fact with exactly this text."""
    guess = demo.call(
        "create_hypothesis", content=content, verification_plan="Ask", namespace=namespace
    )
    return demo.call("confirm_hypothesis", id=guess["id"])["fact"]["id"]


def believed(demo, namespace):
    facts = demo.call("query_facts", namespaces=namespace)
    return sorted((fact["content"], fact["status"]) for fact in facts)


def clashes(demo, namespace, count):
    for number in range(count):
        ends = [state(demo, namespace, f"Omen {number} looks {word}") for word in ("good", "bad")]
        demo.call("link_facts", source_id=ends[0], target_id=ends[1], relation="contradicts")


def double_click(page, button, milliseconds):
    """Two clicks on one spot, whatever is there by the second."""
    button.hover()
    for pause in (milliseconds, 0):
        page.mouse.down()
        page.mouse.up()
        time.sleep(pause / 1000)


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
    page.get_by_role("link", name="Facts").press("Enter")
    page.wait_for_url("**show=facts")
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
        first = page.get_by_role("listitem").first
        expect(first).to_contain_text(town)
        expect(first.get_by_text("held on that date")).to_have_count(int(town == "Ghent"))
        expect(first).not_to_contain_text("superseded")


def test_filters_combine_and_stay(page):
    page.goto("/search?namespace=/demo/harbour&q=payments service&speaker=Priya")
    page.get_by_role("link", name="Episodes").click()
    page.get_by_role("link", name="demo", exact=True).click()
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_label("Speaker")).to_have_value("Priya")
    expect(page.get_by_label("Namespace", exact=True).last).to_have_value("/demo")
    expect(page.get_by_role("listitem")).to_contain_text(["Priya maintains"])
    assert set(page.locator("li .kind").all_inner_texts()) == {"episode"}


def test_search_speaks_to_people(page, demo):
    page.goto("/search?namespace=/demo&q=zebra marmalade")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_role("link", name="Include them").click()
    expect(page.get_by_role("listitem").first).to_be_visible()

    items = [
        {"content": f"Ferry {n} is late. " + "It waits for the tide. " * 170} for n in range(6)
    ]
    demo.call("remember_many", items=items, namespace="/wordy")
    page.goto("/search?namespace=/wordy&q=which ferry is late&show=episodes")
    expect(page.get_by_role("listitem")).to_have_count(6)
    expect(page.locator("main")).not_to_contain_text("max_tokens")
    demo.call("purge", namespace="/wordy")
    for namespace in ("/no spaces", "/wordy"):
        refused = demo.http.get("/search", params={"q": "ferry", "namespace": namespace}).text
        assert 'role="alert"' in refused
        assert all(f'value="{typed}"' in refused for typed in ("ferry", namespace))


@pytest.mark.parametrize("pause", [0, 300])
def test_correcting_and_forgetting_happen_once_and_can_be_undone(page, demo, pause):
    here = f"/undo-{pause}"
    [fact] = learn(demo, here, "Noor lives in Ghent.")
    page.goto(f"/memory/{fact['id']}")
    page.get_by_text("Correct", exact=True).click()
    page.get_by_label("What it should say").fill("Noor lives in Zürich.")
    double_click(page, page.get_by_role("button", name="Save the correction"), pause)
    expect(page.get_by_role("status")).to_contain_text("Corrected")
    expect(page.locator("h1")).to_have_text("Noor lives in Zürich.")
    assert believed(demo, here) == [("Noor lives in Zürich.", "current")]

    page.goto(f"/search?namespace={here}&q=where does Noor live")
    page.get_by_role("link", name="Zürich").first.click()
    section(page, "Decisions").get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text(fact["content"])
    assert believed(demo, here) == [(fact["content"], "current")]

    double_click(page, page.get_by_role("button", name="Forget"), pause)
    expect(page.get_by_role("status")).to_contain_text("Forgotten")
    expect(page.get_by_role("listitem").filter(has_text=fact["content"]).first).to_be_visible()
    assert believed(demo, here) == []
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("h1")).to_have_text(fact["content"])
    assert believed(demo, here) == [(fact["content"], "current")]
    page.reload()
    expect(page.get_by_role("status")).to_have_count(0)


def test_what_was_never_true_is_not_given_as_true_in_the_past(page, demo):
    [fact] = learn(demo, "/never", "Noor lives in Ghent.")
    page.goto(f"/memory/{fact['id']}")
    page.get_by_text("Correct", exact=True).click()
    page.get_by_label("What it should say").fill("Noor lives in Bruges.")
    page.get_by_label("It was never true").check()
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator("h1")).to_have_text("Noor lives in Bruges.")
    page.goto("/search?namespace=/never&q=where does Noor live&as_of=2024-06-01&show=facts")
    expect(page.get_by_role("listitem").first).to_contain_text("Bruges")
    expect(page.get_by_role("listitem").filter(has_text="Ghent")).to_contain_text("superseded")
    expect(page.get_by_text("held on that date")).to_have_count(0)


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
    page.get_by_role("status").get_by_role("button", name="Undo").click()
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
    for content in ("is in", "is out"):
        page.get_by_role("heading", name=content).get_by_role("link").click()
        section(page, "Decisions").get_by_role("button", name="Undo").click()
        expect(page.get_by_role("status")).to_contain_text("undone")
        page.goto("/hypotheses?namespace=/tide")
    expect(page.locator("article .badge")).to_have_text(["proposed", "proposed"])
    assert believed(demo, "/tide") == []


def test_confirming_a_hypothesis_that_clashes_says_so(page, demo):
    learn(demo, "/guess", "The refund window is 14 days.")
    guess = {"content": "The refund window is 30 days.", "verification_plan": "Ask"}
    demo.call("create_hypothesis", namespace="/guess", **guess)
    page.goto("/hypotheses?namespace=/guess")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("status")).to_contain_text("disputed")
    page.get_by_role("status").get_by_role("link", name="Review").click()
    expect(page.locator("#contradictions .rival")).to_contain_text(["14 days", "30 days"])


def test_links_read_as_what_they_lead_to(page, demo):
    goal = demo.call("create_goal", content="Cross the strait", namespace="/links")["id"]
    failure = {"content": "Rowed", "reason": "Wind", "lesson": "Sail", "namespace": "/links"}
    demo.call("create_failure", goal_id=goal, **failure)
    grounds = [state(demo, "/links", "Gulls fly inland")]
    demo.call(
        "create_hypothesis", content="Storm", verification_plan="Wait", source_fact_ids=grounds
    )
    for name, text in (("failures", "Cross the strait"), ("hypotheses", "Gulls fly inland")):
        page.goto(f"/{name}?namespace=/links")
        page.locator("dd").get_by_role("link", name=text).first.click()
        expect(page.locator("h1")).to_have_text(text)


def test_a_long_episode_is_read_in_pages_and_not_corrected_by_one(page, demo):
    long = demo.call("remember", content="word " * 9000 + "finis", namespace="/long")["id"]
    page.goto(f"/memory/{long}")
    expect(page.get_by_text("Correct", exact=True)).to_have_count(0)
    page.get_by_role("link", name="Read on").click()
    expect(page.get_by_text("finis").first).to_be_visible()
    demo.call("purge", namespace="/long")


def test_a_contradiction_shows_who_said_what_and_a_ruling_can_be_undone_later(page, demo):
    demo.call(
        "remember",
        content="Hi. The refund window is 14 days.",
        speaker="Ines",
        namespace="/clash",
        occurred_at="2024-01-01",
    )
    learn(demo, "/clash", "The refund window is 30 days.", speaker="Omar")
    disputed = believed(demo, "/clash")
    page.goto("/review?namespace=/clash")
    rivals = page.locator("#contradictions .rival")
    left, right = (side.bounding_box() for side in rivals.all())
    assert left["y"] == right["y"]
    expect(rivals.locator("blockquote")).to_contain_text(["14 days.” Ines", "30 days.” Omar"])
    loser = rivals.last.get_by_role("link").first.get_attribute("href")
    rivals.first.get_by_role("button").click()
    expect(page.get_by_text("Nothing is in dispute.")).to_be_visible()
    assert believed(demo, "/clash") == [("The refund window is 14 days.", "current")]
    page.goto(loser)
    expect(page.locator(".memory")).to_contain_text("ruled out")
    section(page, "Decisions").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert believed(demo, "/clash") == disputed


def test_a_double_click_rules_once_and_an_emptied_page_gives_way_to_the_first(page, demo):
    clashes(demo, "/omens", 11)
    page.goto("/review?namespace=/omens")
    page.locator("#contradictions").get_by_role("link", name="Next").click()
    page.get_by_role("button", name="This is right").first.click()
    expect(page.get_by_role("status")).to_contain_text("Kept “Omen 0 looks good” and ruled out")
    expect(page.locator("#contradictions article")).to_have_count(10)

    # With a banner above it both times, the next card's button takes this one's very place.
    double_click(page, page.get_by_role("button", name="This is right").first, 300)
    expect(page.get_by_role("status")).to_contain_text("Kept “Omen 10 looks good”")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert len(demo.call("list_contradictions", namespaces="/omens")) == 10


def test_a_possibly_outdated_note_is_marked_until_it_is_confirmed_or_dismissed(page, demo):
    [fact] = learn(demo, "/maybe", "Larkspur uses Redis.")
    demo.call("remember", content="The cache is gone.", namespace="/maybe", replaces=[fact["id"]])
    [pair] = demo.call("list_updates", namespaces="/maybe", status="all")
    demo.call("resolve_update", id=pair["id"], resolution="open")
    demo.consolidate(namespaces="/maybe")

    def arrows():
        page.goto("/entities?namespace=/maybe")
        return page.locator(".arrow text")

    expect(arrows()).to_have_text(["uses (possibly outdated)"])
    expect(page.locator(".community")).to_contain_text("Redis (possibly outdated).")
    for button, banner, shown in (("Yes", "Marked as outdated", []), ("No,", "Kept", ["uses"])):
        page.goto("/review?namespace=/maybe")
        expect(page.locator("#updates .rival")).to_contain_text(["Redis", "cache"])
        page.locator("#updates").get_by_role("button", name=button).click()
        expect(page.get_by_role("status")).to_contain_text(banner)
        expect(page.get_by_role("status")).to_contain_text("Larkspur uses Redis.")
        demo.consolidate(namespaces="/maybe")
        expect(arrows()).to_have_text(shown)
        page.goto(f"/memory/{fact['id']}")
        expect(section(page, "Updates")).to_contain_text("Decided")
        demo.call("resolve_update", id=pair["id"], resolution="open")


def test_a_decision_on_the_demos_outdated_note_is_undone_from_its_page(page, demo):
    pairs = demo.call("list_updates", namespaces="/demo")
    page.goto("/review?namespace=/demo")
    page.get_by_role("button", name="Yes, it is outdated").first.click()
    expect(page.locator("#updates article")).to_have_count(len(pairs) - 1)
    page.goto(f"/memory/{pairs[0]['old_id']}")
    section(page, "Updates").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("undone")
    again = demo.call("list_updates", namespaces="/demo")
    assert [pair["id"] for pair in again] == [pair["id"] for pair in pairs]


def test_the_profile_is_added_to_corrected_and_unpinned(page, demo):
    def told():
        return demo.call("profile", namespaces="/rules")["text"]

    demo.call("create_namespace", slug="/rules")
    page.goto("/profile?namespace=/rules")
    page.get_by_label("should always know").fill("The quay is number 4. The gate is blue.")
    page.get_by_role("button", name="Add and pin").click()
    line = section(page, "Pinned").get_by_role("listitem").filter(has_text="quay")
    line.get_by_text("Correct", exact=True).click()
    line.get_by_label("What it should say").fill("The quay is number 9.")
    line.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_role("status")).to_contain_text("Corrected")
    assert page.locator("pre").inner_text() == told()
    assert ("number 9" in told(), "number 4" in told(), "blue" in told()) == (True, False, True)
    expect(page.get_by_text(f"About {count_tokens(told())} tokens")).to_be_visible()

    line.get_by_role("button", name="Unpin").click()
    expect(page.get_by_role("status")).to_contain_text("Unpinned")
    assert ("quay" in told(), "blue" in told()) == (False, True)
    page.get_by_role("button", name="Undo").click()
    expect(line).to_contain_text("number 9")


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


def test_only_a_true_root_is_drawn_as_one_and_a_cut_can_be_followed(page, demo):
    chain = [state(demo, "/chain", f"Domino {number} fell") for number in range(9)]
    for cause, effect in pairwise(chain):
        demo.call("create_causal_link", cause_id=cause, effect_id=effect)
    demo.call("link_facts", source_id=chain[6], target_id=chain[7], relation="contradicts")
    page.goto(f"/memory/{chain[-1]}")
    expect(page.locator(".step.root")).to_have_count(0)
    expect(page.locator(".step", has_text="disputed")).to_contain_text(["Domino 6", "Domino 7"])
    for _ in range(2):
        page.get_by_role("link", name="1 more cause").click()
    expect(page.locator(".step.root")).to_contain_text(["Domino 0"])

    [clash] = demo.call("list_contradictions", namespaces="/chain")
    demo.call("resolve_contradiction", id=clash["id"], resolution="old_value_correct")
    page.goto("/causes?namespace=/chain")
    expect(page.locator(".step", has_text="ruled out")).to_contain_text(["Domino 7"])


def test_an_entity_is_found_by_part_of_its_name_with_every_fact_that_names_it(page):
    page.goto("/entities?namespace=/demo")
    for asked, fact in (("Postgres", "uses PostgreSQL"), ("payments service", "Priya maintains")):
        page.get_by_label("Entity").fill(asked)
        page.get_by_role("button", name="Find").click()
        expect(section(page, "Facts that name it")).to_contain_text(fact)


def test_the_rest_of_a_large_community_is_a_click_away(page, demo):
    names = [f"Northern Regional Distribution Centre{letter}" for letter in "abcdefghijkl"]
    learn(demo, "/depots", *(f"{name} uses Kafka." for name in names))
    page.goto("/entities?namespace=/depots")
    pills = page.locator(".entity text").all_text_contents()
    assert len(set(pills)) == len(pills) == 8
    page.get_by_role("link", name="See all").click()
    expect(page.locator(".names a")).to_have_text(["Kafka", *names])
    page.get_by_role("link", name=names[-1]).click()
    expect(page.locator("h1")).to_have_text(names[-1])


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
    demo.call("pin", id=episode["id"])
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
