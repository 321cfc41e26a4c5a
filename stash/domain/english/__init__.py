"""Reads English by rule. The rest of Stash imports from here, and not from the modules below."""

from stash.domain.english.attribution import own_sentences
from stash.domain.english.comparison import names, relate
from stash.domain.english.lexicon import Form, Phrases
from stash.domain.english.objections import objection
from stash.domain.english.periods import MONTHS, WEEKDAYS, absolute_date, relative_dates
from stash.domain.english.reading import (
    STATES,
    read_assertion,
    read_claim,
    read_episode,
)
from stash.domain.english.relationships import relationship
from stash.domain.english.topics import topics
from stash.domain.english.words import (
    Word,
    content_words,
    denies,
    is_english,
    is_negated,
    is_question,
    is_tentative,
    sentences,
    split_words,
    stem,
    terms,
)
from stash.domain.statements import entity_key

__all__ = [
    "MONTHS",
    "STATES",
    "WEEKDAYS",
    "Form",
    "Phrases",
    "Word",
    "absolute_date",
    "content_words",
    "denies",
    "entity_key",
    "is_english",
    "is_negated",
    "is_question",
    "is_tentative",
    "names",
    "objection",
    "own_sentences",
    "read_assertion",
    "read_claim",
    "read_episode",
    "relate",
    "relationship",
    "relative_dates",
    "sentences",
    "split_words",
    "stem",
    "terms",
    "topics",
]
