"""Tells facts from small talk, plans and an agent's running commentary."""

import re

from stash.domain.english import lexicon
from stash.domain.english.clauses import Clause, Words
from stash.domain.english.lexicon import CHANGES, GRAMMAR, Form, entries
from stash.domain.english.words import Word, content_words, is_unsure, lowered

LONGEST_REMARK = 24

_LISTS = GRAMMAR["chatter"]
_VAGUE, _PRAISE, _TALKING, _WORKING, _WORK = (
    entries(_LISTS[name]) for name in ("vague", "praise", "verbs", "working", "work")
)
_LISTENER = entries("you your yours yourself yourselves u ya y'all")
_GUSHING = entries("so such really super truly totally absolutely")
_POINTING = entries("it them this that these those there here him one")
_UNRESOLVED = _POINTING - {"one"} | entries(
    "they he she his her their something anything either somewhere"
)
_MUSING = entries(_LISTS["musing"])
_COMPLETE = entries(lexicon.VERBS["complete"])
_TALK = "|".join(_LISTS["conversation"].split())
_CONVERSATION = re.compile(rf"[!?](?:\s|$)|\b(?:{_TALK})\b", re.IGNORECASE)
_FLAG = re.compile(r"--?[A-Za-z]")
_TAKING = entries("use uses takes needs requires accepts passes flag option")
_STATIVE = entries(lexicon.MEANINGS["many"]) | entries(lexicon.MEANINGS["linking"])
_FIRST_PERSON = entries("i we my our")
_FUTURE = entries(GRAMMAR["future"])
_CHANGING = entries(lexicon.VERBS["changing"]) | entries("leave join start go")
_REPORTING = entries(lexicon.VERBS["reporting"])


def is_conversation(text: str) -> bool:
    """Text that exclaims, asks, praises or addresses somebody is mostly not a record of facts."""
    return _CONVERSATION.search(text) is not None


def is_hearsay_or_plan(clause: Clause) -> bool:
    """Whether the clause, and whatever hangs on it, is not claimed to be so."""
    words = clause.words
    plain = lowered(words)
    if is_unsure(words) and not (clause.past and "going" in plain and not clause.progressive):
        return True
    if clause.verb.verb in _REPORTING and not clause.passive:
        return True
    if clause.progressive and not clause.perfect and not clause.past:
        return clause.verb.verb in _CHANGING or not _FUTURE.isdisjoint(plain)
    return False


def says_nothing(clause: Clause) -> bool:
    """Whether the clause, before its "I" is reworded, is not worth keeping as a fact."""
    plain = lowered(clause.words)
    if not _LISTENER.isdisjoint(plain) or _is_fragment(clause) or "=" in plain:
        return True
    subject, rest = content_words(clause.subject), content_words(clause.rest)
    personal = not _FIRST_PERSON.isdisjoint(lowered(clause.subject))
    named = any(map(_is_specific, [*clause.subject[1:], *clause.rest]))
    own_doing = not subject and (personal or not clause.subject)
    if _is_progress(clause, subject, rest, own_doing) or _points_elsewhere(clause.rest):
        return True
    if not own_doing and all(_is_empty(word) for word in subject) and not (named and personal):
        return not (subject and named and clause.subject[0].lower == "the")
    if named:
        return clause.verb.verb in _TALKING and clause.verb.verb != "see" and own_doing
    if clause.verb.verb in _TALKING or (own_doing and not rest and clause.verb.lower in lexicon.BE):
        return True
    # "The backup failed last night" is whole without its date.
    whole = clause.verb.verb in _COMPLETE and all(word.date for word in rest)
    if rest and not (clause.passive or whole) and all(_is_empty(word) for word in rest):
        return True
    if (rest and clause.verb.lower in lexicon.BE and _praises(rest[:2])) or _praises([clause.verb]):
        return True
    if clause.verb.lower in lexicon.BE and not (rest or {"on", "off"} & {*plain[-1:]}):
        return True
    if lowered(clause.subject) == ["we"] and ("all" in plain or clause.finite.lower == "can"):
        return True
    if personal or own_doing:
        return False
    if not _GUSHING.isdisjoint(lowered(clause.rest) or plain):
        return True
    # A general remark: "Painting helps me relax", "Music brings so much joy".
    gerund = clause.subject[0].lower.endswith("ing") and len(clause.subject) > 1
    about_us = not {"me", "us", "ourselves"}.isdisjoint(plain)
    return (
        about_us
        or _praises([*subject, *rest])
        or (gerund and _is_activity(clause.subject) and not clause.past)
    )


