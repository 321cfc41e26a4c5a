"""Statements from an episode, from an assertion and from a caller's claim."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from heapq import nlargest
from itertools import chain, islice

from stash.domain.english import chatter, lexicon
from stash.domain.english.connectives import split_parts
from stash.domain.english.frames import frames, is_noun, property_words
from stash.domain.english.reader import LONGEST_SENTENCE, Reader
from stash.domain.english.triples import entity_name
from stash.domain.english.words import (
    content_words,
    denies,
    in_english,
    is_question,
    is_tentative,
    sentences,
    split_words,
    terms,
)
from stash.domain.episodes import Claim
from stash.domain.statements import Reading, Statement

# A long document is for recall; it must not flood the facts.
MOST_STATEMENTS = 200
MOST_SENTENCES = 2000
LIKELY_QUOTES = 30
# The property of an assertion that the rules cannot take apart.
STATES = "states"


def read_episode(text: str, speaker: str | None, occurred_at: datetime) -> Reading:
    """What the text says is so. Plans, questions and chatter give nothing."""
    reader = Reader(speaker, occurred_at, chatter.is_conversation(text))
    for sentence in islice(sentences(text), MOST_SENTENCES):
        if len(reader.statements) >= MOST_STATEMENTS:
            break
        reader.read(sentence)
    return Reading(list(reader.statements.values()), reader.causes)


def read_assertion(text: str, occurred_at: datetime, speaker: str | None = None) -> Statement:
    """One statement for a text that somebody vouches for, in any language."""
    read = read_episode(text, speaker, occurred_at).statements
    if len(read) == 1:
        return replace(read[0], content=text, quote=text)
    opening = " ".join(text[:LONGEST_SENTENCE].split())
    entity = read[0].entity if read else " ".join(opening.split()[:3])
    return Statement(text, entity, STATES, opening, text, exclusive=False)


def read_claim(claim: Claim, text: str, speaker: str | None, occurred_at: datetime) -> Statement:
    """A claim in words, with what the episode's best-fitting sentence says about it."""
    quote, value = _best_quote(claim, text), set(terms(claim.value))
    words = property_words(claim.property)
    wording = " ".join(words)
    content = f"{claim.entity} {wording} {claim.value}."
    if is_noun(words):
        content = f"{claim.entity}'s {wording} is {claim.value}."
    statement = Statement(
        content,
        claim.entity,
        claim.property,
        claim.value,
        quote,
        negated=denies(words),
        exclusive=claim.exclusive,
        tentative=is_tentative(quote),
    )
    if claim.confidence is not None:
        statement = replace(statement, confidence=claim.confidence)
    for read in read_episode(statement.quote, speaker, occurred_at).statements:
        if value and value <= set(terms(read.value)) and not value <= set(terms(read.former or "")):
            return replace(
                statement, tentative=False, changed=read.changed, former=read.former, date=read.date
            )
    return statement


def _best_quote(claim: Claim, text: str) -> str:
    """The sentence that holds most of the claim's value, then most of the rest of it."""
    value = set(terms(claim.value))
    subject = set(terms(" ".join([claim.entity, *property_words(claim.property)])))

    def fit(passage: str) -> tuple[int, int]:
        found = set(terms(passage))
        return len(value & found), len(subject & found)

    def rough_fit(passage: str) -> tuple[int, int]:
        plain = passage.lower()
        return sum(term[:4] in plain for term in value), sum(term[:4] in plain for term in subject)

    def best(passages: Iterable[str]) -> str:
        # Only a few are split into words, so that a long episode costs little for each claim.
        likely = nlargest(LIKELY_QUOTES, chain.from_iterable(map(_windows, passages)), rough_fit)
        return max(likely, key=fit, default="")

    quote = best(sentences(text))
    if not fit(quote)[0]:
        # A table, a heading or a block of code can support a claim too.
        line = best(text.splitlines()).strip()
        quote = line if fit(line)[0] or not any(fit(quote)) else quote
    return quote if any(fit(quote)) else ""


def _windows(passage: str) -> Iterator[str]:
    """The passage or, if it is very long, overlapping pieces of it."""
    step = 2 * LONGEST_SENTENCE
    for start in range(0, max(len(passage) - step, 1), step):
        yield passage[start : start + 2 * step]


def relationship(statement: Statement) -> tuple[str, str, str] | None:
    """The statement as a link between two entities, if its value is one."""
    frame = frames(statement)[0]
    if frame.negated or statement.tentative or statement.property in ("is", "was", STATES):
        return None
    words = split_words(statement.value)
    stops = (
        lexicon.PREPOSITIONS | lexicon.FUNCTION_WORDS - lexicon.DETERMINERS - {"'s"} | {",", "("}
    )
    end = next((at for at, word in enumerate(words) if word.text in stops), len(words))
    named = content_words(words[:end])
    if words and words[0].lower in lexicon.PARTICLES | {"for"}:
        return None
    if not frame.parts or frame.parts[0].measured or not 0 < len(named) <= 4:
        return None
    definite = words[0].lower == "the" or len(words) == 1
    if not (named[-1].is_name or named[0].is_name or (frame.concept and definite)):
        return None
    target = entity_name(words[:end])
    relation = "_".join(property_words(statement.property))
    return None if target == statement.entity else (statement.entity, relation, target)


def is_chatter(text: str) -> bool:
    """Whether English text is only greetings, small talk or a report of routine progress."""
    for sentence in islice(sentences(text), MOST_STATEMENTS):
        words = split_words(sentence[:LONGEST_SENTENCE])
        if not in_english(words):
            return False
        if not is_question(sentence) and not all(
            chatter.is_small_talk(part.words) for part in split_parts(words)
        ):
            return False
    return True
