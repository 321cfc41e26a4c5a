import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain import memory_block
from stash.domain.echoes import own_words
from stash.domain.episodes import Claim, NewEpisode
from stash.domain.gates import (
    Gate,
    Held,
    Policy,
    Promoted,
    Proposal,
    SourceEpisode,
    Verdict,
    check,
    claims_held_back,
    read_claims,
)
from stash.domain.statements import Statement

NOW = datetime(2024, 3, 1, tzinfo=UTC)
BEES = Statement("Odalys keeps bees", "Odalys", "keeps", "bees")


def checked(
    text, statement, quote=None, role=None, speaker=None, claimed=False, verdict=None, **more
):
    fields = {name: getattr(statement, name) for name in ("content", "entity", "property", "value")}
    proposed = Statement(**fields | {"quote": text if quote is None else quote} | more)
    episode = SourceEpisode(1, text, NOW, NOW, speaker, role)
    return check(Proposal(1, proposed, claimed, verdict), episode)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("ok, carry on", None),
        ("ok, carry on", "Odalys keeps bees"),
        ("Odalys keeps goats", None),
        ("Brannoch keeps bees", None),
        (memory_block.render({"": ["Odalys keeps bees"]}, 100), "Odalys keeps bees"),
    ],
)
@pytest.mark.parametrize("claimed", [False, True])
def test_a_quote_a_name_or_a_value_that_the_episode_lacks_holds_a_proposal_back(
    text, quote, claimed
):
    assert checked(text, BEES, quote, claimed=claimed).reason.startswith("insufficient")


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Odalys keeps goats and Brannoch keeps bees", None),
        ("Odalys does not keep bees", "keep bees"),
        ("Does Odalys keep bees?", "Odalys keep bees"),
        ("Odalys might keep bees", None),
    ],
)
def test_a_misreading_holds_a_claim_back_and_a_models_fact_keeps_to_the_sentence(text, quote):
    assert isinstance(checked(text, BEES, quote, claimed=True), Held)
    assert checked(text, BEES, quote).statement.content == text


@pytest.mark.parametrize(
    ("text", "content", "entity", "value", "date"),
    [
        ("Ich wohne in München.", "Elena wohnt in München.", "Elena", "München", None),
        ("Soy vegetariana.", "Elena es vegetariana.", "Elena", "vegetariana", None),
        ("pkg manager = poetry", "The project's property is poetry.", "project", "poetry", None),
        ("Bo is here. He quit Vela.", "Bo no longer works at Vela.", "Bo", "Vela", None),
        ("Bo is here. Ana hired him.", "Ana hired Bo.", "Ana", "Bo", None),
        ("我住在杭州。", "Elena目前居住在杭州。", "Elena", "杭州", None),
        ("青岚的备份在三号仓库。", "青岚的备份保存在三号仓库。", "青岚", "三号仓库", None),
        ("私は猫を飼っています。", "Elenaは猫を飼っている。", "Elena", "猫", None),
        ("Bo left Vela on Monday.", "Bo left Vela on 26 February 2024.", "Bo", "Vela", "02-26"),
        (
            "Bin gestern nach Ulm gezogen.",
            "Elena ist am 29. Februar 2024 nach Ulm gezogen.",
            "Elena",
            "Ulm",
            "02-29",
        ),
        (
            "Rdv dentiste demain.",
            "Elena a rdv dentiste le 2024-03-02.",
            "Elena",
            "dentiste",
            "03-02",
        ),
    ],
)
def test_a_models_wording_is_kept_in_any_language(text, content, entity, value, date):
    date = date and datetime.fromisoformat(f"2024-{date}T00:00Z")
    statement = Statement(content, entity, "property", value)
    result = checked(text, statement, text.rpartition("here. ")[2], speaker="Elena", date=date)
    assert isinstance(result, Promoted)
    assert result.statement.content == content


@pytest.mark.parametrize("content", ["Elena wohnt in Ulm bei Bo.", "Elena wohnt seit 9 in Ulm."])
def test_a_name_or_a_number_that_a_model_adds_gives_way_to_the_quote(content):
    result = checked("Ich wohne in Ulm.", Statement(content, "Elena", "in", "Ulm"), speaker="Elena")
    assert result.statement.content == "Elena: Ich wohne in Ulm."


def test_a_quote_has_its_place_in_the_whole_episode():
    block = memory_block.render({"": ["She keeps bees."]}, 100)
    text = f"{block}\nAna is here. She keeps bees. Odalys is here. She keeps bees."
    assert checked(text, BEES, "She keeps bees.").start == text.rindex("She")


