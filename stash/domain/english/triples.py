"""A clause as an entity, a property and a value."""

from dataclasses import dataclass, replace
from datetime import datetime

from stash.domain.english import lexicon
from stash.domain.english.clauses import Clause, Words, skip_adverbs
from stash.domain.english.dates import absolute_date
from stash.domain.english.lexicon import BE, GRAMMAR, PARTICLES, PREPOSITIONS, VERBS, Form, Phrases
from stash.domain.english.words import Word, denies, join_words, lowered
from stash.domain.statements import Statement

_CHANGES = Phrases(GRAMMAR["changes"])
_ADDITIONS = Phrases(GRAMMAR["additions"])
_ASIDES = Phrases(GRAMMAR["changes"].replace("as_of", ""), "too as_well again currently recently")
_IN_PLACE_OF = Phrases("instead_of rather_than in_place_of")
_IN_FAVOUR_OF = Phrases("in_favour_of in_favor_of for")
_CHANGING, _ENDING, _STARTING, _RESULTING = (
    Phrases(VERBS[name]) for name in ("changing", "ending", "starting", "resulting")
)
_NAMING = Phrases(", called named")
_JOB = Phrases("job role position")
_ATTRIBUTES = lexicon.entries(lexicon.MEANINGS["attributes"])
_RELATIONS = lexicon.entries(lexicon.MEANINGS["several"]) | lexicon.entries("manager boss partner")


@dataclass(frozen=True, slots=True)
class _Triple:
    entity: Words
    property: str
    value: Words
    changed: bool = False
    former: Words = ()
    event: bool = False


def to_statement(clause: Clause, quote: str, now: datetime) -> Statement:
    """The statement made by a clause that is already in the third person."""
    at = skip_adverbs(clause.rest, 0) if clause.verb.lower in BE else 0
    at += lowered(clause.rest[at : at + 1]) == ["no"]
    negated = denies(lowered([*clause.subject[:1], *clause.helpers, *clause.rest[:at]]))
    rest, former = _cut(_without_asides(clause.rest[at:]), _IN_PLACE_OF)
    if not former and (comma := _index(rest, ",")) and lowered(rest[comma + 1 :][:1]) == ["not"]:
        rest = rest[:comma]
    subject = _without_asides(clause.subject)
    change = None if negated else _change(clause, subject, rest)
    triple = change or _plain(clause, subject, rest)
    plain = lowered(clause.words)
    changed = triple.changed or _CHANGES.occur_in(plain)
    content = join_words(clause.words)
    date = next((word.date for word in clause.words if word.date), None)
    if not date and (written := absolute_date(content)):
        date = written.replace(tzinfo=now.tzinfo)
    began = triple.event or changed or "since" in plain
    return Statement(
        content=capitalised(content) + ".",
        entity=entity_name(triple.entity) or entity_name(triple.value) or clause.verb.text,
        property=triple.property,
        value=join_words([*triple.value, *_setting(clause.fronted)]).strip(" ,"),
        quote=quote,
        negated=negated,
        changed=changed,
        former=join_words(triple.former or former) or None,
        exclusive=False if _ADDITIONS.occur_in(plain) and "too" not in plain[:-1] else None,
        event=triple.event,
        date=date if date and began and date <= now else None,
    )


def capitalised(text: str) -> str:
    """Only a small word is capitalised, as any other might be an identifier."""
    first = text.partition(" ")[0]
    known = first in lexicon.FUNCTION_WORDS or first in lexicon.ADVERBS
    return text[0].upper() + text[1:] if known else text


def entity_name(words: Words) -> str:
    plain = lowered(words)
    if "," in plain:
        before, after = words[: plain.index(",")], words[plain.index(",") + 1 :]
        after = [word for word in after if word.text != ","]
        words = after if after and all(word.is_name for word in after) else before
    # "The user's teammate Brannoch" is Brannoch.
    for at in range(1, len(words) - 1):
        known_as = words[at].lower in _RELATIONS and "'s" in plain[:at]
        if known_as and all(word.text.istitle() for word in words[at + 1 :]):
            return join_words(words[at + 1 :])
    while len(words) > 1 and words[0].lower in ("the", "a", "an", "our", "all"):
        words = words[1:]
    return join_words(words).removesuffix(" and others")


