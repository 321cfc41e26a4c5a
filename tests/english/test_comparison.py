from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.statement_pairs import PAIRS, read_pairs
from stash.domain.english import read_assertion, read_episode, relate, topics
from stash.domain.statements import Relation, Statement
from tests.english.texts import predicates, sentences, word_salad

NOW = datetime(2025, 6, 10, tzinfo=UTC)
SAME, REPLACES, CONFLICTS, COEXISTS = Relation
quick = settings(derandomize=True, deadline=None, max_examples=250)


def said(text):
    return read_assertion(text, NOW)


def proposed(entity, name, value, **fields):
    return Statement(f"{entity} {name} {value}", entity, name, value, **fields)


def found(older, newer):
    """The relation as consolidation finds it, through the index."""
    return relate(older, newer) if {*topics(older)} & {*topics(newer)} else COEXISTS


@pytest.mark.parametrize(
    ("older", "newer", "expected"),
    [
        ("Tessaly owns billing", "The billing owner is Tessaly", SAME),
        ("The Vantry quota is 40 GB", "The Vantry quota is 400 GB", CONFLICTS),
        ("Vantry allows guest logins", "Vantry does not allow guest logins", CONFLICTS),
        ("Corwyn speaks Welsh", "Corwyn speaks Tamil", COEXISTS),
        ("Corwyn speaks Welsh", "Corwyn moved to Dunmere", COEXISTS),
        ("Corwyn lives in Ashby", "Corwyn moved to Dunmere", REPLACES),
        ("Corwyn moved to Dunmere", "Corwyn moved back to Ashby", REPLACES),
        ("Corwyn moved to Dunmere", "Corwyn lives in Ashby", CONFLICTS),
        ("Corwyn lives in Ashby", "Corwyn did not move to Eskdale", COEXISTS),
        ("Corwyn lives in Ashby", "Corwyn might move to Eskdale", COEXISTS),
        (
            "The Orrin database runs on kestrel",
            "We migrated the Orrin database to merlin",
            REPLACES,
        ),
        ("node-17 is in rack A", "node-18 is in rack B", COEXISTS),
        ("node-17 is in rack A", "node-17 is in rack B", CONFLICTS),
        ("Andrea lives in Graz", "Andreas now lives in Linz", COEXISTS),
        ("Ana depends on Bo", "Bo depends on Ana", COEXISTS),
        ("Ana flew from Oslo to Rome", "Ana flew from Rome to Oslo", COEXISTS),
        ("Ana ran 5 km yesterday", "Ana ran 5 km last Friday", COEXISTS),
        ("We switched from Poetry to uv", "We replaced SendGrid with Postmark", COEXISTS),
        ("We replaced SendGrid with Postmark", "Celery was replaced with Huey", COEXISTS),
        ("We switched from Poetry to uv", "We switched from uv to Hatch", REPLACES),
        ("Ana is on holiday", "Ana moved to Porto", COEXISTS),
        ("Ana is Catholic", "Ana switched banks to Starling", COEXISTS),
        ("Ana is 34", "Ana is down to 64 kg", COEXISTS),
        ("Ana maintains the SDK", "We converted the SDK to TypeScript", COEXISTS),
        ("The bucket is private", "The bucket was renamed to media-prod", COEXISTS),
        ("The user prefers quiet hotels", "The user switched to light mode", COEXISTS),
        ("The cluster has 3 nodes", "The US cluster has grown to 30 nodes", COEXISTS),
        ("Ana writes poetry", "Ana now writes crime novels", COEXISTS),
        ("Ana eats fish and meat", "Ana no longer eats meat", COEXISTS),
        ("Ana eats sugar", "Ana stopped eating sugar", REPLACES),
        ("Ana works at Vela", "Ana left Vela", REPLACES),
        ("Ana likes Vela", "Ana left Vela", COEXISTS),
        ("I live in Leeds", "I moved to Gmail", COEXISTS),
        ("I live in Leeds", "I moved to GitLab", COEXISTS),
        ("I live in Leeds", "I moved to Zimbra for email", COEXISTS),
        ("I live in Leeds", "I moved from Kolab to Zimbra", COEXISTS),
        ("I live in Leeds", "I moved to nights", COEXISTS),
        ("My name is Dara Quill", "I moved to Ghent", COEXISTS),
        ("I am on Vodafone", "I moved to Ghent", COEXISTS),
        ("My dentist is Dara Quill", "I moved to Ghent", COEXISTS),
        ("My name is Dara Quill", "I switched to Helix", COEXISTS),
        ("The quota is 40GB", "Our quota is 40 GB", SAME),
        ("The team has six engineers", "The team has 6 engineers", SAME),
    ],
)
def test_what_a_newer_statement_means(older, newer, expected):
    assert found(said(older), said(newer)) is expected


@pytest.mark.parametrize("name", ["lives_in", "residence", "city", "livesIn", "home city"])
def test_properties_match_however_they_are_named(name):
    stored = proposed("Corwyn", name, "Ashby")
    assert found(stored, said("Corwyn lives in Ashby")) is SAME
    assert found(stored, said("Corwyn moved to Dunmere")) is REPLACES
    assert found(stored, proposed("corwyn", "location", "Dunmere")) is CONFLICTS


def test_a_noun_matches_the_same_word_in_a_sentence():
    stored = said("Larkspur uses port 7311")
    assert found(stored, proposed("Larkspur", "port", "7311")) is SAME
    assert found(stored, proposed("Larkspur", "port", "7400", changed=True)) is REPLACES