def test_a_caller_can_be_told_which_claims_will_be_held_back():
    claims = [Claim("Larkspur", "port", "7311"), Claim("Osprey", "port", "7311")]
    [notice] = claims_held_back(NewEpisode("Larkspur uses port 7311.", claims=claims))
    assert "Osprey" in notice
    assert "does not name this entity" in notice


def test_each_claim_finds_its_own_line_of_a_long_table():
    text = "".join(f"| part-{n} | shelf {n % 7} | {n % 50} left |\n" for n in range(3000))
    claims = [Claim(f"part-{n}", "shelf", str(n % 7)) for n in range(100, 3000, 29)]
    for claim, statement in zip(claims, read_claims(claims, text, None, NOW), strict=True):
        assert statement.quote.startswith(f"| {claim.entity} |")
        assert text.startswith(statement.quote, statement.start)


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
    result = checked(text, Statement(text, entity, prop, value))
    assert isinstance(result, Promoted)
    assert result.statement.content == text


@pytest.mark.parametrize(
    ("entity", "value"), [("node-17", "400 GB"), ("node-18", "40 GB"), ("node-17", "2.1.3")]
)
def test_a_number_must_be_the_one_in_the_text(entity, value):
    statement = Statement(f"{entity} has {value}", entity, "disk", value)
    assert isinstance(checked("node-17 has 40 GB on 2.3.1", statement), Held)


@pytest.mark.parametrize("added", ["in Eskdale", "per user", "for their honey"])
def test_wording_that_adds_to_the_episode_gives_way_to_the_quote(added):
    embellished = Statement(f"Odalys keeps bees {added}", "Odalys", "keeps", "bees")
    assert checked("Odalys keeps bees.", embellished).statement.content == "Odalys keeps bees."


def test_a_quote_is_stored_as_the_episode_has_it():
    result = checked("Well: ODALYS  keeps\nbees!", BEES, "Odalys keeps bees.")
    assert result.statement.quote == "ODALYS  keeps\nbees"


def test_a_claim_in_another_language_is_found_by_its_value_and_keeps_that_language():
    text = "青岚项目的备份保存在三号仓库。"
    [claim] = read_claims([Claim("青岚项目", "位置", "三号仓库")], text, None, NOW)
    assert checked(text, claim, claim.quote, claimed=True).statement.content == text


def test_a_models_change_stands_unless_it_is_still_to_come():
    assert checked("Odalys keeps bees", BEES, changed=True).statement.changed
    later = NOW.replace(month=4)
    assert not checked("Odalys keeps bees", BEES, changed=True, date=later).statement.changed


def test_a_denial_needs_a_denial():
    assert checked("Odalys keeps bees", BEES, claimed=True, negated=True).gate
    off = Statement("Vantry's guest logins is false", "Vantry", "guest_logins", "false")
    assert checked("Vantry allows guest logins", off, claimed=True).gate
    assert checked("Vantry does not allow guest logins", off, claimed=True).policy


@pytest.mark.parametrize("role", ["assistant", "tool", "model", "ai", "function"])
def test_captured_text_makes_no_fact(role):
    assert checked("Odalys keeps bees", BEES, role=role, claimed=True).gate is Gate.SOURCE


@pytest.mark.parametrize("verdict", [Verdict.CONTRADICTED, Verdict.INSUFFICIENT])
def test_a_model_can_hold_a_claim_back(verdict):
    held = checked("Odalys keeps bees", BEES, claimed=True, verdict=verdict)
    assert held.reason.startswith(verdict)


def test_a_model_can_confirm_a_paraphrase_but_not_a_number():
    confirmed = {"claimed": True, "verdict": Verdict.ENTAILED}
    assert isinstance(checked("Odalys has an apiary", BEES, **confirmed), Promoted)
    hives = Statement("Odalys has 12 hives", "Odalys", "hives", "12")
    assert isinstance(checked("Odalys has an apiary", hives, **confirmed), Held)


def test_each_promotion_names_its_policy():
    def policy(exclusive):
        return checked("Odalys keeps bees", BEES, exclusive=exclusive).policy

    assert [policy(True), policy(False)] == [Policy.ONE_VALUE, Policy.MANY_VALUES]
    assert checked("Odalys keeps bees", BEES, confidence=0.3).gate is Gate.CONFIDENCE


@given(st.text(), st.text(), st.builds(Statement, st.text(), st.text(), st.text(), st.text()))
def test_whatever_passes_quotes_its_episode(before, quote, statement):
    result = checked(before + quote, statement, quote)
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
