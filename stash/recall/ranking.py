"""Scoring candidates: a weighted sum of signals. `benchmarks.fit` finds the weights."""

from collections.abc import Sequence
from typing import NamedTuple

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
# The days in which `date` falls to 0.37 on either side of a period.
DAYS_BEFORE, DAYS_AFTER = 1.5, 5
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


class Scored(NamedTuple):
    """A record by its best passage, and the facts resting on it that match as well."""

    passage: Candidate
    fact_ids: Sequence[int]
    score: float


class Measured(NamedTuple):
    passages: list[Candidate]
    fact_ids: dict[int, list[int]]
    # Records by signals, in the order of WEIGHTS.
    signals: Floats


def rank(query: Query, candidates: Sequence[Candidate]) -> list[Scored]:
    """Best first, and the newer of equals."""
    if not candidates:
        return []
    measured = measure(query, candidates)
    sums = measured.signals @ np.array(list(WEIGHTS.values()))
    scores = (1 / (1 + np.exp((MIDPOINT - sums) / SPREAD))).round(4).tolist()
    scored = [
        Scored(passage, measured.fact_ids.get(passage.record_id, ()), score)
        for passage, score in zip(measured.passages, scores, strict=True)
    ]
    return sorted(scored, key=lambda s: (-s.score, -s.passage.occurred, -s.passage.record_id))


def in_order(listed: Sequence[Candidate]) -> list[Scored]:
    """The notes of a period all answer a query about it, so they keep their order."""
    return [Scored(each, (), LISTED - LISTED_STEP * place) for place, each in enumerate(listed)]


def measure(query: Query, candidates: Sequence[Candidate]) -> Measured:
    aspects, words, meaning, trust = match(query, candidates)
    only_asks = np.array([c.traits for c in candidates]) & Trait.ONLY_ASKS.value > 0
    conversations, asker = context.conversations(candidates), query.keywords.voice or "user"
    is_own = np.array([c.voice == asker or c.thread not in conversations for c in candidates])
    is_echo = only_asks & is_own & query.keywords.is_question
    credit = np.where(is_echo, ECHO_SHARE, np.where(only_asks, QUESTION_SHARE, 1)).astype("float32")
    # A reply gains from another person's question, but little from the asker's own.
    aspects = aspects * np.where(is_echo, credit, 1)
    words, meaning = words * credit, meaning * credit
    fit = (words + MEANING_SHARE * meaning).tolist()

    best, facts = _best_by_record(candidates, fit)
    own = np.array(list(best.values()))
    passages = [candidates[place] for place in best.values()]
    # A fact may be worded better than its episode, and then speaks for it.
    lifted, fact_ids = own.copy(), {}
    for row, (id_, place) in enumerate(best.items()):
        if places := facts.get(id_):
            lifted[row] = top = max([place, *places], key=fit.__getitem__)
            as_well = (at for at in places if fit[at] >= AS_WELL * fit[top])
            fact_ids[id_] = [candidates[at].record_id for at in as_well]
    openings = {c.record_id: place for place, c in enumerate(candidates) if c.start == 0}
    opening = np.array([openings.get(id_, place) for id_, place in best.items()])

    talk = np.array([p.thread in conversations for p in passages], np.float32)
    traits = np.array([p.traits for p in passages])
    voice = query.keywords.voice
    gains = (
        context.supplied(query.weights, aspects[:, lifted], passages, traits)
        if conversations
        else {}
    )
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
    # Where nothing is a turn of a conversation, `talk` is all zeros, as are the signals left out.
    columns = [signals.get(name, talk) for name in WEIGHTS]
    return Measured(passages, fact_ids, np.array(columns, np.float32).T)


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
    times = np.array([p.occurred for p in passages])
    for start, end in query.keywords.times.periods:
        early, late = (
            (start.timestamp() - times) / DAYS_BEFORE,
            (times - end.timestamp()) / DAYS_AFTER,
        )
        closeness = np.maximum(closeness, np.exp(-np.maximum(early, late).clip(0) / DAY))
    return closeness
