"""Clauses that say that something began, ended or was replaced."""

from dataclasses import replace

from stash.domain.english import lexicon
from stash.domain.english.clauses import Clause, Words
from stash.domain.english.lexicon import PARTICLES, PREPOSITIONS, VERBS, Form, Phrases
from stash.domain.english.phrases import Triple, cut, cut_at_preposition, index_of, with_preposition
from stash.domain.english.words import Word, lowered

_IN_FAVOUR_OF = Phrases("in_favour_of in_favor_of for")
_CHANGING, _ENDING, _STARTING, _RESULTING = (
    Phrases(VERBS[name]) for name in ("changing", "ending", "starting", "resulting")
)
_NAMING = Phrases(", called named")
_IN_A_ROLE = Phrases("as in for on")
_JOB = Phrases("job role position")


def read_change(clause: Clause, subject: Words, rest: Words) -> Triple | None:
    """The triple of a clause that says that something began, ended or was replaced."""
    verb = clause.verb
    if (
        verb.lower in ("is", "are")
        and lowered(rest[:2]) in (["down", "to"], ["back", "to"])
        and any(word.text[0].isdigit() or word.lower in lexicon.NUMBERS for word in rest[2:4])
    ):
        return Triple(subject, "changed_to", rest[2:], True)
    if verb.verb in ("have", "get") and lowered(rest[:2]) == ["a", "new"]:
        attribute, value = cut(rest[2:], _NAMING)
        if attribute and value and attribute[-1].lower in lexicon.ATTRIBUTES:
            return Triple(subject, "_".join(lowered(attribute)), value, True)
    if verb.lower in ("is", "are") and lowered(rest[:2]) in (["out", "of"], ["back", "from"]):
        return Triple(subject, "left", rest[2:], True, rest[2:])
    if (not (clause.past or clause.perfect) or clause.progressive) and not (
        clause.passive and verb.verb == "replace"
    ):
        return None
    if verb.verb in ("turn", "switch") and len(rest) > 1 and rest[-1].lower in ("on", "off"):
        rest = [rest[-1], *rest[:-1]]
    plain = [verb.verb, *lowered(rest)]
    subject = subject or [Word("we", "we")]
    if plain[:2] == ["use", "to"] and not clause.passive:
        return Triple(subject, "used_to", rest[1:], True, rest[1:])
    if triple := _life_event(verb, subject, rest):
        return triple
    if (verb.verb in ("replace", "succeed", "swap", "trade") or plain[:2] == ["take", "over"]) and (
        triple := _replacement(clause, subject, rest)
    ):
        return triple
    if (length := _CHANGING.length_at(plain)) and (
        triple := _new_value(clause, subject, rest, length)
    ):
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
    made = verb.verb in ("make", "appoint", "elect") and clause.passive
    if rest and (verb.verb == "become" or (made and rest[0].lower in ("a", "an", "the"))):
        return Triple(subject, "is", rest, True)
    if verb.verb in ("join", "hire") or plain[:2] == ["start", "at"]:
        triple = with_preposition(Triple(subject, verb.lower, rest, True))
        triple = replace(triple, property="joined") if verb.verb == "start" else triple
        return triple if triple.value and triple.value[0].is_name else None
    return None


def _life_event(verb: Word, subject: Words, rest: Words) -> Triple | None:
    """A parting, a birthday, a milestone or a new job."""
    plain = [verb.verb, *lowered(rest)]
    if plain in (["break", "up"], ["split", "up"], ["separate"]):
        return Triple(subject, "_".join([verb.lower, *plain[1:]]), (), True)
    if verb.verb == "turn" and rest and rest[0].text.isdigit():
        return Triple(subject, "age", rest[:1], True)
    if verb.verb in ("reach", "hit") and rest and rest[0].text[0].isdigit():
        return Triple(subject, "changed_to", rest, True)
    if verb.verb in ("hire", "appoint", "employ") and plain[1:2] == ["as"]:
        return Triple(subject, "works_as", rest[1:], True)
    if plain[:4] == ["get", "a", "raise", "to"]:
        return Triple(subject, "earns", rest[3:], True)
    _, post = cut(rest, _JOB)
    hired = verb.verb in ("start", "get", "take", "land", "accept", "begin")
    if hired and len(rest) - len(post) <= 4 and lowered(post[:1]) in (["at"], ["as"], ["with"]):
        return Triple(subject, "works_as" if post[0].lower == "as" else "works_at", post[1:], True)
    return None


