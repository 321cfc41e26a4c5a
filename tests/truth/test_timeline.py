from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from stash.domain.confidence import Support
from stash.domain.english.reading import read_assertion
from stash.domain.evidence import Evidence
from stash.domain.timeline import RIVALS, Ending, disputes, replay

START = datetime(2020, 1, 1, tzinfo=UTC)
TOWNS = ["Ashby", "Dunmere", "Eskdale"]


def day(number):
    return START + timedelta(days=number)


def said(on, text, weight=0.8, **fields):
    support = Support(None, day(on), weight, day(on), None)
    return Evidence(on, 0, read_assertion(text, day(on)), text, support, "", "", **fields)


def outline(spans):
    return [(span.first.statement.content, span.since, span.until) for span in spans]


def open_disputes(spans):
    return list(disputes(spans, {span for span in spans if span.closed_at is None}))


sentences = st.builds(
    str.format,
    st.sampled_from(["Corwyn lives in {}", "Corwyn moved to {}", "Corwyn visited {}"]),
    st.sampled_from(TOWNS),
)
stories = st.lists(sentences, min_size=1, max_size=12).map(
    lambda texts: [said(on, text) for on, text in enumerate(texts)]
)


@given(stories, st.randoms())
def test_the_order_of_arrival_changes_nothing(story, random):
    assert outline(replay(random.sample(story, len(story)))) == outline(replay(story))


@given(stories)
def test_each_piece_of_evidence_lies_within_exactly_one_interval(story):
    spans = replay(story)
    assert sorted(one.episode_id for span in spans for one in span.evidence) == [*range(len(story))]
    for span in spans:
        assert all(span.since <= one.since < (span.until or day(99)) for one in span.evidence)


@given(stories)
def test_only_a_later_change_retires_a_fact(story):
    changes = {one.since for one in story if one.statement.changed}
    spans = replay(story)
    assert all(span.until in changes for span in spans if span.until)
    assert any(story[-1] in span.evidence for span in spans if span.until is None)


@given(st.lists(st.sampled_from(TOWNS), min_size=1, max_size=10))
def test_a_run_of_moves_gives_intervals_that_meet(towns):
    spans = replay(said(on, f"Corwyn moved to {town}") for on, town in enumerate(towns))
    assert len(spans) == 1 + sum(before != after for before, after in pairwise(towns))
    assert all(before.until == after.since for before, after in pairwise(spans))
    assert spans[-1].until is None


def test_of_two_things_said_at_one_moment_the_change_wins():
    move, home = said(0, "Corwyn moved to Dunmere"), said(0, "Corwyn lives in Ashby")
    ashby, dunmere = replay([move, replace(home, episode_id=9)])
    assert (ashby.successor, dunmere.until) == (dunmere, None)


def test_news_of_a_recent_change_retires_what_was_said_just_before():
    news = said(101, "Corwyn moved to Dunmere last month")
    ashby, dunmere = replay([said(100, "Corwyn lives in Ashby"), news])
    assert ashby.successor is dunmere
    assert dunmere.since < day(100)


def test_a_change_long_ago_does_not_retire_what_is_said_to_hold_now():
    spans = replay(
        [said(900, "Corwyn lives in Ashby"), said(901, "Corwyn moved to Dunmere in 2015")]
    )
    assert [span.until for span in spans] == [None, None]


def test_a_change_told_late_takes_its_place_before_a_later_one():
    eskdale, dunmere = replay(
        [said(100, "Corwyn moved to Eskdale"), said(101, "Corwyn moved to Dunmere last month")]
    )
    assert (dunmere.successor, dunmere.until, eskdale.until) == (eskdale, day(100), None)


def test_an_inference_disputes_but_never_retires():
    spans = replay([said(0, "Corwyn lives in Ashby"), said(1, "Corwyn moved to Dunmere", 0.6)])
    assert open_disputes(spans) == [tuple(spans)]


def test_an_adopted_change_only_disputes_what_was_here():
    adopted = said(1, "Corwyn moved to Dunmere", adopted_at=day(5))
    spans = replay([said(0, "Corwyn lives in Ashby"), adopted])
    assert open_disputes(spans) == [tuple(spans)]


def test_many_clashing_values_make_few_disputes():
    spans = replay(said(on, f"The Vantry quota is {on + 1} GB") for on in range(60))
    assert 59 <= len(open_disputes(spans)) <= 60 * RIVALS


def test_what_a_person_ruled_against_can_only_return_as_a_new_dispute():
    story = [
        said(0, "Corwyn lives in Ashby", fact_id=1),
        said(1, "Corwyn lives in Dunmere", fact_id=2),
        said(3, "Corwyn lives in Dunmere"),
        said(9, "Corwyn lives in Dunmere"),
    ]
    spans = replay(story, [Ending(2, day(5), day(5), 1)], {frozenset((1, 2)): 2})
    ashby, rejected, again = spans
    assert (rejected.evidence, rejected.until) == (story[1:3], rejected.since)
    assert open_disputes(spans) == [(ashby, again)]
