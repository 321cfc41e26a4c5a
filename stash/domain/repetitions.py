"""Finds where a text says again what a forgotten statement said, and not merely its value."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from stash.domain.english import (
    content_words,
    is_negated,
    is_question,
    read_episode,
    relate,
    split_words,
    stem,
    terms,
)
from stash.domain.redaction import THIRD_PERSON, Quoted, Span, Text, whole_words
from stash.domain.roles import is_trusted
from stash.domain.statements import Relation, Statement

_FIRST_PERSON = re.compile(r"\b(?:I|my|me|we|our)\b", re.I)
_SECOND_PERSON = re.compile(r"\b(?:your?|user)\b", re.I)
_FILLERS = frozenset(terms("still again now indeed"))
# A code, a number or an address, which is seldom mentioned by chance.
_DISTINCTIVE = re.compile(r"(?=.*[\d@]).{4,}|[A-Z_-]{6,}")
_MOST_READ = 200


@dataclass(frozen=True)
class Sought:
    """A statement that is being forgotten, as its newest episode has it."""

    record_id: int
    # The record that was forgotten by name, whose restoring brings these words back.
    root: int
    quoted: Quoted
    statement: Statement | None = None
    speaker: str | None = None
    episode_id: int = 0

    @cached_property
    def phrase(self) -> str:
        """What any repetition must hold: the value, if the quote has it word for word."""
        quote, value = self.quoted.quote, self.quoted.value
        return value if whole_words(value).search(quote) else quote.strip().partition("\n")[0]

    @cached_property
    def is_personal(self) -> bool:
        """Whether it is about whoever said it."""
        entity = self.quoted.entity.lower()
        return entity == (self.speaker or "").lower() or bool(re.match(r"(?:user|team)\b", entity))

    @cached_property
    def words(self) -> set[str]:
        said = self.quoted
        return {*terms(f"{said.content} {said.entity} {said.value}"), *_FILLERS}

    @cached_property
    def predicate(self) -> set[str]:
        name = "user" if self.is_personal else self.quoted.entity.partition("'")[0]
        return self.words - _FILLERS - set(terms(f"{name} {self.speaker or ''} {self.phrase}"))


@dataclass(frozen=True)
class Place:
    """An episode to search, and how it stands to those that the statement came from."""

    occurred_at: datetime
    speaker: str | None = None
    role: str | None = None
    # It is one of them, a version of one, or a turn of the same session.
    is_near: bool = True
    is_unread: bool = False
    # If it is an earlier version of one of them, the text of the newest.
    corrected_to: str | None = None


def repetitions(text: Text, place: Place, sought: Sought) -> Iterator[Span]:
    """The places of the value, or of an earlier value that was corrected to it."""
    to_read = _MOST_READ if place.is_unread and is_trusted(place.role) else 0
    for number, span in enumerate(text.find(sought.phrase)):
        if _repeats(text, span, place, sought) or (
            number < to_read and _reads_the_same(text, span, place, sought)
        ):
            yield span
    frame = set(terms(sought.quoted.quote)) - set(terms(sought.phrase))
    if place.corrected_to is not None:
        later = Text(place.corrected_to)
        kept = Counter(later[clause] for clause in later.keys)
        for clause in text.keys:
            said = text[clause]
            # A clause that the newest version has twice may be about someone else.
            is_same = kept[said] == 1 and said.rstrip(".") == sought.quoted.quote.rstrip(".")
            if is_same or (frame and not kept[said] and frame.issubset(terms(said))):
                yield clause


def _repeats(text: Text, span: Span, place: Place, sought: Sought) -> bool:
    quoted = sought.quoted
    clauses = text.stating(Quoted(""), span)
    start, end = clauses[0].start, clauses[-1].end
    clause = text.content[start:end]
    same_voice = is_trusted(place.role) and place.speaker == sought.speaker
    if not place.is_near and (is_question(clause) or (sought.statement and sought.statement.date)):
        return False
    name = whole_words(quoted.entity)
    if whole_words(quoted.quote.rstrip(".!。")).fullmatch(clause.rstrip(".!。")):
        # "She is allergic" repeats itself only after the same name.
        follows_name = name.search(text.sentence_before(start)) and not name.search(clause)
        needs_no_name = sought.is_personal or not (quoted.entity or THIRD_PERSON.search(clause))
        if follows_name or (same_voice and needs_no_name):
            return True
    if is_negated(clause) != is_negated(quoted.quote):
        return False

    subjects = [name]
    if sought.is_personal:
        echoes = place.is_near and not same_voice
        subjects += [_SECOND_PERSON] * echoes
        subjects += [_FIRST_PERSON] * (same_voice or (echoes and not is_trusted(place.role)))
    mentions = [found.start() for subject in subjects for found in subject.finditer(clause)]
    if place.is_near and _DISTINCTIVE.fullmatch(sought.phrase):
        # An acknowledgement, such as "Noted: 4419", adds nothing but a verb.
        words = content_words(split_words(clause))
        if all(w.form or w.lower.endswith("ed") or stem(w.lower) in sought.words for w in words):
            return True
        return bool(mentions and sought.predicate.intersection(terms(clause)))
    if not mentions:
        return False
    before = [at for at in mentions if at < span.start - start]
    first = max(before, default=0)
    # "Mary Ann" is not Ann.
    if first and clause[first].isupper() and re.search(r"\b[A-Z][a-z]+ \Z", clause[:first]):
        return False
    said = set(terms(clause[first : span.end - start if before and place.is_near else None]))
    return said <= sought.words and bool(said & sought.predicate or not sought.predicate)


def _reads_the_same(text: Text, span: Span, place: Place, sought: Sought) -> bool:
    """Whether the worker would take this sentence as more evidence for the statement."""
    sentence = " ".join(text[one] for one in text.sentences_at(span))
    read = read_episode(sentence, place.speaker, place.occurred_at).statements
    known = sought.statement
    return known is not None and any(relate(known, one) is Relation.SAME for one in read)