def is_worth_noting(clause: Clause) -> bool:
    """The stricter test for conversation: somebody in particular, and something concrete."""
    subject, rest = lowered(clause.subject), lowered(clause.rest)
    specific = any(map(_is_specific, clause.rest))
    dated = any(word.date for word in clause.words)
    if len(clause.words) > LONGEST_REMARK or not _UNRESOLVED.isdisjoint(rest):
        return False
    if subject == ["we"] or not subject:
        return (clause.past or clause.perfect) and (specific or dated)
    if _FIRST_PERSON.isdisjoint(subject):
        if _praises(clause.rest) or "me" in rest or clause.subject[0].form == Form.GERUND:
            return False
        return specific or any(map(_is_specific, clause.subject[1:])) or _is_change(clause)
    if specific and not _praises(clause.rest[:3]):
        return True
    if _praises(clause.rest) or clause.verb.verb in _MUSING or clause.finite.lower == "can":
        return _is_change(clause) or (
            clause.finite.lower == "can"
            and "not" in lowered(clause.helpers)
            and not _praises(clause.rest)
        )
    if clause.verb.lower in lexicon.BE:
        about = content_words(clause.rest)
        if rest[:1] == ["as"] or clause.past:
            return False
        return (
            subject != ["i"] or len(about) == 1 or not {"a", "an", "allergic"}.isdisjoint(rest[:2])
        )
    things = [word for word in content_words(clause.rest)[:2] if not _is_empty(word)]
    return bool(things or _is_change(clause)) and {"i", "we", "how", "what"}.isdisjoint(rest)


def _is_change(clause: Clause) -> bool:
    return CHANGES.occur_in(lowered([*clause.helpers, *clause.rest[-2:]])) and len(clause.rest) < 6


def _is_fragment(clause: Clause) -> bool:
    """A heading or a caption in which a noun or an adjective looks like a verb."""
    verb, subject, rest = clause.verb, clause.subject, clause.rest
    if not subject:
        heading = len(rest) == 1 and verb.verb in _CHANGING - {"join", "leave", "drop"}
        return heading or not {"me", "us"}.isdisjoint(lowered(rest))
    if (
        subject[0].form == Form.GERUND
        and len(subject) > 1
        and _is_activity(subject)
        and verb.lower in lexicon.BE
    ):
        return not any(map(_is_specific, [*subject[1:], *rest]))
    if subject[0].lower == "no" or subject[0].is_mark:
        return True
    if clause.helpers or verb.lower in lexicon.AUXILIARIES or subject[0].lower in _FIRST_PERSON:
        return False
    if not rest:
        return verb.verb not in _COMPLETE and subject[0].lower != "the"
    if Form.PLAIN in verb.form and subject[0].lower in ("a", "an"):
        return True
    doubtful = verb.verb in lexicon.NOUNLIKE_VERBS and not clause.past
    return doubtful and (
        (subject[0].form == Form.GERUND and len(subject) > 2) or subject[0].lower == "example"
    )


def is_nameable(words: Words) -> bool:
    """Whether a noun phrase names something that could be a cause or an effect."""
    plain = lowered(words)
    if not lexicon.PRONOUNS.isdisjoint(plain) or not {"my", "your", "their"}.isdisjoint(plain):
        return False
    empty = all(_is_empty(word) for word in content_words(words))
    return not (empty or is_unsure(words) or _praises(words))


def _is_progress(clause: Clause, subject: Words, rest: Words, own_doing: bool) -> bool:
    routine = all(word.lower in _WORK or word.lower in _VAGUE for word in rest)
    if own_doing:
        if clause.verb.verb not in _WORKING:
            return False
        aside = not clause.subject or clause.progressive
        looking = clause.verb.verb in ("check", "look", "search", "inspect", "wait", "try")
        return routine or looking or (aside and any(word.lower in _WORK for word in rest))
    about_work = all(word.lower in _WORK or word.lower.isdigit() for word in subject)
    return about_work and (routine or clause.progressive) and "always" not in lowered(clause.words)


def _points_elsewhere(rest: Words) -> bool:
    """Whether the object is a pronoun, or a thing that only the listener can see."""
    if lowered(rest[-1:]) in (["that"], ["this"], ["there"], ["some"], ["her"], ["him"]):
        return True
    for word, after in zip(rest[:4], [*rest[1:], None], strict=False):
        if word.lower in _POINTING and word.text != "IT":
            if word.lower == "that" and after and (word is not rest[0] or len(rest) > 3):
                return False
            return word.lower != "one" or after is None
        if word.lower not in lexicon.FUNCTION_WORDS | lexicon.PARTICLES | lexicon.ADVERBS:
            return False
    return False


def _is_activity(subject: Words) -> bool:
    return subject[1].lower in lexicon.FUNCTION_WORDS | _VAGUE or len(subject) > 3


def _is_specific(word: Word) -> bool:
    return not word.date and (word.is_name or word.text[0].isdigit())


def _is_empty(word: Word) -> bool:
    return bool(word.date) or word.lower in _VAGUE or word.lower in _PRAISE


def _praises(words: Words) -> bool:
    return any(word.lower in _PRAISE for word in words)


def is_code(words: list[Word], clause: Clause | None) -> bool:
    """Say whether a sentence holds code or markup outside backticks, or is a shell command."""
    for before, word, after in zip(words[:1] + words, words, words[1:] + words[-1:], strict=False):
        call = word.text in "([" and word.attached and after.text != ")"
        flag = _FLAG.match(word.text) and before.lower not in lexicon.FUNCTION_WORDS | _TAKING
        if word.text in "{}<>|\\" or word.text + after.text in ("~~", "&&") or call or flag:
            return True
    # "Secrets fly secrets set KEY" has a subject and a verb, but none of the small words of prose.
    bare = not any(word.is_mark or word.lower in lexicon.FUNCTION_WORDS for word in words)
    if not (bare and clause and clause.verb.form == Form.PLAIN) or clause.verb.verb in _STATIVE:
        return False
    return len(clause.rest) > 1 and clause.rest[0].text.islower() and not clause.rest[0].date
