"""Gives the index keys that nominate the few statements worth comparing with a new one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from stash.domain.english import meanings
from stash.domain.english.meanings import sense
from stash.domain.english.normal_form import LONGEST_FIELD, NormalForm, gist, normal_forms
from stash.domain.english.values import WHERE, read_value
from stash.domain.english.words import terms
from stash.domain.statements import Statement

MOST_WORDS = 5
LONGEST_KEY = 120
_GENERIC = meanings.NEUTRAL | meanings.ATTRIBUTES


def topics(statement: Statement) -> Sequence[str]:
    """Return keys for an index. Statements that share none are taken to coexist.

    Stored facts keep the keys that they were given, so the spelling of a key must not change.
    """
    keys = _keys(normal_forms(statement), bool(statement.exclusive), statement.former or "")
    return [*keys, gist(statement)[:LONGEST_KEY]] if statement.exclusive else keys


@lru_cache(maxsize=1024)
def _keys(forms: tuple[NormalForm, ...], exclusive: bool, former: str) -> Sequence[str]:
    keys: list[str] = []
    for form in forms:
        subject = [sense(word) for word in form.subject if terms(word) or len(word) == 1]
        anchor = " ".join(sorted([word for word in subject if word not in _GENERIC] or subject[:1]))
        phrases = [*read_value(former[:LONGEST_FIELD])[:1], *form.phrases]
        words = [word for phrase in phrases for word in phrase.senses[::-1]]
        if form.event:
            # Events recur, so their numbers are what is selective.
            words = [word for word in words if not word.isalpha()] or words
        aspects = [*words[:MOST_WORDS], *_aspects(form, exclusive)] or [form.verb]
        keys += [f"{anchor}|{aspect}"[:LONGEST_KEY] for aspect in aspects]
    return tuple(dict.fromkeys(keys))


def _aspects(form: NormalForm, exclusive: bool) -> Iterator[str]:
    """Yield the keys that find another value. A property with many values gives few."""
    if form.event and not exclusive:
        yield from meanings.ONCE.intersection([form.verb])
        return
    many = form.properties <= meanings.MANY and not exclusive
    for phrase in form.phrases[:3]:
        yield from (f"~{at}" for word in phrase.senses for at in meanings.OPPOSITES.get(word, ()))
        if phrase.kind and not (many and (phrase.kind != "#" or phrase.senses[0].isalpha())):
            yield sense(phrase.kind)
    if not (many and form.phrases):
        yield from (form.listed or form.verb, *sorted(form.properties))
    if not form.verb or form.changes:
        yield from ("", *map(sense, form.subject[1:][-1:]))
    if not form.verb and form.phrases and form.phrases[0].preposition in WHERE:
        yield "place"
