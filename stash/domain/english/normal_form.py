"""Reduces a statement to a normal form that can be compared, whoever worded it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from stash.domain.english import lexicon, meanings
from stash.domain.english.lexicon import BE, PARTICLES, PREPOSITIONS, Form, form_of, is_past_form
from stash.domain.english.meanings import PROPERTIES, key, sense
from stash.domain.english.values import Phrase, read_value
from stash.domain.english.words import denies, split_words
from stash.domain.statements import Statement, entity_key

# More of a field than this adds nothing to a comparison but time.
LONGEST_FIELD = 600

_SMALL = PREPOSITIONS - {"like"} | PARTICLES
_HELPERS = lexicon.AUXILIARIES | BE | lexicon.NEGATIONS | lexicon.ADVERBS | {"longer", "a", "the"}
_DENIES = {"true": False, "yes": False, "false": True, "no": True, "none": True}
_HAVING = meanings.senses("use listen run have")
_PARTICLE = re.compile(r"^(?:(?:up|down|back|over|forward|away|off|out|rid|of|from) )+")
_UNSAID = lexicon.entries("the our my 's current \" “ ”")


class NormalForm(NamedTuple):
    # The owner comes first: "the API's rate limit" is ("api", "rate", "limit").
    subject: tuple[str, ...]
    phrases: tuple[Phrase, ...]
    # Empty for "is", and then the subject's last words may name the property.
    verb: str = ""
    # The listed property, with one value at a time, that the verb or the subject names.
    listed: str = ""
    passive: bool = False
    negated: bool = False
    event: bool = False
    # The verb says only that a value is new or has ended, and not whose it is: "switched to".
    changes: bool = False

    @property
    def properties(self) -> frozenset[str]:
        """Every property that it could be about. The empty one is that which "is" gives."""
        if self.changes and not self.listed:
            return meanings.REACH.get(self.verb, frozenset()) | {""}
        return frozenset([self.listed or self.verb + "ed" * self.passive])


def normal_forms(statement: Statement) -> tuple[NormalForm, ...]:
    """Return the statement as worded, and then from the side of its value if it names a role."""
    fields = statement.entity, statement.property, statement.value
    entity, name, value = (field[:LONGEST_FIELD] for field in fields)
    event = statement.event and not statement.changed
    return _forms(entity, name, value, statement.negated, event, statement.changed)


def property_words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split()


def gist(statement: Statement) -> str:
    """Return the entity and the property, without words such as "provider" and "preferred"."""
    words = property_words(statement.property)
    kept = [word for word in words if sense(word) not in meanings.SYNONYMOUS] or words
    return f"{entity_key(statement.entity)}={sense(''.join(kept))}"


def is_noun(words: Sequence[str]) -> bool:
    """Say whether a property is named as in "favourite colour", and not as in "lives in"."""
    if not words or words[0] in _HELPERS or words[-1] in _SMALL:
        return False
    first, form = words[0], form_of(words[0])
    if sense(words[-1]) in meanings.ATTRIBUTES and (words[1:] or not form):
        return Form.THIRD_PERSON not in form
    if not form:
        return not first.endswith(("s", "ed")) or first.endswith(("ss", "us"))
    return (form == Form.PLAIN and first in lexicon.NOUNLIKE_VERBS) or first in lexicon.ATTRIBUTES


@lru_cache(maxsize=4096)
def _forms(
    entity: str, name: str, value: str, negated: bool, event: bool, changed: bool
) -> tuple[NormalForm, ...]:
    words = property_words(name)
    negated = negated or denies(words)
    if value.lower() in _DENIES and words != ["is"]:
        negated, value = negated or _DENIES[value.lower()], ""
    elif value.startswith(("not ", "no ", "never ")):
        negated, value = True, value.partition(" ")[2]
    if is_noun(words):
        form = _with_is((*_subject(entity), *_subject(" ".join(words))), read_value(value))
    else:
        form = _with_verb(_subject(entity), words, value, changed)
    form = form._replace(negated=negated != form.negated, event=event or words == ["born", "in"])
    return (form,) if form.event else (form, *_turned(form, entity, words, value))


def _subject(entity: str) -> tuple[str, ...]:
    words = [word for word in split_words(entity) if word.lower not in _UNSAID]
    if words and words[-1].lower in lexicon.ATTRIBUTES:
        # A new number is the number, but a new server is another server.
        words = [word for word in words if word.lower != "new"]
    joint = next((at for at, word in enumerate(words) if word.text in ("of", "for")), 0)
    if joint:
        words = [*words[joint + 1 :], *words[:joint]]
    # Letter case tells identifiers apart, but not words.
    plain = [
        word.lower if word.text.isalpha() and not word.text.isupper() else word.text.strip("`")
        for word in words
    ]
    subject = tuple(meanings.SYNONYMS.get(word.lower(), word) for word in plain) or (entity,)
    if subject in (("I",), ("i",), ("me",)):
        return ("user",)
    return ("team",) if subject == ("project",) else subject


def _with_is(subject: tuple[str, ...], phrases: tuple[Phrase, ...]) -> NormalForm:
    """Make "Nadia's home is" say what "Nadia lives in" does."""
    for length in (2, 1):
        if len(subject) > length and (listed := PROPERTIES.get(key(subject[-length:]))):
            return NormalForm(subject[:-length], phrases, listed=listed)
    return NormalForm(subject, phrases)


def _with_verb(subject: tuple[str, ...], words: list[str], value: str, changed: bool) -> NormalForm:
    own = [word for word in words if word not in _HELPERS]
    if words[:1] in (["has"], ["have"], ["had"]) and not (own and _is_participle(own[0])):
        own = ["have", *own]
    written = own.pop(0) if own and own[0] not in _SMALL else ""
    verb, value = sense(written), " ".join([*own, value])
    if changed and is_past_form(written) and (change := _change(subject, verb, value)):
        return change
    phrases = read_value(value)
    if not verb or (verb in meanings.TIMING and phrases and phrases[0].is_time):
        return _with_is(subject, phrases)
    if not phrases:
        return NormalForm(subject, phrases, verb, passive=not BE.isdisjoint(words))
    first = phrases[0]
    if first.words[0] == "port" and first.words[1:] and verb in _HAVING:
        return NormalForm((*subject, "port"), read_value(value.partition("port")[2]))
    passive = _is_participle(written) and bool(first.preposition or not BE.isdisjoint(words))
    listed = PROPERTIES.get(key([written, first.preposition or "passive" * passive]), "")
    return NormalForm(subject, phrases, verb, listed, passive)


def _change(subject: tuple[str, ...], verb: str, value: str) -> NormalForm | None:
    """Read "moved to Ghent", "stopped smoking" and "left Vela"."""
    lead, _, rest = _PARTICLE.sub("", value).partition(" ")
    if verb in meanings.CHANGING and lead == "to":
        first, *others = read_value(rest) or read_value(lead)
        # A date says when it changed.
        phrases = (first, *(phrase for phrase in others if phrase.kind != "date"))
        return _with_is(subject, phrases)._replace(verb=verb, changes=True)
    if verb == "use" and lead == "to":
        lead, _, rest = rest.partition(" ")
    elif verb not in meanings.ENDING:
        return None
    elif Form.GERUND not in form_of(lead):
        return NormalForm(subject, read_value(f"{lead} {rest}"), verb, negated=True, changes=True)
    return _with_verb(subject, [lead], rest, changed=False)._replace(negated=True)


def _turned(form: NormalForm, entity: str, words: list[str], value: str) -> Iterator[NormalForm]:
    """Read "Tessaly owns billing" and "Petra is the on-call engineer" from the other side."""
    person = read_value(entity)
    if len(form.phrases) != 1 or len(person) != 1 or not person[0].named:
        return
    role = meanings.ROLES.get(key(word for word in words if word not in BE))
    if role and not (form.phrases[0].indefinite or form.phrases[0].kind == "#"):
        yield NormalForm(_subject(value), person, listed=role, negated=form.negated)
    elif words == ["is"] and (value.startswith(("the ", "our ")) or "'s " in value):
        yield _with_is(_subject(value), person)._replace(negated=form.negated)


def _is_participle(word: str) -> bool:
    return is_past_form(word) and Form.PLAIN not in form_of(word)
