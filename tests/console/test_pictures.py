from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.server.console.formatting import abbreviated, marked, quoted
from stash.server.console.pictures.chains import draw_chains
from stash.server.console.pictures.confidence import confidence_steps
from stash.server.console.pictures.entities import draw_entities

pairs = st.lists(
    st.tuples(st.integers(1, 12), st.integers(1, 12)).filter(lambda pair: pair[0] != pair[1]),
    min_size=1,
    max_size=16,
    unique=True,
)


def links(ends):
    return [
        {"cause_fact_id": cause, "effect_fact_id": effect, "cause": "why", "effect": "what"}
        for cause, effect in ends
    ]


def chains_of(ends, left_out=()):
    known = [*ends, *left_out]
    facts = {
        fact: {
            "id": fact,
            "causes": sum(effect == fact for _, effect in known),
            "effects": sum(cause == fact for cause, _ in known),
        }
        for pair in known
        for fact in pair
    }
    return draw_chains(links(ends), facts)


def relationships(ends):
    return [
        {"from_entity": f"Service {a}", "to_entity": f"Service {b}", "relation_type": "depends_on"}
        | {"status": "current"}
        for a, b in ends
    ]


def overlap(one, other):
    return (abs(one.centre - other.centre) < one.half + other.half).all()


@given(pairs)
def test_every_link_is_drawn_and_no_boxes_overlap_even_in_cycles(ends):
    chains = chains_of(ends)
    assert sum(len(chain.arrows) for chain in chains) == len(ends)
    for chain in chains:
        assert all(box.x + box.width <= chain.width for box in chain.boxes)
        for one, other in combinations(chain.boxes, 2):
            assert abs(one.x - other.x) > one.width or abs(one.y - other.y) > one.height


@given(pairs)
def test_a_cause_stands_above_its_effect(ends):
    forward = {tuple(sorted(pair)) for pair in ends}
    heights = {box.fact["id"]: box.y for chain in chains_of(forward) for box in chain.boxes}
    assert all(heights[cause] < heights[effect] for cause, effect in forward)


@given(pairs, st.integers(1, 16))
def test_each_link_that_is_left_out_is_marked_at_the_ends_that_are_drawn(ends, shown):
    left_out = ends[shown:]
    for chain in chains_of(ends[:shown], left_out):
        for box in chain.boxes:
            assert box.more_causes == sum(effect == box.fact["id"] for _, effect in left_out)
            assert box.more_effects == sum(cause == box.fact["id"] for cause, _ in left_out)


@given(st.lists(st.lists(st.sampled_from(["payments", "gateway", "eu-1", "x" * 30]), min_size=1)))
def test_different_names_never_look_the_same(parts):
    names = sorted({" ".join(words) for words in parts})
    assert len(set(abbreviated(names, 22).values())) == len(names)


def test_long_names_that_start_alike_show_where_they_differ():
    names = [f"Northern Regional Distribution Centre {town}" for town in ("Leeds", "Hull")]
    assert list(abbreviated(names, 22).values()) == ["Norther…Leeds", "Norther…Hull"]


@given(pairs)
def test_no_name_covers_another(ends):
    picture = draw_entities(relationships(ends), 420, 10)
    assert 2 <= len(picture.entities) <= 10
    assert not any(overlap(a.label, b.label) for a, b in combinations(picture.entities, 2))


@pytest.mark.parametrize(("leaves", "width"), [(1, 420), (4, 420), (8, 420), (14, 900)])
def test_the_labels_of_a_star_cover_nothing(leaves, width):
    picture = draw_entities(relationships((0, leaf + 1) for leaf in range(leaves)), width, 22)
    labels = [drawn.label for drawn in (*picture.entities, *picture.arrows)]
    assert len(labels) == 2 * leaves + 1
    assert not any(overlap(*pair) for pair in combinations(labels, 2))


def test_the_entity_that_was_asked_for_is_kept_however_small():
    star = relationships((0, leaf) for leaf in range(1, 30))
    picture = draw_entities(star, 420, 5, "service 29")
    assert [entity.name for entity in picture.entities if entity.is_hub] == ["Service 29"]


def test_an_entity_related_only_to_itself_makes_no_picture():
    assert draw_entities(relationships([(1, 1)]), 420, 10) is None


def test_changes_of_confidence_a_moment_apart_are_separate_steps():
    now = datetime(2030, 1, 1, tzinfo=UTC)
    history = [
        {"at": now - timedelta(days=30), "change": "created", "confidence": confidence}
        for confidence in (0.5, 0.5, None, 0.75)
    ]
    first, second = confidence_steps(history, now)
    assert (first.start, first.level, second.level, second.end) == (0, 50, 25, 100)
    assert first.end == second.start > 10


@given(st.text(), st.lists(st.text()))
def test_marking_never_changes_the_text(text, phrases):
    assert "".join(span.text for span in marked(text, phrases)) == text


@pytest.mark.parametrize(
    ("excerpt", "shown"),
    [
        ("Hello. {quote} Bye.", "Hello. [{quote}] Bye."),
        ("Hello. {quote:.45}", "Hello. [{quote}]"),
        ("Hello.", "Hello. … [{quote}]"),
    ],
)
def test_a_quote_is_marked_whole_wherever_the_excerpt_ends(excerpt, shown):
    quote = "The night ferry (route 9) leaves from the north pier at ten."
    spans = quoted(excerpt.format(quote=quote), quote)
    text = "".join(f"[{span.text}]" if span.is_marked else span.text for span in spans)
    assert text == shown.format(quote=quote)
