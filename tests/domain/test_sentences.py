import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain.sentences import LONGEST, split_sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "GP is Dr. Okonedo. Due Apr. 8, e.g. at noon.",
            ["GP is Dr. Okonedo.", "Due Apr. 8, e.g. at noon."],
        ),
        (
            "Elternabend am 13. Januar. Port is 80. Done",
            ["Elternabend am 13. Januar.", "Port is 80.", "Done"],
        ),
        ("Plan:\n- [x] use v2.10.1\n2) ship it!\n---", ["Plan:", "use v2.10.1", "ship it!"]),
        ("我住在北京。我喜欢茶。", ["我住在北京。", "我喜欢茶。"]),
    ],
)
def test_a_text_is_cut_into_sentences_and_bullets(text, expected):
    assert [sentence.text for sentence in split_sentences(text)] == expected


@given(
    st.lists(st.sampled_from(["word", "Dr", "é" * 700, " ", ". ", "!", "\n", "- ", "。"])).map(
        "".join
    )
)
def test_sentences_stand_where_they_say_and_lose_no_word(text):
    end, letters = 0, ""
    for sentence in split_sentences(text):
        assert text[sentence.start : sentence.end] == sentence.text
        assert end <= sentence.start < sentence.end <= sentence.start + LONGEST
        end, letters = sentence.end, letters + "".join(filter(str.isalpha, sentence.text))
    assert letters == "".join(filter(str.isalpha, text))
