"""Reads the clauses that say that something began, ended or was replaced."""

from stash.domain.english import lexicon
from stash.domain.english.clauses import Clause, Words
from stash.domain.english.lexicon import PARTICLES, PREPOSITIONS, VERBS, Form, Phrases
from stash.domain.english.phrases import Triple, cut, cut_at_preposition, index_of, with_preposition
from stash.domain.english.words import Word, lowered

_IN_FAVOUR_OF = Phrases("in_favour_of in_favor_of for")
_CHANGING, _ENDING, _STARTING, _RESULTING = (
    Phrases(VERBS[name]) for name in ("changing", "ending", "starting", "resulting")
)
_IN_A_ROLE = Phrases("as in for on")
_FROM = Phrases("from off off_of")
# These give the new value after other words than "to": "rewritten in Rust".
_REMAKING = lexicon.entries("rewrite reimplement rebuild reschedule postpone delay rename rebrand")


def read_change(clause: Clause, subject: Words, rest: Words) -> Triple | None:
    """Return the triple of a clause that says that something began, ended or was replaced."""
    verb = clause.verb
    done = (clause.past or clause.perfect) and not clause.progressive
    if not (done or (clause.passive and verb.verb == "replace")):
        return None
    if verb.verb in ("turn", "switch") and len(rest) > 1 and rest[-1].lower in ("on", "off"):
        rest = [rest[-1], *rest[:-1]]
    plain = [verb.verb, *lowered(rest)]
    subject = subject or [Word("we", "we")]
    if plain[:2] == ["use", "to"] and not clause.passive:
        return Triple(subject, "used_to", rest[1:], True, rest[1:])
    if verb.verb in ("replace", "swap") or plain[:2] == ["take", "over"]:
        return _replacement(clause, subject, rest)
    length = _CHANGING.length_at(plain)
    if length and (triple := _new_value(clause, subject, rest, length)):
        return triple
    if (length := _RESULTING.length_at(plain)) and plain[1:2] != ["from"]:
        state, target = [verb.reworded(verb.lower), *rest[: length - 1]][-1:], rest[length - 1 :]
        thing, setting = cut_at_preposition(target)
        if clause.passive or not thing:
            return Triple(subject, "is", [*state, *target], True)
        if verb.verb not in ("marry", "divorce", "finish", "complete", "cancel"):
            return Triple(thing, "is", [*state, *setting], True)
    if (length := _ENDING.length_at(plain)) and not clause.passive and rest[length - 1 :]:
        return _ending(verb, subject, rest, length)
    if _STARTING.length_at(plain) and rest and Form.GERUND in rest[0].form:
        return with_preposition(Triple(subject, f"is_{rest[0].lower}", rest[1:], True))
    return Triple(subject, "is", rest, True) if rest and verb.verb == "become" else None


def _new_value(clause: Clause, subject: Words, rest: Words, length: int) -> Triple | None:
    verb = clause.verb
    marks = ["to", "into", *(["in", "with", "for", "until", "as"] * (verb.verb in _REMAKING))]
    at = next((at for mark in marks if (at := index_of(rest, mark)) is not None), None)
    if at is None:
        return None
    value, old = cut(rest[at + 1 :], _FROM)
    thing, former = cut(rest[length - 1 : at], _FROM)
    aim = value[1:] and value[0].form == Form.PLAIN and value[1].lower in lexicon.DETERMINERS
    if aim or not value:
        return None  # A purpose: "moved the file to fix the build".
    thing, setting = cut_at_preposition(thing, keep=("of", "for"))
    thing = [word for word in thing if word.lower not in PARTICLES and word.lower != "forward"]
    if thing and thing[0].lower in ("his", "her", "their", "its"):
        thing = [*subject, Word("'s", "'s", attached=True), *thing[1:]]
    if setting and setting[0].lower not in ("by", "over"):
        value = [*value, *setting]
    name = "_".join([verb.lower, *lowered(rest[: length - 1]), "to"])
    return Triple(thing or subject, name, value, True, former or old)


def _replacement(clause: Clause, subject: Words, rest: Words) -> Triple | None:
    if clause.verb.verb == "take":
        role, former = cut(rest[1:], _FROM)
        former, late_role = cut(former, Phrases("as for"))
        role = late_role or [word for word in role if word.lower != "as"]
        if not (role or former):
            return None
        return Triple(role or [Word("we", "we")], "changed_to", subject, True, former)
    marks = Phrases("with by for" if clause.verb.verb == "swap" else "with by")
    former, new = cut(rest, marks)
    if clause.passive:
        former = subject
    elif not new and clause.verb.verb == "replace":
        new, subject = subject, [Word("we", "we")]
    former, role = cut([word for word in former if word.lower not in PARTICLES], _IN_A_ROLE)
    new, late_role = cut(new, _IN_A_ROLE)
    if not former or not new:
        return None
    if clause.passive and former[0].lower == "the" and not any(word.is_name for word in former):
        return Triple(former, "changed_to", new, True)
    owner = role or late_role or ([Word("we", "we")] if clause.passive else subject)
    return Triple(owner, "changed_to", new, True, former)


def _ending(verb: Word, subject: Words, rest: Words, length: int) -> Triple:
    name = "_".join([verb.lower, *lowered(rest[: length - 1])])
    ended = rest[length - 1 :]
    if len(ended) > 1 and ended[0].lower in PREPOSITIONS:
        name, ended = f"{name}_{ended[0].lower}", ended[1:]
    old, new = cut(ended, _IN_FAVOUR_OF)
    named = all(any(word.is_name for word in side) for side in (old, new))
    if old and new and (named or ended[len(old)].lower == "in"):
        return Triple(subject, "switched_to", new, True, old)
    old, source = cut(ended, _FROM)
    if source and old and verb.verb in ("remove", "drop", "uninstall"):
        subject, ended = source, old
    return Triple(subject, name, ended, True, ended)