def _new_value(clause: Clause, subject: Words, rest: Words, length: int) -> Triple | None:
    verb = clause.verb
    marks = ["to", "into"]
    if verb.verb in (
        "rewrite",
        "reimplement",
        "rebuild",
        "reschedule",
        "postpone",
        "delay",
        "rename",
        "rebrand",
    ):
        marks += ["in", "with", "for", "until", "as"]
    at = next((at for mark in marks if (at := index_of(rest, mark)) is not None), None)
    if at is None:
        named = verb.verb in ("rename", "repaint") and clause.passive and rest
        return Triple(subject, f"{verb.lower}_to", rest, True) if named else None
    value, old = cut(rest[at + 1 :], Phrases("from"))
    thing, former = cut(rest[length - 1 : at], Phrases("from off off_of"))
    if (not value or (value[0].form == Form.PLAIN and value[0].text.islower() and value[1:2])) and (
        not value or value[1].lower in lexicon.DETERMINERS
    ):
        return None  # A purpose: "moved the file to fix the build".
    thing, setting = cut_at_preposition(thing, keep=("of", "for"))
    thing = [word for word in thing if word.lower not in PARTICLES and word.lower != "forward"]
    if thing and thing[0].lower in ("his", "her", "their", "its"):
        thing = [*subject, Word("'s", "'s", attached=True), *thing[1:]]
    elif (
        thing
        and len(thing) == 1
        and thing[0].lower.endswith("s")
        and thing[0].text.islower()
        and verb.verb in ("switch", "change")
        and lowered(subject) != ["we"]
    ):
        thing = [*subject, Word("'s", "'s", attached=True), *thing]  # "changed jobs"
    if setting and setting[0].lower not in ("by", "over"):
        value = [*value, *setting]
    name = "_".join([verb.lower, *lowered(rest[: length - 1]), "to"])
    return Triple(thing or subject, name, value, True, former or old)


def _replacement(clause: Clause, subject: Words, rest: Words) -> Triple | None:
    if clause.verb.verb == "take":
        role, former = cut(rest[1:], Phrases("from"))
        former, late_role = cut(former, Phrases("as for"))
        role = late_role or [word for word in role if word.lower != "as"]
        if not (role or former):
            return None
        return Triple(role or [Word("we", "we")], "changed_to", subject, True, former)
    former, new = cut(
        rest, Phrases("with by for" if clause.verb.verb in ("swap", "trade") else "with by")
    )
    if clause.passive:
        former = subject
    elif not new and clause.verb.verb in ("replace", "succeed"):
        new, subject = subject, [Word("we", "we")]
    former, role = cut([word for word in former if word.lower not in PARTICLES], _IN_A_ROLE)
    new, late_role = cut(new, _IN_A_ROLE)
    if not former or not new or (clause.verb.verb == "succeed" and not former[0].is_name):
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
    if (
        new
        and old
        and (
            all(any(word.is_name for word in side) for side in (old, new))
            or "in" in lowered(ended)[len(old) :][:1]
        )
    ):
        return Triple(subject, "switched_to", new, True, old)
    old, source = cut(ended, Phrases("from"))
    if source and old and verb.verb in ("remove", "drop", "uninstall"):
        subject, ended = source, old
    return Triple(subject, name, ended, True, ended)