@pytest.mark.parametrize(("exclusive", "expected"), [(True, CONFLICTS), (False, COEXISTS)])
@pytest.mark.parametrize("name", ["mascot", "likes", "wohnt in"])
def test_a_proposal_may_say_how_many_values_there_are(name, exclusive, expected):
    pair = (proposed("Orrin", name, value, exclusive=exclusive) for value in ("otter", "heron"))
    assert found(*pair) is expected


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("The gateway runs {} TLS", "with", "without"),
        ("Backups run {} deploys", "before", "after"),
        ("{} deploys, the cache is flushed", "Before", "After"),
        ("The budget is {} 500 euros", "over", "under"),
        ("The budget is {} 500 euros", "at least", "at most"),
        ("The config file is {}", "Settings.json", "settings.json"),
        ("{} is generated", "Settings.json", "settings.json"),
        ("The build reads {}", "Makefile", "makefile"),
        ("The verbose flag is {}", "-v", "-V"),
        ("The laser uses {}", "5 mW", "5 MW"),
        ("The link carries {}", "5Mb", "5MB"),
        ("The offset is {}", "5", "-5"),
        ("The fee is {}5", "$", "€"),
        ("Ana {} eats meat", "rarely", "always"),
        ("Ana {} approve releases", "can", "must"),
        ("{} workers use Redis", "All", "Some"),
        ("Traffic {} Berlin is blocked", "to", "from"),
        ("Ana likes tea {} coffee", "and", "or"),
        ("Ana studies the {}", "universe", "university"),
        ("The gateway {} Loki", "logs to", "deploys to"),
        ("The film is {} by Ana", "written", "directed"),
        ("Ana uses Vim, not {}", "Emacs", "Nano"),
        ("The rent is due {}", "today", "tomorrow"),
        ("The {} is in Oslo", "new server", "server"),
        ("{} is set", "PATH", "path"),
        ("Ana {} Bo", "trusts", "is trusted by"),
        ("Ana {} Vela", "moved to", "was renamed to"),
    ],
)
def test_statements_that_differ_at_all_are_never_merged(frame, one, other):
    older, newer = said(frame.format(one)), said(frame.format(other))
    assert older.property != "states"
    assert SAME not in (relate(older, newer), relate(newer, older))


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [
        ("email_provider", "email_service", CONFLICTS),
        ("editor", "preferred editor", CONFLICTS),
        ("time_zone", "timezone", CONFLICTS),
        ("email_provider", "email_address", COEXISTS),
        ("home_phone", "work_phone", COEXISTS),
    ],
)
def test_an_exclusive_claim_disputes_its_property_under_another_name(name, other, expected):
    older = proposed("Ana", name, "Kolab", exclusive=True)
    assert found(older, proposed("Ana", other, "Zimbra", exclusive=True, changed=True)) is expected


@pytest.mark.parametrize(
    ("older", "key", "newer"),
    [
        ("Corwyn lives in Ashby", "corwyn|place", "Corwyn moved to Dunmere"),
        ("Corwyn speaks Welsh", "corwyn|welsh", "Corwyn no longer speaks Welsh"),
        ("The Vantry quota is 40 GB", "vantri|#", "The Vantry quota is 400 GB"),
        ("The project uses npm", "team|package_manager", "The project now uses pnpm"),
    ],
)
def test_keys_that_the_first_release_stored_are_still_looked_up(older, key, newer):
    assert key in {*topics(said(older))} & {*topics(said(newer))}


def test_the_labelled_pairs_retire_no_true_fact_and_merge_no_different_ones():
    pairs = [pair for path in PAIRS.glob("*.tsv") for pair in read_pairs(path)]
    assert pairs
    for pair in pairs:
        olds, news = (read_episode(pair[k], None, NOW).statements for k in ("older", "newer"))
        relations = {found(old, new) for old in olds for new in news}
        assert pair["relation"] == SAME or SAME not in relations, pair
        assert pair["relation"] not in (SAME, COEXISTS) or REPLACES not in relations, pair


def test_one_speakers_many_likes_nominate_nothing_but_themselves():
    assert not {*topics(said("Ana likes jazz"))} & {*topics(said("Ana likes hiking"))}


@quick
@given(predicates, predicates)
def test_the_index_misses_nothing(one, other):
    older, newer = said(f"Corwyn {one}"), said(f"Corwyn {other}")
    assert found(older, newer) is relate(older, newer)


@quick
@given(predicates, predicates)
def test_entities_that_differ_by_a_digit_never_meet(one, other):
    assert relate(said(f"node-17 {one}"), said(f"node-18 {other}")) is COEXISTS


@quick
@given(st.one_of(sentences, word_salad), st.one_of(sentences, word_salad))
def test_only_a_definite_change_replaces(one, other):
    older, newer = said(one), said(other)
    assert found(older, older) is SAME
    assert relate(older, replace(newer, changed=False)) is not REPLACES
    assert relate(older, replace(newer, tentative=True)) is COEXISTS


fields = st.one_of(st.text(max_size=12), word_salad, st.sampled_from(["Ana", "is", "moved_to"]))


@quick
@given(fields, fields, fields, fields, fields, st.booleans(), st.booleans())
def test_any_proposal_can_be_compared(entity, name, value, other_name, other, negated, changed):
    older = proposed(entity, name, value)
    newer = proposed(entity, other_name, other, negated=negated, changed=changed, former=value)
    assert found(older, older) is SAME
    assert changed or relate(older, newer) is not REPLACES
