"""A statement reduced to what can be compared, whoever worded it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations

from stash.domain.english import lexicon, meanings
from stash.domain.english.lexicon import PARTICLES, PREPOSITIONS, VERB_FORMS, Form
from stash.domain.english.meanings import CONCEPTS, Values, sense, stems
from stash.domain.english.values import Part, read_value
from stash.domain.english.words import content_words, denies, split_words, stem
from stash.domain.statements import Statement

# More of a field than this adds nothing to a comparison but time.
LONGEST_FIELD = 600

_SMALL = PREPOSITIONS - {"like"} | PARTICLES
_HELPERS = lexicon.AUXILIARIES | lexicon.BE | lexicon.NEGATIONS | lexicon.ADVERBS | {"longer"}
_TRUTH = {"true": False, "yes": False, "false": True, "no": True, "none": True}
_USING = meanings.senses("take use")
_PARTING = {"break_up", "split_up", stem("separate")}
_TEAM = sense("team")
OWNERS = frozenset({_TEAM, sense("user")})


@dataclass(frozen=True, slots=True)
class Frame:
    # The owner comes first: "the API's rate limit".
    subject: tuple[str, ...]
    # Empty for "is", and then the subject's last words may name the property.
    verb: str
    # The listed property that the verb or the subject names.
    concept: str
    parts: tuple[Part, ...]
    negated: bool = False
    event: bool = False
    passive: bool = False
    # The verb says only that there is a new value, or that the value has ended.
    changes: bool = False
    ends: bool = False
    former: frozenset[str] = frozenset()
    # Capitalised words as written, since a stem can make two names one.
    names: frozenset[str] = frozenset()
    # Every word of it, and what those imply.
    known: frozenset[str] = frozenset()

    @property
    def open(self) -> bool:
        return not self.verb or self.changes

    @property
    def personal(self) -> bool:
        """The subject is a person, or something else with a bare name."""
        return set(self.subject) <= {*map(sense, self.names), sense("user")}

    @property
    def value(self) -> frozenset[str]:
        return frozenset().union(*(part.words for part in self.parts))

    @property
    def values(self) -> Values | None:
        return meanings.VALUES.get(self.concept)

    def unsaid_by(self, other: "Frame") -> frozenset[str]:
        return self.value.difference(other.value, other.subject, [other.verb])


def frames(statement: Statement) -> tuple[Frame, ...]:
    """The statement as worded, then the other ways to say it."""
    return _frames(
        statement.entity[:LONGEST_FIELD],
        statement.property[:LONGEST_FIELD],
        statement.value[:LONGEST_FIELD],
        (statement.former or "")[:LONGEST_FIELD],
        statement.negated,
        statement.event and not statement.changed,
        statement.changed,
    )


def property_words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split()


def is_noun(words: Sequence[str]) -> bool:
    """Whether a property is named as in "favourite colour", and not as in "lives in"."""
    if not words or words[0] in _HELPERS or words[-1] in _SMALL:
        return False
    form = VERB_FORMS.get(words[0], ("", Form.NONE))[1]
    if len(words) > 1 and sense(words[-1]) in meanings.ATTRIBUTES:
        return Form.THIRD_PERSON not in form
    if not form:
        return (
            not words[0].endswith(("s", "ed"))
            or words[0].endswith(("ss", "us"))
            or sense(words[0]) in meanings.ATTRIBUTES
        )
    return (
        Form.PLAIN in form and Form.PAST not in form and words[0] in lexicon.NOUNLIKE_VERBS
    ) or (Form.PLAIN in form and sense(words[0]) in meanings.ATTRIBUTES)


@lru_cache(maxsize=4096)
def _frames(
    entity: str, name: str, value: str, former: str, negated: bool, event: bool, changed: bool
) -> tuple[Frame, ...]:
    words = property_words(name)
    negated = negated or denies(words)
    if value.lower() in _TRUTH and words != ["is"]:
        negated, value = negated or _TRUTH[value.lower()], ""
    elif value.lower().startswith(("not ", "no ", "never ")):
        negated, value = True, value.partition(" ")[2]
    subject = _subject(entity)
    frame = (
        _copular([*subject, *(w for w in words if w not in PREPOSITIONS)], value, "")
        if is_noun(words)
        else _verbal(subject, words, value, changed)
    )
    old = frozenset().union(*(part.words for part in read_value(former)[:1]))
    names = {word.lower for word in split_words(f"{entity} {value}") if word.text.istitle()}
    opening = entity.split()[:2]
    if len(opening) == 2 and opening[1].islower():
        names.discard(opening[0].lower())  # "Token lifetime" has its capital from the sentence.
    frame = replace(
        frame,
        negated=(negated != frame.negated) or frame.ends,
        event=(event or words[:1] == ["born"]) and frame.concept != "origin",
        former=frozenset() if frame.ends else old - _USING,
        names=frozenset(name for name in names if not _is_common(name)),
    )
    return tuple(map(_completed, [frame, *_paraphrases(frame, entity, words, value)]))


def _subject(entity: str) -> list[str]:
    words = split_words(entity)
    joint = next((at for at, word in enumerate(words) if word.text in ("of", "for", "on", "in")), 0)
    if joint:
        words = [*words[joint + 1 :], *words[:joint]]
    kept = content_words(words) or [word for word in words if not word.is_mark]
    subject = [word.lower for word in kept if word.text != "The"] or [entity.lower()]
    if subject in (["i"], ["me"]):
        return ["user"]
    return ["team"] if subject == ["project"] else subject


def _copular(subject: list[str], value: str, preposition: str) -> Frame:
    """A frame with no verb of its own. "Nadia's home is" says what "Nadia lives in" does."""
    concept = ""
    for length in (2, 1):
        found = CONCEPTS.get(stems(subject[-length:]), "")
        if (
            len(subject) > length
            and found
            and subject[-2] != "package"
            and (meanings.VALUES[found] is not Values.MANY or found == "allergic")
        ):
            concept, subject = found, subject[:-length]
            break
    return Frame(tuple(map(sense, subject)), "", concept, tuple(read_value(value, preposition)))


def _verbal(subject: list[str], words: list[str], value: str, changed: bool) -> Frame:
    helped = not lexicon.BE.isdisjoint(words)
    own = [word for word in words if word not in _HELPERS and word not in lexicon.DETERMINERS]
    if {"has", "have", "had"} & {*words[:1]} and not (own and _is_participle(own[0])):
        own = ["have", *own]
    elif words[-2:] == ["been", "to"]:
        own = ["visit"]
    preposition = own[-1] if own and own[-1] in PREPOSITIONS - {"like"} else ""
    if stems(own[:1]) == "take" and value.startswith("place "):
        return _copular(subject, value.removeprefix("place "), "")
    if own == ["from"]:
        own = ["comes", "from"]
    if own == ["set", "to"] and not changed:
        return _copular(subject, value, "")
    if not own or own[0] in _SMALL:
        return _copular(subject, value, preposition)
    verb, *others = own
    if helped and stem(verb) in meanings.RESULTING and preposition in ("in", "on", "for"):
        return _copular(subject, f"{verb} {preposition} {value}", "")
    value = " ".join([*(word for word in others if word not in _SMALL | {"rid"}), value])
    parts = tuple(read_value(value, preposition))
    passive = (helped and not verb.endswith("ing")) or (_is_participle(verb) and bool(preposition))
    if changed and stem(verb) in meanings.CHANGING and preposition == "to" and _is_past(verb):
        frame = _copular(subject, value, preposition)
        return replace(frame, verb=stem(verb), changes=True)
    frame = Frame(tuple(map(sense, subject)), sense(verb), "", parts, passive=passive)
    if changed and (own == ["used", "to"] or (stem(verb) in meanings.ENDING and _is_past(verb))):
        return replace(frame, ends=True)
    if stem(verb) in meanings.CONTRARIES:
        concept = meanings.CONTRARIES[stem(verb)]
        return replace(frame, verb=sense(concept), concept=concept, negated=True)
    if stem(verb) == "stand" and "can" in words:
        return replace(frame, verb=sense("like"), concept="like")
    concept = CONCEPTS.get(stems(own[:2]), "") if own[1:2] == ["up"] else ""
    concept = concept or concept_of(stem(verb), preposition, passive)
    if concept == "like" and {"better", "best", "more", "most"} & {*value.split()[-1:]}:
        concept = "prefer"
    timed = parts and parts[0].measured and (preposition or "frequency" in parts[0].kinds)
    if sense(verb) in meanings.LIGHT and timed and "#label" not in parts[0].kinds:
        return _copular(subject, value, preposition)
    return replace(frame, concept=concept)


def concept_of(verb: str, preposition: str, passive: bool = False) -> str:
    if concept := CONCEPTS.get(f"{verb}_{preposition}"):
        return concept
    concept = CONCEPTS.get(verb, "")
    if meanings.VALUES.get(concept) is Values.ONE:
        return concept if (passive and preposition != "by") or verb in meanings.ACTIVE else ""
    return "" if preposition == "by" else concept


def _paraphrases(frame: Frame, entity: str, words: list[str], value: str) -> Iterator[Frame]:
    if stems(words) in _PARTING and " and " in entity:
        for one, other in permutations(entity.split(" and ", 1)):
            partner = tuple(read_value(other))
            yield Frame(tuple(map(sense, _subject(one))), "", "", partner, negated=True, ends=True)
    if not frame.parts or frame.event:
        return
    first, *others = frame.parts
    thing = tuple(map(sense, _subject(value)))
    person = tuple(read_value(entity))
    own = [word for word in words if word not in lexicon.BE]
    role = meanings.ROLES.get(stems(own)) or meanings.ROLES.get(stems([*own, *value.split()[:1]]))
    if (
        person
        and (person[0].named or "team" in person[0].kinds)
        and not first.indefinite
        and not first.measured
    ):
        # "Tessaly owns billing" and "Petra is the on-call engineer", from the other side.
        if role:
            thing = tuple(word for word in thing if word != sense("charge"))
            yield replace(frame, subject=thing, verb="", concept=role, parts=person)
        elif words == ["is"] and (value.startswith(("the ", "our ")) or "'s " in value):
            turned = _copular(_subject(value), entity, "")
            yield replace(turned, negated=frame.negated, names=frame.names)
        elif not frame.verb and value.replace("-", " ").startswith(("call", "on call")):
            yield replace(frame, subject=("on-call", sense("engineer")), parts=person)
    if others and frame.verb and not frame.open and OWNERS.issuperset(frame.subject):
        # "We host the docs on Netlify" is about the docs.
        concept = concept_of(frame.verb, others[0].preposition, passive=True)
        if concept and not first.indefinite and others[0].preposition != "for":
            subject = tuple(sorted(first.words, key=lambda word: word == first.head))
            parts = (replace(others[0], confines=False), *others[1:])
            yield replace(frame, subject=subject, concept=concept, parts=parts, passive=True)
    if not frame.verb and not frame.negated and first.words in meanings.DENIALS:
        verb, _, thing_denied = meanings.DENIALS[first.words].partition(" ")
        concept, parts = concept_of(stem(verb), ""), tuple(read_value(thing_denied))
        yield Frame(frame.subject, sense(verb), concept, parts, negated=True)


def _completed(frame: Frame) -> Frame:
    kinds = [kind.lstrip("#") for part in frame.parts for kind in part.kinds]
    implied = {sense(word) for kind in [*kinds, frame.concept] for word in kind.split("_")}
    known = implied.union(frame.subject, frame.value, frame.former, [frame.verb])
    return replace(frame, known=frozenset(known - {""}))


def _is_common(word: str) -> bool:
    listed = word in lexicon.FUNCTION_WORDS or word in VERB_FORMS
    return listed or sense(word) in meanings.ATTRIBUTES | meanings.NEUTRAL


def _is_past(word: str) -> bool:
    form = VERB_FORMS.get(word, ("", Form.NONE))[1]
    return bool(form & (Form.PAST | Form.PARTICIPLE)) or word.endswith("ed")


def _is_participle(word: str) -> bool:
    form = VERB_FORMS.get(word, ("", Form.NONE))[1]
    return Form.PARTICIPLE in form and Form.PLAIN not in form
