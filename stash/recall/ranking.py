"""Scoring candidates: a weighted sum of signals. `benchmarks.fit` finds the weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stash.domain.english.search import Trait
from stash.providers.onnx import Floats
from stash.recall import context
from stash.recall.aspects import Query
from stash.recall.candidates import Candidate
from stash.recall.matching import match

WEIGHTS = {
    "words": 19.6,
    "meaning": 2.2,
    "opening": 6.2,
    "lead_in": 2.2,
    "question": 5.5,
    "nearby": 4.9,
    "conversation": 6.8,
    "speaker": 2.0,
    "date": 5.1,
    "answer_type": 1.5,
    "substance": 0.26,
}
# The sum at which the score is one half, and the rise that takes it from there to 0.73.
MIDPOINT = 13.2
SPREAD = 3.5
# A hit that scores less is rarely about the query at all.
RELEVANT = 0.3

DAY = 86_400
# A passage that only asks a question answers none, so its match counts for this share. It counts
# for less if it may be the asker's own question, captured when they asked before.
QUESTION_SHARE = 0.6
ECHO_SHARE = 0.25
# The score of the first hit in a list of a period's notes, and the fall to each next one.
LISTED, LISTED_STEP = 0.65, 0.001
# What the cosine counts beside the words when a record's best passage is chosen.
MEANING_SHARE = 0.15
# A fact stands for its episode if it matches the query at least this nearly as well.
AS_WELL = 0.92
# What sets a turn that tells something apart from a reply to one.
_TELLING = (Trait.PERSONAL | Trait.NAMES | Trait.RECOUNTS).value


@dataclass(frozen=True, slots=True)
class Scored:
    """A record by its best passage, and the facts resting on it that match as well."""

    passage: Candidate
    fact_ids: list[int]
    score: float


@dataclass(frozen=True, slots=True)
class Measured:
    passages: list[Candidate]
    fact_ids: list[list[int]]
    # Records by signals, in the order of WEIGHTS.
    signals: Floats


def rank(query: Query, candidates: Sequence[Candidate]) -> list[Scored]:
    """Best first, and the newer of equals."""
    if not candidates:
        return []
    measured = measure(query, candidates)
    sums = measured.signals @ np.array(list(WEIGHTS.values()))
    scores = (1 / (1 + np.exp((MIDPOINT - sums) / SPREAD))).round(4).tolist()
    scored = map(Scored, measured.passages, measured.fact_ids, scores)
    return sorted(scored, key=lambda s: (-s.score, -s.passage.occurred, -s.passage.record_id))


def in_order(listed: Sequence[Candidate]) -> list[Scored]:
    """The notes of a period all answer a query about it, so they keep their order."""
    return [Scored(each, [], LISTED - LISTED_STEP * place) for place, each in enumerate(listed)]


def measure(query: Query, candidates: Sequence[Candidate]) -> Measured:
    aspects, words, meaning, trust = match(query, candidates)
    only_asks = np.array([c.traits for c in candidates]) & Trait.ONLY_ASKS.value > 0
    askers = (None, query.keywords.voice or "user") if query.keywords.is_question else ()
    is_echo = only_asks & np.array([c.voice in askers for c in candidates])
    credit = np.select([is_echo, only_asks], [ECHO_SHARE, QUESTION_SHARE], 1).astype(np.float32)
    # A reply gains from another person's question, but little from the asker's own.
    aspects = aspects * np.where(is_echo, credit, 1)
    words, meaning = words * credit, meaning * credit
    fit = (words + MEANING_SHARE * meaning).tolist()

    best, facts = _best_by_record(candidates, fit)
    own = np.array(list(best.values()))
    passages = [candidates[place] for place in best.values()]
    # A fact may be worded better than its episode, and then speaks for it.
    lifted = np.array(
        [max([place, *facts.get(id_, ())], key=fit.__getitem__) for id_, place in best.items()]
    )
    fact_ids = [
        [candidates[at].record_id for at in facts.get(id_, ()) if fit[at] >= AS_WELL * fit[place]]
        for id_, place in zip(best, lifted.tolist(), strict=True)
    ]
    openings = {c.record_id: place for place, c in enumerate(candidates) if c.start == 0}
    opening = np.array([openings.get(id_, place) for id_, place in best.items()])

    talk = context.talk(passages)
    traits = np.array([p.traits for p in passages])
    voice = query.keywords.voice
    gains = context.supplied(query.weights, aspects[:, lifted], passages, traits)
    signals = {
        "words": words[lifted],
        "meaning": meaning[lifted],
        "opening": talk * (words[opening] - words[own]),
        **{name: talk * trust * gain for name, gain in gains.items()},
        "speaker": np.array([voice is not None and p.voice == voice for p in passages]),
        "date": _closeness_in_time(query, passages),
        "answer_type": np.bitwise_count(traits & query.keywords.seeks),
        "substance": talk * (np.bitwise_count(traits & _TELLING) - 1.0),
    }
    return Measured(passages, fact_ids, np.array([signals[name] for name in WEIGHTS], np.float32).T)


def _best_by_record(
    candidates: Sequence[Candidate], fit: list[float]
) -> tuple[dict[int, int], dict[int, list[int]]]:
    """For each record, the place of its best passage, and of the facts that rest on it.

    A fact whose episode is here is ranked through that episode, so the two take one place.
    """
    present = {c.record_id for c in candidates}
    best: dict[int, int] = {}
    facts: dict[int, list[int]] = {}
    for place in sorted(range(len(fit)), key=fit.__getitem__, reverse=True):
        candidate = candidates[place]
        sources = present.intersection(candidate.sources) if candidate.sources else ()
        for source in sources:
            facts.setdefault(source, []).append(place)
        if not sources:
            best.setdefault(candidate.record_id, place)
    return best, facts


def _closeness_in_time(query: Query, passages: Sequence[Candidate]) -> Floats:
    """1 in a named period, or if it tells of one. It fades slowly after and quickly before."""
    closeness = np.array([p.tells_of_period for p in passages], np.float32)
    for start, end in query.keywords.times.periods:
        times = np.array([p.occurred for p in passages])
        early, late = (start.timestamp() - times) / 1.5, (times - end.timestamp()) / 5
        closeness = np.maximum(closeness, np.exp(-np.maximum(early, late).clip(0) / DAY))
    return closeness
