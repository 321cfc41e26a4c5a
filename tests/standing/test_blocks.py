"""What a block says, whichever way it reaches the prompt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.capture.relevant import Relevant
from stash.capture.turns import Turn
from stash.domain.memory_block import CLOSING, OPENING, render, strip_blocks
from stash.domain.remarks import is_remark, profile_asked_for
from stash.domain.text import count_tokens
from tests.support.consolidation import drain
from tests.support.postgres import execute

THEN = "2024-03-01T09:00:00Z"
KICKOFF = "Kickoff notes: the launch is on 3 March. Priya leads it. The budget is 40,000 euros."
CHAT = [
    ("user", "Hi! The staging database listens on port 6543. Can you check the logs?"),
    ("assistant", "Great question! Let me know if you need more on the staging database."),
    ("user", "Thanks, that helps! Next, move the importer to streaming."),
    ("assistant", 'Called Bash with {"command": "pytest"}'),
    ("tool", "118 passed"),
    ("assistant", "The importer streams now. The CSV reader is still to do. Shall I go on?"),
]


async def blocks(stash, *turns, **options):
    relevant = Relevant(["/"], [Turn("user", text) for text in turns], **options)
    return relevant.blocks(await stash.call(relevant.OPERATION, **relevant.arguments()))


def lines(block):
    return [line.partition("] ")[2] for line in block.splitlines() if line.startswith("- ")]


async def chat(stash, session):
    items = [{"content": text, "role": role, "session": session} for role, text in CHAT]
    await stash.call("remember_many", items=items)


async def test_a_block_has_the_sentences_that_tell_and_none_for_another_subject(stash):
    await chat(stash, "monday")
    found = await blocks(stash, "Which port does the staging database use?")
    assert lines(found.relevant)[0] == "The staging database listens on port 6543."
    assert not any(word in found.relevant for word in ("Hi!", "?", "Thanks", "Let me know"))
    assert await blocks(stash, "What is the weather like today?") == ("", "")
    assert await blocks(stash, "Which port does staging use?", session="monday") == ("", "")


async def test_old_orders_and_tool_output_stay_out_and_pasted_words_are_labelled(stash):
    await chat(stash, "monday")
    await stash.remember("importer: 118 tests passed", role="tool")
    found = await blocks(stash, "Does the importer stream?")
    assert lines(found.relevant) == ["The importer streams now. The CSV reader is still to do."]
    assert "118" in (await blocks(stash, "How many tests passed?")).relevant

    await stash.remember("Osric wrote:\nI moved to Lyon.", role="user", occurred_at=THEN)
    found = await blocks(stash, "Who moved to Lyon?")
    assert "[2024-03-01, quoted] I moved to Lyon." in found.relevant.replace("Osric wrote: ", "")


async def test_a_session_starts_where_the_last_one_left_off(stash):
    await chat(stash, "monday")
    await stash.remember("Good morning, what is next on the list?", role="user", session="tuesday")
    text = (await stash.call("briefing", session="tuesday"))["text"]
    assert "## Where the last session left off" in text
    assert lines(text) == [
        "Next, move the importer to streaming.",
        "The importer streams now. The CSV reader is still to do.",
    ]


async def test_the_profile_is_the_same_for_every_request_and_news_goes_beside_it(stash):
    await stash.remember("I'm vegan and allergic to peanuts.", role="user")
    await drain(stash)
    first = await blocks(stash, "Give me a recipe for pad thai")
    assert lines(first.profile) == ["I'm vegan and allergic to peanuts."]
    await chat(stash, "monday")
    assert (await blocks(stash, "Which port does staging use?")).profile == first.profile

    await stash.remember("The oven is broken.", pinned=True)
    later = await blocks(stash, "Give me a recipe for pad thai", shown=[first.profile])
    assert lines(later.relevant) == ["The oven is broken."]


async def test_no_block_or_summary_shows_a_corrected_value(stash, database_url):
    for note in (KICKOFF, "We decided to launch in Lisbon first.", "The venue has a nice garden."):
        await stash.remember(note, session="kickoff", occurred_at=THEN)
    await drain(stash)
    current = "SELECT content FROM stash.live WHERE kind = 'summary' AND status = 'current'"
    [(summary,)] = execute(database_url, current)
    assert summary.splitlines()[1] == "We decided to launch in Lisbon first."
    assert "40,000" in summary

    [fact] = [each for each in await stash.call("query_facts") if "40,000" in each["content"]]
    await stash.call("correct", id=fact["id"], content="The budget is 55,000 euros.")
    assert execute(database_url, current) == []
    question = "What is the launch budget?"
    for text in (
        (await stash.call("briefing"))["text"],
        (await stash.call("briefing", query=question))["text"],
        "".join(await blocks(stash, question)),
    ):
        assert text.count("55,000") == 1
        assert "40,000" not in text
    await drain(stash)
    [(summary,)] = execute(database_url, current)
    assert "40,000" not in summary
    assert "3 March" in summary


async def test_a_run_of_steps_keeps_the_users_rule_first(stash, database_url):
    steps = [("user", "Upgrade the parser"), ("tool", "2 failed"), ("tool", "120 passed")]
    steps.insert(2, ("user", "Never edit the generated files by hand."))
    items = [{"content": text, "role": role, "session": "run"} for role, text in steps]
    await stash.call("remember_many", items=items)
    await drain(stash)
    [(summary,)] = execute(database_url, "SELECT content FROM stash.live WHERE kind = 'summary'")
    assert summary.splitlines()[1] == "Never edit the generated files by hand."


_PIECES = ["<", "/", " ", "\n", "stash-memory>", "STASH-memory", "system-reminder>", "## x", "a"]


@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join), st.integers(10, 100))
def test_stored_text_cannot_close_the_block_or_its_hosts(text, budget):
    block = render({"Facts": [text]}, budget)
    inside = "".join(block.removeprefix(OPENING).removesuffix(CLOSING).lower().split())
    assert "</stash-memory" not in inside
    assert "</system-reminder>" not in inside
    assert "\n## x" not in block
    assert strip_blocks(block) == ""
    assert count_tokens(block) <= budget


@pytest.mark.parametrize(
    ("query", "asked"),
    [
        ("Tell me everything you remember about me", {None}),
        ("who am I?", {None}),
        ("What are this repo's coding conventions?", {"rule"}),
        ("my preferences", {"preference"}),
        ("What are the rules of chess?", set()),
        ("What did Ann say about me?", set()),
        ("What do you know?", set()),
    ],
)
def test_only_a_question_with_no_subject_asks_for_the_profile(query, asked):
    assert profile_asked_for(query) == asked


def test_a_courtesy_does_not_hide_what_follows_it():
    assert is_remark("Thanks so much for the tips!")
    assert not is_remark("Thanks, I moved to Ghent.")
    assert not is_remark("Tests fail.")
