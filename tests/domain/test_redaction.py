from hypothesis import given
from hypothesis import strategies as st

from stash.domain.redaction import Cut, Quoted, Redacted, Text
from stash.domain.statements import MARK

PIECES = [
    "Ann",
    "keeps bees",
    "she",
    "1,000",
    "倉庫",
    ". ",
    "; ",
    ", ",
    " and ",
    "\n",
    "- ",
    ": ",
    " ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(texts, st.data())
def test_cutting_clauses_leaves_every_other_clause_at_a_known_place(before, data):
    text = Text(f"{before}. Bea owns billing.")
    *clauses, last = text.keys
    chosen = data.draw(st.sets(st.sampled_from(clauses))) if clauses else set()
    redacted = Redacted(text.content, map(text.cut, chosen))
    for clause in {*clauses, last} - chosen:
        if words := text[clause].strip():
            start = text.content.index(words, clause.start)
            assert redacted.text.startswith(words, redacted.shown_at(start))
            assert redacted.original_at(redacted.shown_at(start)) == start


@given(texts, texts, texts)
def test_a_cut_in_the_middle_always_leaves_a_mark(before, after, value):
    text = Text(f"Bea came. {before}\nCy uses Vim.\n{after}\nDee left.")
    quoted = Quoted("Cy uses Vim.", None, "Cy uses Vim.", "Cy", value)
    [span] = text.locate(quoted)
    left = Redacted(text.content, [text.cut(text.extent(quoted, span))]).text
    assert left == text.content.replace("Cy uses Vim", MARK)


def test_a_quote_without_a_position_is_not_found_inside_another_name():
    text = Text("Mary Ann keeps bees. Joann keeps bees. Ann keeps bees.")
    [span] = text.locate(Quoted("Ann keeps bees.", entity="Ann"))
    assert span.end == len(text.content)


def test_equal_clauses_are_told_apart_in_another_version():
    said = "Ann came. She keeps bees. Bea came. She keeps bees."
    keys = Text(said).keys_of([Cut(10, 25)])
    edited = Text(f"Hello. {said}")
    left = Redacted(edited.content, edited.cuts_for(keys)).text
    assert left == f"Hello. Ann came. {MARK}. Bea came. She keeps bees."
