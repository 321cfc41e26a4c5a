"""Pins, and how a statement in the profile is outdated, corrected and forgotten."""

import pytest

from stash.domain.errors import ConflictError, NotFoundError, TooLargeError
from stash.domain.text import count_tokens
from tests.support.consolidation import drain, remember_all

THEN = "2024-03-01T09:00:00Z"
KICKOFF = "Kickoff notes: the launch is on 3 March. Priya leads it. The budget is 40,000 euros."


async def listed(stash, **arguments):
    rows = await stash.call("list_standing", **arguments)
    return [row["content"] for row in rows if row["pinned"]]


async def fact_with(stash, words):
    [fact] = [each for each in await stash.call("query_facts") if words in each["content"]]
    return fact["id"]


async def test_a_pin_is_in_every_block_whatever_the_request(stash):
    episode = await stash.remember("The wifi is called Heron.", occurred_at=THEN)
    await remember_all(stash, [f"Job QX-{number} passed." for number in range(30)])
    await stash.call("pin", id=episode)
    await stash.call("pin", id=episode)
    line = "[2024-03-01] The wifi is called Heron."
    assert await stash.call("profile") == {
        "text": f"## Pinned\n- {line}",
        "episode_ids": [episode],
        "left_out": 0,
    }
    assert line in (await stash.call("briefing", query="Did QX-7 pass?", max_tokens=60))["text"]
    assert (await stash.call("prompt_memory", query="pad thai"))["profile"] == {"Pinned": [line]}

    await stash.call("pin", id=episode, pinned=False)
    assert (await stash.call("profile"))["text"] == ""


async def test_remember_pins_at_once_and_refuses_a_pin_that_no_prompt_could_hold(stash):
    await stash.remember("Run `make <target> && ./ship`.", pinned=True)
    assert "Run `make <target> && ./ship`." in (await stash.call("briefing"))["text"]
    with pytest.raises(TooLargeError, match="8 KB"):
        await stash.remember("Too long. " * 1000, pinned=True)
    assert len(await stash.call("list_episodes")) == 1


async def test_pins_that_do_not_fit_are_counted(stash):
    await remember_all(stash, [f"Rack {n} is in hall {n}." for n in range(30)], pinned=True)
    reply = await stash.reply("profile", max_tokens=100)
    assert count_tokens(reply.result["text"]) <= 100
    assert len(reply.result["episode_ids"]) + reply.result["left_out"] == 30
    assert "Raise max_tokens" in reply.notices[0]


async def test_what_replaces_a_pinned_fact_inherits_the_pin(stash):
    await stash.remember(KICKOFF, occurred_at=THEN)
    await drain(stash)
    old = await fact_with(stash, "40,000")
    await stash.call("pin", id=old)
    assert await listed(stash) == ["The budget is 40,000 euros."]

    second = await stash.call("correct", id=old, content="The budget is 55,000 euros.")
    third = await stash.call("correct", id=second["id"], content="The budget is 60,000 euros.")
    assert await listed(stash) == ["The budget is 60,000 euros."]
    with pytest.raises(ConflictError, match="no longer holds"):
        await stash.call("pin", id=old)

    await stash.call("pin", id=third["id"], pinned=False)
    assert await listed(stash) == []


async def test_a_corrected_episode_stays_pinned(stash):
    episode = await stash.remember("Deploy from main. Tag each release.", pinned=True)
    await stash.call("correct", id=episode, content="Deploy from stable. Tag each release.")
    assert sorted(await listed(stash)) == ["Deploy from stable.", "Tag each release."]


async def test_a_pin_goes_and_returns_with_its_episode(stash):
    episode = await stash.remember("The gate code is on the fridge.", pinned=True)
    await stash.call("forget", id=episode)
    assert await listed(stash) == []
    await stash.call("restore", id=episode)
    assert await listed(stash) == ["The gate code is on the fridge."]


async def test_a_lesson_can_be_pinned(stash):
    failure = await stash.call(
        "create_failure", content="The backup failed", reason="Disk full", lesson="Check the disk"
    )
    await stash.call("pin", id=failure["id"])
    [pinned] = await listed(stash)
    assert "Check the disk" in pinned
    await stash.call("pin", id=failure["id"], pinned=False)
    assert await listed(stash) == []


async def test_a_tenant_sees_and_pins_only_its_own_and_mixed_namespaces_are_named(stash):
    ann, bob = stash.as_tenant("/ann"), stash.as_tenant("/bob")
    theirs = await bob.remember("Bob's desk is 12.", pinned=True)
    await ann.remember("Ann's desk is 7.", pinned=True)
    await ann.remember("The lab is cold.", pinned=True, namespace="/lab")
    with pytest.raises(NotFoundError):
        await ann.call("pin", id=theirs, pinned=False)
    text = (await ann.call("profile"))["text"]
    assert [line for line in text.splitlines() if "#" in line] == [
        "## Pinned (/)",
        "## Pinned (/lab)",
    ]
    assert "Bob" not in text


async def test_pins_travel_in_a_pack(stash):
    await stash.remember("The wifi is called Heron.", pinned=True, namespace="/home")
    pack = (await stash.call("export_pack", namespaces="/home"))["pack"]
    await stash.call("import_pack", pack=pack, namespace="/copy")
    [copy] = await stash.call("list_standing", namespaces="/copy")
    assert (await stash.call("explain", id=copy["id"]))["pinned"]


async def test_the_profile_is_an_mcp_resource_and_a_command(service):
    service.call("remember", content="Use uv, not pip.", pinned=True, namespace="/pins/app")
    async with service.mcp("http") as tools:
        [resource] = (await tools.client.list_resources()).resources
        [content] = (await tools.client.read_resource(f"{resource.uri}/pins/app")).contents
        [other] = (await tools.client.read_resource(f"{resource.uri}/pins/other")).contents
    assert content.text.startswith("## Pinned\n- [")
    assert other.text == ""
    assert service.cli("profile", "-n", "/pins/app").stdout == content.text + "\n"
