"""Turns a clause into an entity, a property and a value."""

from datetime import datetime

from stash.domain.english import lexicon
from stash.domain.english.changes import read_change
from stash.domain.english.clauses import Clause, Words, skip_adverbs
from stash.domain.english.lexicon import BE, GRAMMAR, PARTICLES, PREPOSITIONS, Form, Phrases
from stash.domain.english.periods import absolute_date
from stash.domain.english.phrases import Triple, cut, cut_at_preposition, index_of, with_preposition
from stash.domain.english.words import Word, denies, join_words, lowered
from stash.domain.statements import Statement

_ADDITIONS = Phrases(GRAMMAR["additions"])
_ASIDES = Phrases(GRAMMAR["changes"].replace("as_of", ""), "too as_well again currently recently")
_IN_PLACE_OF = Phrases("instead_of rather_than in_place_of")
_RELATIONS = lexicon.entries(lexicon.MEANINGS["several"]) | lexicon.entries("manager boss partner")


def to_statement(clause: Clause, quote: str, now: datetime) -> Statement:
    """The statement made by a clause that is already in the third person."""
    at = skip_adverbs(clause.rest, 0) if clause.verb.lower in BE else 0
    at += lowered(clause.rest[at : at + 1]) == ["no"]
    negated = denies(lowered([*clause.subject[:1], *clause.helpers, *clause.rest[:at]]))
    rest, former = cut(_without_asides(clause.rest[at:]), _IN_PLACE_OF)
    if not former and (comma := index_of(rest, ",")) and lowered(rest[comma + 1 :][:1]) == ["not"]:
        rest = rest[:comma]
    subject = _without_asides(clause.subject)
    change = None if negated else read_change(clause, subject, rest)
    triple = change or _plain(clause, subject, rest)
    plain = lowered(clause.words)
    changed = triple.changed or lexicon.CHANGES.occur_in(plain)
    content = join_words(clause.words)
    date = next((word.date for word in clause.words if word.date), None)
    if not date and (written := absolute_date(content)):
        date = written.replace(tzinfo=now.tzinfo)
    began = triple.event or changed or "since" in plain
    # A date that does not say when it began is part of the value: "is due tomorrow".
    dates = [word for word in clause.words if word.date and not (began or word in triple.value)]
    return Statement(
        content=capitalised(content) + ("" if content.endswith(('."', '!"', ".”")) else "."),
        entity=entity_name(triple.entity) or entity_name(triple.value) or clause.verb.text,
        property=triple.property,
        value=join_words([*triple.value, *dates, *_setting(clause.fronted)]).strip(" ,"),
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


def _plain(clause: Clause, subject: Words, rest: Words) -> Triple:
    verb = clause.verb
    lasting = clause.progressive or not {"since", "for", "always"}.isdisjoint(lowered(clause.words))
    event = clause.past or (clause.perfect and not lasting and verb.lower != "got")
    if verb.lower in BE:
        return _copula(verb, subject, rest, event)
    if clause.passive and not rest and not event:
        return Triple(subject, "is", [verb])
    name = lexicon.third_person(verb.lower) if Form.PLAIN in verb.form and not event else verb.lower
    if clause.passive or clause.progressive:
        name = ("was_" if event else "is_") + verb.lower
    elif clause.finite.lower in ("can", "must"):
        name = f"{clause.finite.lower}_{verb.lower}"
    elif clause.finite.lower == "did" and verb is not clause.finite:
        name = f"did_{verb.lower}"
    if not subject:
        # "Added retries to the sender" is about the retries, "Decided to wait" about us.
        thing = [word for word in cut_at_preposition(rest)[0] if word.lower not in PARTICLES]
        subject = thing or [Word("we", "we")]
    return with_preposition(Triple(subject, name, rest, event=event))


def _copula(verb: Word, subject: Words, rest: Words, event: bool) -> Triple:
    if lowered(subject) == ["there"] and (place := cut_at_preposition(rest)[1][1:]):
        return Triple(place, "had" if event else "has", cut_at_preposition(rest)[0], event=event)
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
        return Triple(subject, name, rest[2:], event=event)
    owner, attribute = _owner_and_attribute(subject)
    if (
        attribute
        and rest
        and not event
        and (attribute[-1].lower in lexicon.ATTRIBUTES or all(word.is_name for word in rest))
    ):
        name = "_".join(word.lower for word in attribute if word.lower != "new")
        if attribute[-1].text.islower() and not attribute[0].form & ~Form.PLAIN:
            return Triple(owner, name, rest, changed)
    # "The new server is fast" is about another server.
    changed = changed and ("new" not in plain or plain[-1] in lexicon.ATTRIBUTES)
    return with_preposition(Triple(subject, name, rest, changed, event=event))


def _owner_and_attribute(subject: Words) -> tuple[Words, Words]:
    plain = lowered(subject)
    if "'s" in plain:
        at = len(plain) - 1 - plain[::-1].index("'s")
        return subject[:at], subject[at + 1 :]
    if plain[:1] == ["the"] and (of := index_of(subject, "of")):
        return subject[of + 1 :], subject[1:of]
    return subject, ()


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
    if lowered(words[:1]) in ([], ["as"], ["since"], ["from"]) or words[0].lower in lexicon.ADVERBS:
        return ()
    return [words[0].reworded(words[0].lower), *words[1:]]
