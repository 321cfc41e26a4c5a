from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from stash.domain.confidence import Decay, Strength, Support, combine, last_expiry, occasion
from stash.domain.strain import CONTRADICTS, SIMILAR, Neighbour, strain

START = datetime(2024, 1, 1, tzinfo=UTC)
WEEK = timedelta(weeks=1)

shares = st.floats(0.01, 1)
evidence = st.lists(st.tuples(st.sampled_from("abcdefghijkl"), shares), min_size=1)
decays = st.builds(Decay, st.just(WEEK), st.floats(0.5, 0.99), st.floats(0.01, 0.5))
ages = st.timedeltas(timedelta(0), 2000 * WEEK)


@given(evidence, st.randoms())
def test_order_and_repeats_do_not_move_confidence(given_once, random):
    repeated = given_once * 3
    random.shuffle(repeated)
    assert combine(repeated) == combine(given_once)


@given(evidence, shares)
def test_more_evidence_never_lowers_confidence(known, weight):
    assert 0 < combine(known) <= combine([*known, ("another", weight)]) <= 1


def test_a_second_occasion_adds_even_to_certainty():
    assert combine([("a", 1.0), ("b", 1.0)]) > combine([("a", 1.0)])


def test_an_occasion_is_a_session_or_else_a_day():
    assert occasion(None, START) == occasion(None, START + timedelta(hours=23))
    assert occasion(None, START) != occasion(None, START + timedelta(hours=24))
    assert occasion("s", START) == occasion("s", START + WEEK) != occasion("t", START)


@given(decays, st.floats(0.7, 1), ages, ages)
def test_what_was_stated_falls_but_stays_above_the_threshold(decay, strength, age, more):
    stated = Strength(strength, True, START)
    earlier, later = decay.fade(stated, START + age), decay.fade(stated, START + age + more)
    assert earlier.confidence >= later.confidence > decay.threshold
    assert not later.expired


@given(decays, st.floats(0.5, 0.69))
def test_an_inference_expires_and_is_then_left_alone(decay, strength):
    faded = decay.fade(Strength(strength, False, START), START + 2000 * WEEK)
    assert faded.expired
    assert faded.confidence < decay.threshold
    assert faded.decayed_at is None


@given(decays, shares, st.booleans(), ages, ages)
def test_nothing_changes_until_a_record_is_due(decay, strength, stated, age, more):
    start = Strength(strength, stated, START)
    first, later = decay.fade(start, START + age), START + age + more
    if first.decayed_at is None or later < first.decayed_at + decay.window:
        assert decay.fade(start, later) == first


def test_a_fact_expires_with_the_last_of_its_sources():
    def source(expires_at):
        return Support(None, START, 0.8, START, expires_at)

    assert last_expiry([source(START), source(START + WEEK)]) == START + WEEK
    assert last_expiry([source(START), source(None)]) is None


neighbours = st.lists(
    st.builds(
        Neighbour,
        st.none() | shares,
        st.sampled_from([CONTRADICTS, SIMILAR, "related"]),
        st.none() | st.floats(-1, 1),
    )
)


@given(st.floats(0.1, 1), neighbours, st.floats(0.1, 1))
def test_a_contradiction_always_adds_strain(belief, others, rival):
    assert 0 <= strain(belief, others) < strain(belief, [*others, Neighbour(rival, CONTRADICTS)])


@given(neighbours)
def test_a_fact_that_does_not_hold_has_no_strain(others):
    assert strain(None, others) == 0


def test_strain_adds_the_logical_and_the_weighted_geometric_terms():
    around = [Neighbour(0.5, CONTRADICTS), Neighbour(0.4, "related", 0.5)]
    assert strain(0.8, around) == round(0.8 * 0.5 + 0.5 * 0.4**2 + 0.3 * 0.5, 4)
