import html
import re

from tests.support.scripted_model import Response
from tests.support.scripted_reasoner import answering


def test_the_overview_shows_a_models_outage_and_then_its_calls_and_tokens(serve, model, visitor):
    def figure(page, name):
        return re.search(rf"<dt>{name}</dt><dd>(.*?)</dd>", page.text)[1]

    model.chat = answering()
    model.intercept = lambda request: Response(402, {"error": "secret"}, {"Retry-After": "0"})
    service = serve("--no-worker", reasoner_model="scripted", openai_base_url=model.url)
    service.call("remember", content="Larkspur uses Redis.")
    browser = visitor(service, timeout=120)
    page = browser.submit(browser.get("/"), "/do/consolidate")
    [error] = re.findall(r'class="banner is-bad">(.*?)</p>', html.unescape(page.text))
    assert "HTTP 402" in error
    assert "secret" not in page.text
    assert (figure(page, "Backlog"), figure(page, "Tokens")) == ("1 episode", "0 in, 0 out")

    refused, model.intercept = len(model.chats), lambda request: None
    page = browser.submit(page, "/do/consolidate")
    answered = len(model.chats) - refused
    assert answered > 0
    assert "is-bad" not in page.text
    assert figure(page, "Backlog") == "0 episodes"
    assert figure(page, "Model calls") == str(len(model.chats))
    assert figure(page, "Tokens") == f"{100 * answered:,} in, {20 * answered:,} out"


async def test_the_tree_counts_what_is_below_and_not_what_is_forgotten(stash):
    for namespace in ("/a", "/a/b/c/d", "/a-z"):
        await stash.remember("A note.", namespace=namespace)
    await stash.call("forget", id=await stash.remember("Gone.", namespace="/a/b"))
    tree = await stash.call("namespace_tree")
    assert [(b["slug"], b["depth"], b["episodes"], b["unlisted"]) for b in tree] == [
        ("/", 0, 3, 0),
        ("/a", 1, 2, 0),
        ("/a/b", 2, 1, 1),
        ("/a-z", 1, 1, 0),
    ]


async def test_the_tree_pages_through_children_as_a_tenant_sees_them(stash):
    for name in "abc":
        await stash.remember("A note.", namespace=f"/team/{name}")
    tenant = stash.as_tenant("/team")
    top, child = await tenant.call("namespace_tree", limit=1, offset=1)
    assert (top["slug"], top["episodes"], top["unlisted"], child["slug"]) == ("/", 3, 1, "/b")
    assert await tenant.call("namespace_tree", namespace="/team") == []


async def test_goals_come_in_tree_order(stash):
    async def goal(content, **arguments):
        return (await stash.call("create_goal", content=content, **arguments))["id"]

    low, high = await goal("low"), await goal("high", priority=5)
    await goal("step of low", parent_id=low)
    done = await goal("done", parent_id=high, priority=9)
    await goal("detail", parent_id=await goal("open", parent_id=high))
    await stash.call("complete_goal", id=done)
    tree = [(row["content"], row["depth"]) for row in await stash.call("goal_tree")]
    assert tree == [
        ("high", 0),
        ("open", 1),
        ("detail", 2),
        ("done", 1),
        ("low", 0),
        ("step of low", 1),
    ]