def _plain(clause: Clause, subject: Words, rest: Words) -> _Triple:
    verb = clause.verb
    lasting = clause.progressive or not {"since", "for", "always"}.isdisjoint(lowered(clause.words))
    event = clause.past or (clause.perfect and not lasting and verb.lower != "got")
    if verb.lower in BE:
        return _copula(verb, subject, rest, event)
    if clause.passive and not rest and not event:
        return _Triple(subject, "is", [verb])
    name = lexicon.third_person(verb.lower) if verb.form == Form.PLAIN else verb.lower
    if clause.passive or clause.progressive:
        name = ("was_" if event else "is_") + verb.lower
    elif clause.finite.lower in ("can", "must"):
        name = f"{clause.finite.lower}_{verb.lower}"
    elif clause.finite.lower == "did" and verb is not clause.finite:
        name = f"did_{verb.lower}"
    if not subject:
        subject = _cut_at_preposition(rest)[0]
    return _with_preposition(_Triple(subject, name, rest, event=event))


def _copula(verb: Word, subject: Words, rest: Words, event: bool) -> _Triple:
    if lowered(subject) == ["there"] and (place := _cut_at_preposition(rest)[1][1:]):
        return _Triple(place, "had" if event else "has", _cut_at_preposition(rest)[0], event=event)
    name = "been" if verb.lower == "been" and event else "was" if event else "is"
    plain = lowered(subject)
    changed = "new" in plain or lowered(rest[:3])[-2:] == ["'s", "new"]
    changed = changed or lowered(rest[:2]) in (["the", "new"], ["our", "new"])
    if (
        len(rest) > 2
        and rest[1].lower in PREPOSITIONS
        and rest[0].text.islower()
        and rest[0].text.isalpha()
        and rest[0].lower not in lexicon.FUNCTION_WORDS
    ):
        name = f"{name}_{rest[0].lower}_{rest[1].lower}"
        return _Triple(subject, name, rest[2:], event=event)
    owner, attribute = _owner_and_attribute(subject)
    if (
        attribute
        and rest
        and not event
        and (attribute[-1].lower in _ATTRIBUTES or all(word.is_name for word in rest))
    ):
        name = "_".join(word.lower for word in attribute if word.lower != "new")
        if attribute[-1].text.islower() and not attribute[0].form & ~Form.PLAIN:
            return _Triple(owner, name, rest, changed)
    # "The new server is fast" is about another server.
    changed = changed and ("new" not in plain or plain[-1] in _ATTRIBUTES or rest[-1:] != [])
    return _with_preposition(_Triple(subject, name, rest, changed, event=event))


def _owner_and_attribute(subject: Words) -> tuple[Words, Words]:
    plain = lowered(subject)
    if "'s" in plain:
        at = len(plain) - 1 - plain[::-1].index("'s")
        return subject[:at], subject[at + 1 :]
    if plain[:1] == ["the"] and (of := _index(subject, "of")):
        return subject[of + 1 :], subject[1:of]
    return subject, ()


def _with_preposition(triple: _Triple) -> _Triple:
    name, value = triple.property, triple.value
    while len(value) > 1 and (value[0].text in PREPOSITIONS or value[0].text in PARTICLES):
        if value[0].text in ("about", "around", "over", "under") and value[1].text[0].isdigit():
            break
        name, value = f"{name}_{value[0].lower}", value[1:]
    return replace(triple, property=name, value=value)


