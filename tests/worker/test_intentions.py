"""Goals, failures and hypotheses, with the built-in reasoner and with a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash_worker.stages.hypotheses import weigh
from tests.support.consolidation import contents, drain, remember_all
from tests.support.scripted_reasoner import answering, asked

FAILURE = {
    "content": "Deployed checkout without running migrations",
    "reason": "The schema did not match the code",
    "lesson": "Run migrations before each deploy",
}
GUESS = {"content": "The cache causes the checkout timeouts", "verification_plan": "Turn it off"}


async def only(stash, operation):
    [record] = await stash.call(operation)
    return record


def finding(subject, effect, confidence=0.95, **fields):
    """A model that finds this in every episode."""
    about = {"subject": subject, "effect": effect, "confidence": confidence}
    return answering(
        review=lambda data: {
            "findings": [
                {"episode": episode["id"], "quote": episode["text"], **about, **fields}
                for episode in data["episodes"]
            ]
        }
    )


async def test_a_goal_gets_notes_and_a_suggestion_but_keeps_its_status(stash):
    await stash.call("create_goal", content="Migrate the billing database to Postgres 16")
    await remember_all(stash, ["Started migrating the billing database", "Lunch was good"])
    summary = await drain(stash)
    assert (summary["goals_annotated"], summary["goals_suggested_complete"]) == (1, 0)
    done = await stash.remember("Migrated the billing database to Postgres 16", role="assistant")
    assert (await drain(stash))["goals_suggested_complete"] == 1
    goal = await only(stash, "list_goals")
    assert (goal["status"], goal["suggested_complete"]) == ("active", True)
    assert len(goal["notes"].splitlines()) == 2

    await stash.call("correct", id=done, content="Lunch was late")
    await drain(stash)
    assert not (await only(stash, "list_goals"))["suggested_complete"]


async def test_a_failure_that_comes_back_is_counted_and_becomes_a_pattern(stash):
    await stash.remember("Checkout broke: we deployed without running migrations")
    await stash.call("create_failure", **FAILURE)
    assert (await drain(stash))["failure_repeats_detected"] == 0
    again = "Deployed checkout without running migrations again, and it crashed"
    first = await stash.remember(again)
    assert (await drain(stash))["failure_repeats_detected"] == 1
    await stash.remember("The deploy failed because the schema did not match the code")
    assert (await drain(stash))["failure_patterns_found"] == 1
    assert (await only(stash, "list_failures"))["repeats"] == 2
    assert FAILURE["lesson"] in (await only(stash, "query_patterns"))["content"]

    await stash.call("forget", id=first)
    await drain(stash)
    assert (await only(stash, "list_failures"))["repeats"] == 1
    assert await stash.call("query_patterns") == []


async def test_a_failure_recorded_three_times_is_one_pattern(stash):
    for job in ("backup", "export", "report"):
        await stash.call(
            "create_failure",
            content=f"The {job} job crashed on start",
            reason="A missing environment variable",
            lesson="Check the environment first",
        )
    await drain(stash)
    assert len((await only(stash, "query_patterns"))["sources"]) == 3


async def test_a_repeat_is_noticed_behind_hundreds_of_newer_failures(stash, monkeypatch):
    monkeypatch.setattr("stash_worker.stages.review._NEWEST_SUBJECTS", 3)
    old = await stash.call("create_failure", **FAILURE)
    for animal in ("heron", "otter", "badger", "lynx"):
        await stash.call("create_failure", content=animal, reason=animal, lesson=animal)
    await drain(stash)
    await stash.remember("Deployed checkout without running migrations again, and it crashed")
    await drain(stash)
    assert [each["id"] for each in await stash.call("list_failures") if each["repeats"]] == [
        old["id"]
    ]


async def test_a_hypothesis_is_confirmed_by_independent_evidence_only(stash):
    await stash.call("create_hypothesis", **GUESS)
    stated = "The checkout timeouts are caused by the cache"
    await remember_all(stash, [stated, stated], occurred_at="2024-05-01")
    await stash.remember(stated, occurred_at="2024-05-02", role="assistant")
    await drain(stash)
    hypothesis = await only(stash, "list_hypotheses")
    assert (hypothesis["status"], hypothesis["confidence"]) == ("testing", 0.85)

    await stash.remember(stated, occurred_at="2024-05-03")
    assert (await drain(stash))["hypotheses_auto_confirmed"] == 1
    hypothesis = await only(stash, "list_hypotheses")
    assert hypothesis["status"] == "confirmed"
    assert hypothesis["confirmed_fact_id"] in [
        each["id"] for each in await stash.call("query_facts")
    ]


async def test_a_hypothesis_is_rejected_by_evidence_that_came_before_it(stash):
    evidence = await stash.remember(
        "We confirmed that the cache does not cause the checkout timeouts"
    )
    await drain(stash)
    await stash.call("create_hypothesis", **GUESS)
    assert (await drain(stash))["hypotheses_auto_rejected"] == 1
    hypothesis = await only(stash, "list_hypotheses")
    assert hypothesis["rejection_reason"] == f"Refuted by episode {evidence}."


async def test_instances_never_prove_a_claim_about_everything(stash):
    await stash.call(
        "create_hypothesis", content="Every service uses Redis", verification_plan="Ask"
    )
    items = [{"content": f"The x{n} service uses Redis.", "session": n} for n in range(12)]
    await stash.call("remember_many", items=items)
    assert (await drain(stash))["hypotheses_auto_confirmed"] == 0


@pytest.mark.parametrize("operation", ["forget", "purge"])
async def test_confidence_falls_back_when_its_evidence_goes(stash, operation):
    await stash.call("create_hypothesis", **GUESS)
    evidence = await stash.remember("The checkout timeouts are caused by the cache")
    await drain(stash)
    await stash.call(operation, id=evidence)
    await drain(stash)
    assert (await only(stash, "list_hypotheses"))["confidence"] == 0.5


@given(*[st.floats(0, 1)] * 4)
def test_more_support_never_lowers_confidence(prior, support, more, refutation):
    less, more = sorted([support, more])
    assert 0 <= weigh(prior, less, refutation) <= weigh(prior, more, refutation) <= 1


async def test_one_model_call_serves_goals_failures_and_hypotheses(reasoned, model):
    await reasoned.call("create_goal", content="Make checkout fast")
    await reasoned.call("create_failure", **FAILURE)
    await reasoned.call("create_hypothesis", **GUESS)
    await drain(reasoned)
    told = {
        "Pages now load within 200 ms": ("goals", "complete"),
        "Orders were lost to an outdated table layout": ("failures", "repeat"),
        "Turning off the cache confirmed it: no more timeouts": ("hypotheses", "supports"),
    }

    def review(data):
        findings = [
            {"episode": episode["id"], "quote": episode["text"], "confidence": 0.95}
            | {
                "subject": data[told[episode["text"]][0]][0]["id"],
                "effect": told[episode["text"]][1],
            }
            for episode in data["episodes"]
            if episode["text"] in told
        ]
        return {"findings": findings}

    model.chat = answering(review=review)
    await remember_all(reasoned, told)
    summary = await drain(reasoned)
    assert len(asked(model, "review")[0].data["episodes"]) == 3
    assert summary["goals_suggested_complete"] == summary["failure_repeats_detected"] == 1
    assert summary["hypotheses_auto_confirmed"] == 1
    assert GUESS["content"] in await contents(reasoned)
    assert (await only(reasoned, "list_goals"))["status"] == "active"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("thanks!", {}),
        ("The cache was resized", {"quote": "The cache causes the checkout timeouts"}),
        ("The cache causes the checkout timeouts", {"effect": "complete"}),
    ],
)
async def test_a_model_cannot_move_a_hypothesis_without_evidence(reasoned, model, text, fields):
    model.chat = finding(1, **{"effect": "supports"} | fields)
    await reasoned.call("create_hypothesis", **GUESS)
    await reasoned.remember(text)
    await drain(reasoned)
    assert asked(model, "review")
    hypothesis = await only(reasoned, "list_hypotheses")
    assert (hypothesis["status"], hypothesis["confidence"]) == ("proposed", 0.5)


@pytest.mark.parametrize(
    "text",
    [
        "Hangs every time with Redis on, passes 200/200 with it off",
        "Maybe the cache causes the checkout timeouts",
    ],
)
async def test_indirect_evidence_moves_a_hypothesis_but_does_not_settle_it(reasoned, model, text):
    model.chat = finding(1, "supports", 1.0)
    await reasoned.call("create_hypothesis", **GUESS)
    await reasoned.remember(text)
    await drain(reasoned)
    hypothesis = await only(reasoned, "list_hypotheses")
    assert (hypothesis["status"], hypothesis["confidence"]) == ("testing", 0.85)
