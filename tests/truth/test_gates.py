import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain import memory_block
from stash.domain.echoes import own_words
from stash.domain.gates import Gate, Held, Policy, Promoted, Proposal, Verdict, Witness, judge
from stash.domain.statements import Statement

NOW = datetime(2024, 3, 1, tzinfo=UTC)
BEES = Statement("Odalys keeps bees", "Odalys", "keeps", "bees")


def judged(
    text, statement, quote=None, role=None, speaker=None, claimed=False, verdict=None, **more
):
    fields = {name: getattr(statement, name) for name in ("content", "entity", "property", "value")}
    proposed = Statement(**fields | {"quote": text if quote is None else quote} | more)
    episode = Witness(1, text, NOW, NOW, speaker, role)
    return judge(Proposal(1, proposed, claimed, verdict), episode)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("ok, carry on", None),
        ("ok, carry on", "Odalys keeps bees"),
        ("Odalys keeps goats", None),
        ("Brannoch keeps bees", None),
        ("Odalys keeps goats and Brannoch keeps bees", None),
        ("Odalys is here. Brannoch keeps bees.", "keeps bees"),
        ("Odalys does not keep bees", "keep bees"),
        ("Does Odalys keep bees?", "Odalys keep bees"),
        ("Odalys might keep bees", None),
        (memory_block.render({"": ["Odalys keeps bees"]}, 100), "Odalys keeps bees"),
    ],
)
def test_a_proposal_that_the_episode_does_not_bear_out_is_dropped(text, quote):
    assert judged(text, BEES, quote) is None
    assert isinstance(judged(text, BEES, quote, claimed=True), Held)


@pytest.mark.parametrize(
    ("text", "entity", "prop", "value"),
    [
        ("Das Lager in Eschwald schließt freitags um 14 Uhr", "Lager Eschwald", "Schluss", "14:00"),
        ("青岚项目的备份保存在三号仓库", "青岚项目", "备份位置", "三号仓库"),
        ("Корвин живёт в Москве", "Корвин", "город", "Москва"),
        ("Vantry's quota is 40GB", "Vantry", "quota", "40 GB"),
        ("Vantry allows guest logins", "Vantry", "guest_logins", "true"),
        ("The team has six engineers", "team", "size", "6"),
        ("I'm allergic to latex", "user", "allergy", "latex"),
        ("Odalys never travels, but she keeps bees", "Odalys", "keeps", "bees"),
    ],
)
def test_a_supported_proposal_passes_in_any_language(text, entity, prop, value):
    result = judged(text, Statement(text, entity, prop, value))
    assert isinstance(result, Promoted)
    assert result.statement.content == text


@pytest.mark.parametrize(
    ("entity", "value"), [("node-17", "400 GB"), ("node-18", "40 GB"), ("node-17", "2.1.3")]
)
def test_a_number_must_be_the_one_in_the_text(entity, value):
    statement = Statement(f"{entity} has {value}", entity, "disk", value)
    assert judged("node-17 has 40 GB on 2.3.1", statement) is None


@pytest.mark.parametrize("added", ["in Eskdale", "per user", "for their honey"])
def test_wording_that_adds_to_the_episode_gives_way_to_the_quote(added):
    embellished = Statement(f"Odalys keeps bees {added}", "Odalys", "keeps", "bees")
    assert judged("Odalys keeps bees.", embellished).statement.content == "Odalys keeps bees."


def test_a_quote_is_stored_as_the_episode_has_it():
    result = judged("Well: ODALYS  keeps\nbees!", BEES, "Odalys keeps bees.")
    assert result.statement.quote == "ODALYS  keeps\nbees"


def test_a_claim_in_another_language_is_found_by_its_value_and_keeps_that_language():
    text = "青岚项目的备份保存在三号仓库。"
    claim = Statement("青岚项目's 位置 is 三号仓库.", "青岚项目", "位置", "三号仓库")
    assert judged(text, claim, quote="", claimed=True).statement.content == text


def test_a_change_needs_a_sign_of_change():
    assert not judged("Odalys keeps bees", BEES, changed=True).statement.changed
    assert judged("Odalys now keeps bees", BEES, changed=True).statement.changed


def test_a_denial_needs_a_denial():
    assert judged("Odalys keeps bees", BEES, negated=True) is None
    off = Statement("Vantry's guest logins is false", "Vantry", "guest_logins", "false")
    assert judged("Vantry allows guest logins", off) is None
    assert judged("Vantry does not allow guest logins", off)


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_captured_text_makes_no_fact(role):
    assert judged("Odalys keeps bees", BEES, role=role) is None
    assert judged("Odalys keeps bees", BEES, role=role, claimed=True).gate is Gate.SOURCE


@pytest.mark.parametrize("verdict", [Verdict.CONTRADICTED, Verdict.INSUFFICIENT])
def test_a_model_can_hold_a_claim_back(verdict):
    held = judged("Odalys keeps bees", BEES, claimed=True, verdict=verdict)
    assert held.reason.startswith(verdict)


def test_a_model_can_confirm_a_paraphrase_but_not_a_number():
    confirmed = {"claimed": True, "verdict": Verdict.ENTAILED}
    assert isinstance(judged("Odalys has an apiary", BEES, **confirmed), Promoted)
    hives = Statement("Odalys has 12 hives", "Odalys", "hives", "12")
    assert isinstance(judged("Odalys has an apiary", hives, **confirmed), Held)


def test_each_promotion_names_its_policy():
    def policy(exclusive):
        return judged("Odalys keeps bees", BEES, exclusive=exclusive).policy

    assert [policy(True), policy(False)] == [Policy.ONE_VALUE, Policy.MANY_VALUES]
    assert judged("Odalys keeps bees", BEES, confidence=0.3).gate is Gate.CONFIDENCE


@given(st.text(), st.text(), st.builds(Statement, st.text(), st.text(), st.text(), st.text()))
def test_whatever_passes_quotes_its_episode(before, quote, statement):
    result = judged(before + quote, statement, quote)
    if isinstance(result, Promoted):
        assert result.statement.quote
        assert result.statement.quote in before + quote


@pytest.mark.parametrize("dump", [json.dumps, repr, lambda hits: json.dumps(json.dumps(hits))])
def test_results_are_taken_out_of_what_is_said_around_them(dump):
    hits = [{"id": n, "content": "Larkspur {uses} port 7311", "episode_ids": [n]} for n in (1, 2)]
    rest = own_words(f"Memory said {dump(hits)}\nOdalys keeps bees.")
    assert "7311" not in rest
    assert rest.endswith("Odalys keeps bees.")


def test_a_briefing_that_was_cut_short_is_taken_out_too():
    block = memory_block.render({"": ["Larkspur uses port 7311"]}, 100)
    assert "7311" not in own_words(block.removesuffix(memory_block.CLOSING))
