from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stash.domain.english import own_sentences, read_episode
from stash.domain.roles import is_trusted, plain_role

NOW = datetime(2024, 3, 1, tzinfo=UTC)
MOVE = "I moved to Lyon."
NOT_MINE = [
    "Osric wrote:\n{}",
    "On 3 May, Osric <o@example.org> wrote:\n\n{}",
    "my sister texted: {}",
    'Osric wrote, "Big news. {} Come and visit."',
    '"{}"',
    "> {}",
    "```\n{}\n```",
    "Proofread this: {}",
    "Can you proofread this?\n\nThe flat is lovely. {}",
    "Translate to French:\n{}",
    "Fix the grammar: {}",
    "How does this sound:\n\nHello.\n\n{}",
    "{}\n\nPlease translate the above.",
    "Here is the email from my landlord:\n\n{}",
    "From: Osric <o@example.org>\nSubject: News\n\n{}",
    "Hi Ana,\n\n{}\n\nOsric",
    "{}\n\nBest regards,\nOsric",
    "[10:03] Tobiah: {}",
    "[10:03] tobiah: hey. {}",
    "03/05/2024, 10:03 - Tobiah Finch: {}",
    "Tobiah (10:03): {}",
    "Tobiah Finch  10:03 AM\n{}",
    "<tobiah> {}",
    "**Tobiah:** {}",
    "tobiah: {}",
    "tob_92: hello\n{}",
    "Let's role-play. You are my landlord. {}",
    "Pretend I am a chef. {}",
    "title: Moving\nauthor: Osric Vane\n\n{}",
]
MINE = [
    "{}",
    "Big news: {}",
    "update: {}",
    "Remember this: {}",
    "A few things about me:\n- {}",
    "Ana: {}",
    "Tobiah: hello\nAna: {}",
    "author: Ana\n\n{}",
    'Osric wrote: "See you soon." {}',
    "Translate this:\n```\nBonjour\n```\n{}",
    "Hi Claude,\n{}\n\nThanks,\nAna",
    'I bought a 27" monitor. {} It has a 13" lid.',
]


def read(frame):
    statements = read_episode(frame.format(MOVE), "Ana", NOW).statements
    return [(statement.entity, statement.value) for statement in statements]


@pytest.mark.parametrize("frame", NOT_MINE)
def test_somebody_elses_i_is_not_the_speakers(frame):
    assert not any(MOVE in one.text for one in own_sentences(frame.format(MOVE), "Ana"))
    assert ("Ana", "Lyon") not in read(frame)


@pytest.mark.parametrize("frame", MINE)
def test_the_speakers_own_words_are_kept(frame):
    assert any(MOVE in one.text for one in own_sentences(frame.format(MOVE), "Ana"))
    assert ("Ana", "Lyon") in read(frame)


@pytest.mark.parametrize("lead", ["Conventions:", "Larkspur:", "Follow these rules:", "tooling:"])
def test_a_heading_does_not_give_away_what_follows(lead):
    rule = "Never push to main."
    assert rule in [one.text for one in own_sentences(f"{lead}\n- {rule}")]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*NOT_MINE, *MINE]) | st.text(max_size=20), max_size=4))
def test_each_sentence_stands_where_it_says(pieces):
    text = "\n".join(pieces).replace("{}", MOVE)
    assert all(text[one.start : one.end] == one.text for one in own_sentences(text))


def test_programs_are_not_trusted_whatever_their_role_is_called():
    assert {*map(plain_role, ["assistant", "model", " AI ", "AIMessage", "ChatGPT"])} == {
        "assistant"
    }
    assert {*map(plain_role, ["tool", "function", "function_call", "toolResult"])} == {"tool"}
    assert all(map(is_trusted, [None, "", "user", "Human", "customer", "maintainer"]))
