"""Cuts a sentence into clauses, and says how each is joined to the one before."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from stash.domain.english import lexicon
from stash.domain.english.clauses import (
    Clause,
    Words,
    is_past,
    parse_clause,
    skip_adverbs,
    with_subject,
)
from stash.domain.english.lexicon import GRAMMAR, Form, Phrases
from stash.domain.english.words import Word, lowered


class Link(Enum):
    NONE = auto()
    AND = auto()
    # This part is the cause, or the effect, of the one before.
    CAUSE = auto()
    EFFECT = auto()
    # A remark on the part before, such as ", which was fun".
    ASIDE = auto()


@dataclass(frozen=True, slots=True)
class Part:
    link: Link
    words: Words
    # None for a noun phrase or a fragment.
    clause: Clause | None
    # It has the subject of the part before.
    continues: bool = False


# Each joint costs a parse, and a sentence with more is a list.
MOST_JOINTS = 16

_CAUSES = GRAMMAR["causes"]
# Phrases, what they make of the words after them, and whether those are a clause.
_CAUSAL = (
    (Phrases(_CAUSES["cause_phrase"]), Link.CAUSE, False),
    (Phrases(_CAUSES["effect_phrase"]), Link.EFFECT, False),
    (Phrases(_CAUSES["cause_clause"]), Link.CAUSE, True),
    (Phrases(_CAUSES["effect_clause"]), Link.EFFECT, True),
)
_ANY_CAUSAL = Phrases(*(text for name, text in _CAUSES.items() if "_" in name))
_OPENERS = Phrases(GRAMMAR["openers"])
_ALSO_NOUNS = lexicon.entries(
    "cause love loves support help hope need needs drinks travel visits uses"
)
_RELATIONS = lexicon.entries(lexicon.MEANINGS["several"])
_BREAKS = frozenset(";—–-…:")
_CLOSERS = {"(": ")", "[": "]", '"': '"', "“": "”"}


def split_parts(words: Words) -> list[Part]:
    parts: list[Part] = []
    link, is_clause, start = Link.NONE, True, 0
    joints = list(_joints(words))
    if len(joints) > MOST_JOINTS:
        return [Part(link, words, None)]
    for at, end, next_link, next_is_clause in joints:
        if at < start:
            continue
        part = _part(link, words[start:at], is_clause, parts)
        if next_link is Link.AND and not _begins_clause(words, at, end, part, is_clause):
            continue
        if words[at].lower == "so" and not _is_consequence(words, at):
            continue
        if part.words:
            parts.append(part)
        elif link in (Link.CAUSE, Link.EFFECT) and next_link is Link.AND:
            next_link = link
        link, is_clause, start = next_link, next_is_clause, end
    last = _part(link, words[start:], is_clause, parts)
    return [*parts, last] if last.words else parts


def _joints(words: Words) -> Iterator[tuple[int, int, Link, bool]]:
    """Where a part might end, outside brackets and quotation marks."""
    plain = lowered(words)
    closer = None
    for at, word in enumerate(plain):
        before = plain[at - 1] if at else ""
        if closer:
            closer = None if word == closer else closer
        elif word in _CLOSERS:
            closer = _CLOSERS[word]
        elif length := _ANY_CAUSAL.length_at(plain, at):
            if (
                before in lexicon.BE or before in ("not", "been") or lexicon.BE & {*plain[:at][-2:]}
            ) and (word in ("caused", "due", "causing", "leading", "resulting") or before == "not"):
                continue
            for phrases, link, is_clause in _CAUSAL:
                if phrases.length_at(plain, at) == length:
                    yield at, at + length, link, is_clause
                    break
        elif (word in _BREAKS and not _is_in_value(words, at)) or word in ("but", "whereas"):
            yield at, at + 1, Link.NONE, True
        elif word in ("which", "who", "although", "though") and before == ",":
            if word != "who" and parse_clause(words[: at - 1]):
                yield at, at + 1, Link.ASIDE, False
        elif word in ("and", ","):
            yield at, at + 1, Link.AND, True


def _is_in_value(words: Words, at: int) -> bool:
    """Say whether a dash or a colon is part of a value, as in "9 - 5" and ":testing"."""
    sides = [word.text[0].isdigit() for word in (*words[at - 1 : at], *words[at + 1 : at + 2])]
    prefix = words[at].text in "-:" and any(word.attached for word in words[at + 1 : at + 2])
    return prefix or (words[at].text != ";" and sides == [True, True])


def _is_consequence(words: Words, at: int) -> bool:
    """Whether "so" brings in a clause, and is not as in "so bright" or "so that"."""
    if at and words[at - 1].lower in lexicon.BE:
        return False
    if lowered(words[at + 1 : at + 2]) in (["many"], ["much"], ["that"], ["far"]):
        return False
    clause = parse_clause(words[at + 1 :])
    return bool(clause and (clause.subject or (at and words[at - 1].text == ",")))


def _begins_clause(words: Words, at: int, end: int, before: Part, is_clause: bool) -> bool:
    """Whether "and" or a comma joins clauses, and not the items of a list."""
    following = _trim(words[end:])
    if not following or (is_clause and not before.clause):
        return False
    if words[at].lower == "," and lowered(words[end : end + 1]) in (["and"], ["but"], ["so"]):
        return False
    if before.clause:
        rest = set(lowered(before.clause.rest))
        if rest & lexicon.SUBORDINATORS and words[at - 1].lower != ",":
            return False
        if _continues(before.clause, following):
            return True
    clause = parse_clause(following)
    if not clause or not clause.subject:
        return False
    if clause.subject[0].lower in lexicon.PRONOUNS:
        return True
    if lowered(clause.subject[:1]) in (["so"], ["too"]) or words[at - 1].lower in lexicon.BE:
        return False
    if words[at].lower == "," and is_clause and before.link is not Link.CAUSE:
        return clause.finite.lower in lexicon.AUXILIARIES and "and" not in lowered(clause.subject)
    finite = clause.finite
    sure = finite.lower in lexicon.AUXILIARIES or finite.verb not in lexicon.NOUNLIKE_VERBS
    if is_past(finite) and finite is clause.verb:
        return lowered(clause.rest[:1]) != ["by"]
    return (bool(finite.form or finite.lower in lexicon.BE) and sure) or words[at - 1].lower == ","


def _continues(clause: Clause, words: Words) -> bool:
    """Whether the words are a second predicate of the clause's subject."""
    at = skip_adverbs(words, 0)
    if at >= len(words) - 1 or not words[at].text.islower():
        return False
    verb, after = words[at], words[at + 1]
    if verb.lower in lexicon.AUXILIARIES:
        return verb.verb != "do" or after.lower == "not"
    if after.lower == "'s":
        return False
    if is_past(verb) and Form.PLAIN not in verb.form:
        takes_object = after.lower in lexicon.FUNCTION_WORDS or after.is_name
        return not clause.passive and (clause.past or clause.perfect or takes_object)
    if (verb.verb in lexicon.NOUNLIKE_VERBS or verb.lower in _ALSO_NOUNS) and not at:
        if not (after.lower in lexicon.DETERMINERS | lexicon.PREPOSITIONS or after.is_name):
            return False
        if verb.form != clause.finite.form and clause.finite.lower != "is":
            return False
    first_person = lowered(clause.subject) in (["i"], ["we"])
    if Form.THIRD_PERSON in verb.form or verb.lower == "cause":
        return not first_person and verb.lower != "cause"
    governed = "to" in lowered(clause.rest) or clause.finite is not clause.verb
    agrees = first_person or Form.PLAIN in clause.finite.form
    return Form.PLAIN in verb.form and agrees and (at > 0 or not (governed or clause.past))


