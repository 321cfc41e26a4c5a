"""Hypotheses, failures and causal links, as a caller handles them."""

import pytest

from stash.domain.errors import ConflictError, InvalidInputError


async def propose(stash, content, **arguments):
    return await stash.call(
        "create_hypothesis", content=content, verification_plan="Look.", **arguments
    )


async def fact(stash, content, **arguments):
    hypothesis = await propose(stash, content, **arguments)
    return (await stash.call("confirm_hypothesis", id=hypothesis["id"]))["fact"]["id"]


async def test_a_hypothesis_is_refined_and_becomes_a_recallable_fact(stash):
    ground = await fact(stash, "The cache holds 2 GB.", namespace="/p")
    proposed = await propose(stash, "The cache is bad.", source_fact_ids=f"{ground}")
    assert (proposed["namespace"], proposed["source_fact_ids"]) == ("/p", [ground])
    testing = await stash.call(
        "test_hypothesis", id=proposed["id"], content="Quillon leaks memory."
    )
    assert (testing["status"], testing["verification_plan"]) == ("testing", "Look.")

    confirmed = await stash.call("confirm_hypothesis", id=proposed["id"])
    assert confirmed["hypothesis"]["confirmed_fact_id"] == confirmed["fact"]["id"]
    assert confirmed["hypothesis"]["source_fact_ids"] == [ground]
    assert (await stash.call("recall", query="Quillon"))[0]["content"] == "Quillon leaks memory."
    with pytest.raises(ConflictError, match="already confirmed"):
        await stash.call("reject_hypothesis", id=proposed["id"])

    await stash.call("forget", id=ground)
    assert await stash.call("list_hypotheses") == await stash.call("query_facts") == []
    await stash.call("restore", id=ground)
    assert len(await stash.call("list_hypotheses")) == len(await stash.call("query_facts")) == 2


async def test_a_rejected_hypothesis_keeps_its_reason(stash):
    await propose(stash, "It is DNS.")
    await stash.call(
        "reject_hypothesis", id=(await propose(stash, "It is GC."))["id"], reason="No."
    )
    [rejected] = await stash.call("list_hypotheses", status="rejected")
    assert (rejected["content"], rejected["rejection_reason"]) == ("It is GC.", "No.")


async def test_a_lesson_is_recalled_until_its_failure_is_deleted(stash):
    goal = await stash.call("create_goal", content="Ship", namespace="/p")
    failure = await stash.call(
        "create_failure",
        content="Deployed on Friday",
        reason="Nobody watched",
        lesson="Run the canary first",
        goal_id=goal["id"],
    )
    assert await stash.call("list_failures", goal_id=goal["id"], namespaces="/p") == [failure]
    [hit] = await stash.call("recall", query="canary")
    assert (hit["type"], hit["id"]) == ("failure", failure["id"])
    await stash.call("delete_failure", id=failure["id"])
    assert await stash.call("recall", query="canary") == await stash.call("list_failures") == []


async def test_a_chain_is_traced_both_ways_and_survives_a_cycle(stash):
    texts = ["The disk filled up.", "Quillon crashed.", "Vantry retried everything."]
    a, b, c = [await fact(stash, text) for text in texts]
    for cause, effect in [(a, b), (b, c), (c, a), (a, b)]:
        link = await stash.call("create_causal_link", cause_id=cause, effect_id=effect)
    assert (link["method"], link["confidence"]) == ("asserted", 0.8)
    assert len(await stash.call("list_causal_links")) == 3

    forward = await stash.call("trace_causal_chain", fact_id=a)
    assert [(step["depth"], step["cause"]) for step in forward] == list(enumerate(texts, 1))
    backward = await stash.call("trace_causal_chain", fact_id=c, direction="backward", max_depth=1)
    assert [step["cause_fact_id"] for step in backward] == [b]

    elsewhere = await fact(stash, "Orrin is slow.", namespace="/other")
    for effect in (a, elsewhere):
        with pytest.raises(InvalidInputError):
            await stash.call("create_causal_link", cause_id=a, effect_id=effect)
