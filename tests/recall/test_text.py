"""The pure readers of text: dates, terms, passages and the block."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stash.domain.english.periods import find_mentions
from stash.domain.memory_block import CLOSING, OPENING, render, strip_blocks
from stash.domain.text import count_tokens
from stash.recall.passages import PASSAGE_BYTES, split
from stash.recall.terms import terms

NOW = datetime(2024, 2, 14, 15, tzinfo=UTC)  # A Wednesday.
quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def readings(text):
    return [period for mention in find_mentions(text) for period in mention.readings(NOW)]


def periods(query):
    return [f"{start:%F} {end:%F}" for start, end in readings(query)]


@pytest.mark.parametrize(
    "spelling",
    [
        "on 23 May 2023?",
        "23rd of May, 2023",
        "May 23, 2023.",
        "may 23rd 2023",
        "23-May-2023",
        "2023-05-23",
        "2023-05-23T10:00:00Z",
        "2023/5/23",
        "23.05.2023",
        "23.5.23",
        "23/05/2023",
        "5/23/2023",
        "2023年5月23日",
    ],
)
def test_a_day_in_its_usual_spellings(spelling):
    assert periods(spelling) == ["2023-05-23 2023-05-24"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("last March", ["2023-03-01 2023-04-01"]),
        ("last February", ["2023-02-01 2023-03-01"]),
        ("in Sept. 2022", ["2022-09-01 2022-10-01"]),
        ("in 2021", ["2021-01-01 2022-01-01"]),
        ("last summer", ["2023-06-01 2023-09-01"]),
        ("Q4 2023", ["2023-10-01 2024-01-01"]),
        ("yesterday", ["2024-02-13 2024-02-14"]),
        ("last Wednesday", ["2024-02-07 2024-02-08"]),
        ("last week", ["2024-02-05 2024-02-12"]),
        ("last weekend", ["2024-02-10 2024-02-12"]),
        ("two months ago", ["2023-12-01 2024-01-01"]),
        ("in the last 3 days", ["2024-02-11 2024-02-15"]),
        ("03.05.2023", ["2023-05-03 2023-05-04"]),
        ("03/05/2023", ["2023-05-03 2023-05-04", "2023-03-05 2023-03-06"]),
        ("the last week of May 2023", ["2023-05-01 2023-06-01"]),
        ("tomorrow", ["2024-02-15 2024-02-16"]),
        ("next week", ["2024-02-19 2024-02-26"]),
        ("next March", ["2024-03-01 2024-04-01"]),
        ("last week was wild", ["2024-02-05 2024-02-12"]),
        ("in the next few days", ["2024-02-14 2024-02-18"]),
        ("in two weeks", ["2024-02-26 2024-03-04"]),
        ("I went on Monday", ["2024-02-12 2024-02-13"]),
        ("I booked it for Monday", ["2024-02-19 2024-02-20"]),
        ("Monday, 4 March 2024", ["2024-03-04 2024-03-05"]),
        ("every Monday, and this may change", []),
        ("you may march on port 2023", []),
        ("build-2023-05-23 at 10.1.12.4, version 3.11.7", []),
        ("45.45.2023", []),
    ],
)
def test_periods(query, expected):
    assert periods(query) == expected


@quick
@given(st.lists(st.sampled_from([*"0123456789./- ", "2023", "may", "last ", "999 years ago"])))
def test_any_text_gives_sound_periods(parts):
    assert all(start < end for start, end in readings("".join(parts)))


def test_terms_ignore_case_accents_width_and_endings():
    assert terms("ＺÜRICH’s offices") == terms("the zurich office") == ["zurich", "offic"]


@quick
@given(st.text())
def test_a_term_is_never_taken_for_a_label(text):
    assert all(term and " " not in term and len(term.encode()) < 2000 for term in terms(text))


@quick
@given(
    st.lists(st.sampled_from(["word ", "A sentence. ", "\n\n", "港" * 90, "x" * 700]), min_size=1)
)
def test_passages_are_short_and_cover_the_text(parts):
    text = "".join(parts)
    passages = list(split(text))
    assert passages[0].start == 0
    assert all(text.startswith(p.text, p.start) for p in passages)
    assert all(len(p.text.encode()) <= PASSAGE_BYTES for p in passages)
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())


@quick
@given(
    st.lists(
        st.lists(st.sampled_from([CLOSING, OPENING, "\n## Focus\n", "é", "word "])).map("".join)
    ),
    st.integers(10, 200),
)
def test_a_block_fits_its_budget_and_cannot_be_left(lines, budget):
    block = render({"Facts": lines, "": lines}, budget)
    assert count_tokens(block) <= budget
    assert block.count("<") == 2
    assert "\n## Focus" not in block
    assert strip_blocks(f"before {block}after") == "before after"