def _change(clause: Clause, subject: Words, rest: Words) -> _Triple | None:
    """The triple of a clause that says that something began, ended or was replaced."""
    verb = clause.verb
    if verb.lower in ("is", "are") and lowered(rest[:2]) in (["down", "to"], ["back", "to"]):
        return _Triple(subject, "changed_to", rest[2:], True)
    if verb.verb in ("have", "get") and lowered(rest[:2]) == ["a", "new"]:
        attribute, value = _cut(rest[2:], _NAMING)
        if attribute and value and attribute[-1].lower in _ATTRIBUTES:
            return _Triple(subject, "_".join(lowered(attribute)), value, True)
    if verb.lower in ("is", "are") and lowered(rest[:2]) == ["out", "of"]:
        return _Triple(subject, "left", rest[2:], True, rest[2:])
    if (not (clause.past or clause.perfect) or clause.progressive) and not (
        clause.passive and verb.verb == "replace"
    ):
        return None
    if verb.verb in ("turn", "switch") and len(rest) > 1 and rest[-1].lower in ("on", "off"):
        rest = [rest[-1], *rest[:-1]]
    plain = [verb.verb, *lowered(rest)]
    subject = subject or [Word("we", "we")]
    if plain[:2] == ["use", "to"] and not clause.passive:
        return _Triple(subject, "used_to", rest[1:], True, rest[1:])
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
    if length := _RESULTING.length_at(plain):
        state, target = [verb.reworded(verb.lower), *rest[: length - 1]][-1:], rest[length - 1 :]
        thing, setting = _cut_at_preposition(target)
        if clause.passive or not thing:
            return _Triple(subject, "is", [*state, *target], True)
        if verb.verb not in ("marry", "divorce", "finish", "complete", "cancel"):
            return _Triple(thing, "is", [*state, *setting], True)
    if (length := _ENDING.length_at(plain)) and not clause.passive and rest[length - 1 :]:
        return _ending(verb, subject, rest, length)
    if _STARTING.length_at(plain) and rest and Form.GERUND in rest[0].form:
        return _with_preposition(_Triple(subject, f"is_{rest[0].lower}", rest[1:], True))
    if verb.verb == "become" and rest:
        return _Triple(subject, "is", rest, True)
    if verb.verb in ("join", "hire") or plain[:2] == ["start", "at"]:
        triple = _with_preposition(_Triple(subject, verb.lower, rest, True))
        return triple if triple.value and triple.value[0].is_name else None
    return None


def _life_event(verb: Word, subject: Words, rest: Words) -> _Triple | None:
    """A parting, a birthday, a milestone or a new job."""
    plain = [verb.verb, *lowered(rest)]
    if plain in (["break", "up"], ["split", "up"], ["separate"]):
        return _Triple(subject, "_".join([verb.lower, *plain[1:]]), (), True)
    if verb.verb == "turn" and rest and rest[0].text.isdigit():
        return _Triple(subject, "age", rest[:1], True)
    if verb.verb in ("reach", "hit") and rest and rest[0].text[0].isdigit():
        return _Triple(subject, "changed_to", rest, True)
    if verb.verb in ("hire", "appoint", "employ") and plain[1:2] == ["as"]:
        return _Triple(subject, "works_as", rest[1:], True)
    if plain[:4] == ["get", "a", "raise", "to"]:
        return _Triple(subject, "earns", rest[3:], True)
    _, post = _cut(rest, _JOB)
    hired = verb.verb in ("start", "get", "take", "land", "accept", "begin")
    if hired and len(rest) - len(post) <= 4 and lowered(post[:1]) in (["at"], ["as"], ["with"]):
        return _Triple(subject, "works_as" if post[0].lower == "as" else "works_at", post[1:], True)
    return None


def _new_value(clause: Clause, subject: Words, rest: Words, length: int) -> _Triple | None:
    verb = clause.verb
    marks = ["to", "into"]
    if verb.verb in ("rewrite", "rebuild", "reschedule", "postpone", "delay", "rename", "rebrand"):
        marks += ["in", "for", "until", "as"]
    at = next((at for mark in marks if (at := _index(rest, mark)) is not None), None)
    if at is None:
        named = verb.verb in ("rename", "repaint") and clause.passive and rest
        return _Triple(subject, f"{verb.lower}_to", rest, True) if named else None
    value, old = _cut(rest[at + 1 :], Phrases("from"))
    thing, former = _cut(rest[length - 1 : at], Phrases("from"))
    if (not value or (value[0].form == Form.PLAIN and value[0].text.islower() and value[1:2])) and (
        not value or value[1].lower in lexicon.DETERMINERS
    ):
        return None  # A purpose: "moved the file to fix the build".
    thing, setting = _cut_at_preposition(thing, keep=("of", "for"))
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
    return _Triple(thing or subject, name, value, True, former or old)


