"""Reads English by rule. The rest of Stash imports from here, and not from the modules below."""

from stash.domain.english.attribution import own_sentences
from stash.domain.english.comparison import names, relate
from stash.domain.english.lexicon import Form, Phrases
from stash.domain.english.reading import (
    STATES,
    read_assertion,
    read_claim,
    read_episode,
    relationship,
)
from stash.domain.english.topics import topics
from stash.domain.english.words import (
    Word,
    content_words,
    denies,
    entity_key,
    is_english,
    is_negated,
    is_question,
    is_tentative,
    sentences,
    signals_change,
    split_words,
    stem,
    terms,
)

__all__ = [
    "STATES",
    "Form",
    "Phrases",
    "Word",
    "content_words",
    "denies",
    "entity_key",
    "is_english",
    "is_negated",
    "is_question",
    "is_tentative",
    "names",
    "own_sentences",
    "read_assertion",
    "read_claim",
    "read_episode",
    "relate",
    "relationship",
    "sentences",
    "signals_change",
    "split_words",
    "stem",
    "terms",
    "topics",
]
