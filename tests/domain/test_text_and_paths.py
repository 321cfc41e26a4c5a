from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain import paths
from stash.domain.durations import parse_duration
from stash.domain.text import clean_text, count_tokens, shorten

namespace_paths = st.lists(st.text("ab_-1", min_size=1, max_size=3), max_size=4).map(
    lambda segments: "/" + "/".join(segments)
)


@given(namespace_paths)
def test_spellings_of_a_path_agree(path):
    assert paths.normalise(path.upper()[1:] + "/") == paths.normalise(path) == path


@given(namespace_paths, namespace_paths)
def test_a_joined_path_stays_inside_its_root(root, path):
    assert paths.relative(root, paths.join(root, path)) == path


@given(namespace_paths, namespace_paths)
def test_a_root_contains_exactly_the_paths_that_descend_from_it(root, path):
    assert paths.contains(root, path) == (root in paths.lineage(path))


@given(st.text(st.characters(exclude_categories=())))
def test_cleaned_text_can_be_stored(text):
    assert b"\0" not in clean_text(text).encode()


@given(st.text().filter(lambda text: "\0" not in text))
def test_storable_text_is_left_alone(text):
    assert clean_text(text) == text


@given(st.text(), st.integers(1, 20))
def test_shortened_text_fits(text, tokens):
    short = shorten(text, tokens)
    assert count_tokens(short) <= tokens
    assert text.startswith(short.removesuffix("…"))


@given(st.integers(0, 999), st.integers(1, 999))
def test_durations_add_up(hours, minutes):
    assert parse_duration(f"{hours}h{minutes}M") == timedelta(hours=hours, minutes=minutes)


@pytest.mark.parametrize("text", ["", "0s", "-5m", "5 parsecs", "1h30", "999999999w"])
def test_a_bad_duration_shows_a_good_one(text):
    with pytest.raises(ValueError, match="such as 90s"):
        parse_duration(text)
