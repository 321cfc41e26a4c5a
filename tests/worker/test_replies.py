"""Reading what models really send."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.providers.chat import Completion
from stash.providers.errors import BadReplyError
from stash_worker.reasoners.model import connections, extraction, review, summaries
from stash_worker.reasoners.model.replies import Item, in_doubt, read_reply, schema_of


class Note(Item):
    episode: int
    text: str
    sure: bool = True


LISTS = {"notes": Note}
ONE = '{"notes": [{"episode": 1, "text": "a"}]}'


def read(text, cut_off=False):
    return read_reply(Completion(text, cut_off), LISTS)


@pytest.mark.parametrize(
    "text",
    [
        ONE,
        f'<think>Is it {{"notes": []}}?</think>\n{ONE}',
        f'Perhaps {{"notes": []}}. No.</think>{ONE}',
        f"Here you go:\n```json\n{ONE}\n```\nAnything [else]?",
        f'The form is {{"notes": [...]}}, so:\n{ONE}',
        '{"reasoning": "easy", "notes": [{"episode": "1", "text": " a ", "sure": null, "x": 1}]}',
        '```\n[{"episode": 1, "text": "a"}]\n```',
        "{'notes': [{'episode': 1, 'text': 'a',},]}",
    ],
)
def test_the_items_are_found_in_any_wrapping(text):
    reply = read(text)
    assert reply.items == [Note(episode=1, text="a")]
    assert in_doubt(reply, "episode", 3, [1]) == set()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "null",
        "No facts here.",
        '{"notes": null}',
        '{"notes": [...]}',
        '{"notes": ["a"]}',
        '{"notes": [{"episode": 1, "te',
        '<think>I could say {"notes": []} but',
        pytest.param('{"notes": ' + "[" * 5000, id="nested"),
    ],
)
def test_an_unreadable_reply_is_never_an_empty_one(text):
    with pytest.raises(BadReplyError):
        read(text)


def test_an_empty_list_is_an_answer():
    reply = read('{"notes": []}')
    assert (reply.items, in_doubt(reply, "episode", 3, [])) == ([], set())


def test_a_malformed_item_puts_only_its_own_episode_in_doubt():
    reply = read('{"notes": [{"episode": 1, "text": "a"}, {"episode": 3}]}')
    assert in_doubt(reply, "episode", 4, [1]) == {3}


texts = st.lists(st.text('ab ]}[{",:\\<>/think', min_size=1).map("x{}x".format), max_size=4)


@given(texts, st.data())
def test_a_reply_cut_anywhere_gives_only_whole_items_and_admits_the_rest(texts, data):
    notes = [{"episode": number, "text": text} for number, text in enumerate(texts, 1)]
    whole = json.dumps({"notes": notes})
    expected = [Note(**note) for note in notes]
    assert read(whole).items == expected
    with suppress(BadReplyError):
        reply = read(whole[: data.draw(st.integers(0, len(whole)))], data.draw(st.booleans()))
        assert reply.items == expected[: len(reply.items)]
        assert reply.cut_off or reply.items == expected


@pytest.mark.parametrize("module", [extraction, review, connections, summaries])
def test_each_prompt_shows_the_form_that_its_schema_demands(module):
    example = json.loads(module.TASK.instructions.splitlines()[-1])
    schema = schema_of(module.TASK.lists)
    assert list(example) == schema["required"]
    for name, [item] in example.items():
        assert list(item) == schema["properties"][name]["items"]["required"]
        module.TASK.lists[name].model_validate(item)