def _part(link: Link, words: Words, is_clause: bool, earlier: list[Part]) -> Part:
    words = _trim(words)
    if not is_clause or not words:
        return Part(link, words, None)
    before = earlier[-1].clause if earlier else None
    if before and before.subject and _continues(before, words):
        return Part(link, words, with_subject(before.subject, words), continues=True)
    return Part(link, words, parse_clause(words))


def _trim(words: Words) -> Words:
    """Without the punctuation and small talk at either end."""
    plain = lowered(words)
    start, end = 0, len(words)
    while start < end:
        if words[start].is_mark and plain[start] not in '"“$€£([':
            start += 1
        elif length := _OPENERS.length_at(plain, start):
            start += length
            if plain[start + 1 : start + 2] == [","] and words[start].is_name:
                start += 2  # "Thanks Mel, ..."
        else:
            break
    while end > start and (
        plain[end - 1] in ("and", "lol", "haha", "btw", "though")
        or (words[end - 1].is_mark and plain[end - 1] not in "\"”')]%€")
    ):
        end -= 1
    if end - start > 3 and plain[end - 2] == "," and _is_address(words[end - 1], words[end - 3]):
        end -= 2
    return words[start:end]


def _is_address(word: Word, before: Word) -> bool:
    """The "Mel" of "That was fun, Mel", but not the "Texas" of "Austin, Texas"."""
    if before.lower in lexicon.ATTRIBUTES | _RELATIONS or before.is_name:
        return False
    return word.text.istitle() or word.lower in ("thanks", "man", "dude")
