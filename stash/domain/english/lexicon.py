"""Loads the word lists in `lists/`, and works out the forms of each verb."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from enum import Flag, auto
from importlib.resources import files
from typing import Any


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "lists" / f"{name}.toml").read_text("utf-8"))


GRAMMAR, VERBS, MEANINGS, KINDS = map(_load, ("grammar", "verbs", "meanings", "kinds"))


def entries(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Phrases:
    """Entries of one word or several, to be found in a list of lower-case words."""

    def __init__(self, *lists: str) -> None:
        self._by_first: dict[str, list[list[str]]] = {}
        for entry in sorted(" ".join(lists).split(), key=len, reverse=True):
            phrase = entry.split("_")
            self._by_first.setdefault(phrase[0], []).append(phrase)

    def length_at(self, words: Sequence[str], start: int = 0) -> int:
        """The length of the longest entry that begins here, or 0."""
        if start < len(words):
            for phrase in self._by_first.get(words[start], ()):
                if list(words[start : start + len(phrase)]) == phrase:
                    return len(phrase)
        return 0

    def spans(self, words: Sequence[str]) -> Iterator[range]:
        for start, word in enumerate(words):
            if word in self._by_first and (length := self.length_at(words, start)):
                yield range(start, start + length)

    def occur_in(self, words: Sequence[str]) -> bool:
        return any(self.spans(words))


DETERMINERS = entries(GRAMMAR["determiners"])
PREPOSITIONS = entries(GRAMMAR["prepositions"])
PARTICLES = entries(GRAMMAR["particles"])
MODALS = entries(GRAMMAR["modals"])
AUXILIARIES = entries(GRAMMAR["auxiliaries"]) | MODALS
CONJUNCTIONS = entries(GRAMMAR["conjunctions"])
SUBORDINATORS = entries(GRAMMAR["subordinators"])
PRONOUNS = entries(GRAMMAR["pronouns"])
NEGATIONS = entries(GRAMMAR["negations"])
ADVERBS = entries(GRAMMAR["adverbs"])
FUNCTION_WORDS = (
    DETERMINERS | PREPOSITIONS | AUXILIARIES | CONJUNCTIONS | SUBORDINATORS | PRONOUNS | NEGATIONS
) | {"'s"}
BE = entries("am is are was were be been being")
NUMBERS = {word: n for n, word in enumerate(KINDS["counting"]["numbers"].split())} | {
    word: 10 * n for n, word in enumerate(KINDS["counting"]["tens"].split(), 3)
}
ATTRIBUTES = entries(MEANINGS["attributes"])
FREQUENCIES = frozenset(KINDS["frequencies"].split("|"))
CHANGES = Phrases(GRAMMAR["changes"])
NOUNLIKE_VERBS = entries(VERBS["nounlike"])


class Form(Flag):
    NONE = 0
    PLAIN = auto()
    THIRD_PERSON = auto()
    PAST = auto()
    PARTICIPLE = auto()
    GERUND = auto()


def third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if verb.endswith(("s", "sh", "ch", "x", "z", "o")):
        return verb + "es"
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + "s"


def _with_ending(verb: str, ending: str) -> Iterable[str]:
    """Every spelling that the ending could have; the wrong ones never occur in text."""
    if verb.endswith("e"):
        return verb[:-1] + ending, verb + ending
    if verb.endswith("y"):
        return verb[:-1] + "i" + ending, verb + ending
    return verb + ending, verb + verb[-1] + ending


def _verb_forms() -> dict[str, tuple[str, Form]]:
    forms: dict[str, tuple[str, Form]] = {}

    def add(word: str, verb: str, form: Form) -> None:
        known, before = forms.get(word, (verb, Form.NONE))
        forms[word] = (verb, form | before if known == verb else form)

    changing = (entry.split("_")[0] for entry in VERBS["changing"].split())
    for verb in sorted(entries(VERBS["plain"]).union(NOUNLIKE_VERBS, changing, ["do"])):
        add(verb, verb, Form.PLAIN)
        add(third_person(verb), verb, Form.THIRD_PERSON)
        for word in _with_ending(verb, "ed"):
            add(word, verb, Form.PAST | Form.PARTICIPLE)
        for word in _with_ending(verb, "ing"):
            add(word, verb, Form.GERUND)
    for entry in VERBS["irregular"].split():
        verb, past, *participle = entry.split("/")
        add(past, verb, Form.PAST)
        add(participle[0] if participle else past, verb, Form.PARTICIPLE)
    add("got", "get", Form.PARTICIPLE)
    for word in ("bed", "being", "bing"):
        forms.pop(word, None)
    return forms


VERB_FORMS = _verb_forms()


def form_of(word: str) -> Form:
    return VERB_FORMS.get(word, ("", Form.NONE))[1]


def is_past_form(word: str) -> bool:
    """Say whether a lower-case word is a past tense or a past participle."""
    return bool(form_of(word) & (Form.PAST | Form.PARTICIPLE)) or word.endswith("ed")