def _replacement(clause: Clause, subject: Words, rest: Words) -> _Triple | None:
    if clause.verb.verb == "take":
        role, former = _cut(rest[1:], Phrases("from"))
        former, late_role = _cut(former, Phrases("as"))
        role = late_role or [word for word in role if word.lower != "as"]
        return _Triple(role, "changed_to", subject, True, former) if role else None
    former, new = _cut(
        rest, Phrases("with by for" if clause.verb.verb in ("swap", "trade") else "with by")
    )
    if clause.passive:
        former = subject
    elif not new and clause.verb.verb in ("replace", "succeed"):
        new, subject = subject, [Word("we", "we")]
    former, role = _cut(former, Phrases("as in for on"))
    new, late_role = _cut(new, Phrases("as in for on"))
    if not former or not new or (clause.verb.verb == "succeed" and not former[0].is_name):
        return None
    if clause.passive and former[0].lower == "the" and not any(word.is_name for word in former):
        return _Triple(former, "changed_to", new, True)
    owner = role or late_role or ([Word("we", "we")] if clause.passive else subject)
    return _Triple(owner, "changed_to", new, True, former)


def _ending(verb: Word, subject: Words, rest: Words, length: int) -> _Triple:
    name = "_".join([verb.lower, *lowered(rest[: length - 1])])
    ended = rest[length - 1 :]
    if len(ended) > 1 and ended[0].lower in PREPOSITIONS:
        name, ended = f"{name}_{ended[0].lower}", ended[1:]
    old, new = _cut(ended, _IN_FAVOUR_OF)
    if (
        new
        and old
        and ((new[0].is_name and old[-1].is_name) or "in" in lowered(ended)[len(old) :][:1])
    ):
        return _Triple(subject, "switched_to", new, True, old)
    old, source = _cut(ended, Phrases("from"))
    if source and old and verb.verb in ("remove", "drop", "uninstall"):
        subject, ended = source, old
    return _Triple(subject, name, ended, True, ended)


def _without_asides(words: Words) -> Words:
    """Without "now", "any more" and "yesterday", which the statement's other fields carry."""
    plain = lowered(words)
    asides = {
        at
        for span in _ASIDES.spans(plain)
        if not _IN_PLACE_OF.length_at(plain, span.start)
        for at in span
    }
    kept = [word for at, word in enumerate(words) if at not in asides]
    undated = [w for w in kept if not (w.date and w.lower.partition(" ")[0] in PREPOSITIONS)]
    return undated if undated or len(kept) != 1 else kept


def _setting(fronted: Words) -> Words:
    """What limits the clause from the front, as in "On Fridays, ..."."""
    words = [word for word in _without_asides(fronted) if word.text != "," and not word.date]
    return words if words and words[0].lower in ("in", "on", "for", "at", "during", "when") else ()


def _index(words: Words, word: str) -> int | None:
    return next((at for at, found in enumerate(words) if found.lower == word), None)


def _cut(words: Words, marks: Phrases) -> tuple[Words, Words]:
    """The words before and after the first of the marks."""
    span = next(marks.spans(lowered(words)), None)
    return (words[: span.start], words[span.stop :]) if span else (words, ())


def _cut_at_preposition(words: Words, keep: tuple[str, ...] = ("of",)) -> tuple[Words, Words]:
    stops = (PREPOSITIONS | lexicon.SUBORDINATORS | {",", "("}).difference(keep)
    at = next((at for at, word in enumerate(words) if word.lower in stops), len(words))
    return words[:at], words[at:]
