"""Scoring candidates: a weighted sum of signals. `benchmarks.fit` finds the weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stash.providers.local_embedder import DIMENSIONS
from stash.providers.onnx import Floats
from stash.recall.candidates import Candidate
from stash.recall.passages import PASSAGE_BYTES, Trait
from stash.recall.query import Query

WEIGHTS = {
    "words": 20.1,
    "meaning": 2.1,
    "opening": 6.6,
    "lead_in": 2.7,
    "question": 4.6,
    "nearby": 5.3,
    "sitting": 7.0,
    "speaker": 2.0,
    "date": 5.2,
    "answer_type": 1.6,
    "personal": 0.4,
    "length": 0.2,
    "passages": -0.2,
}
# The sum at which the score is one half, and the rise that takes it from there to 0.73.
MIDPOINT = 13.5
SPREAD = 3.5
# A hit that scores less is rarely about the query at all.
RELEVANT = 0.3

# A synonym is nearly as good as the word itself, so likeness is bent upwards by this much.
BEND = 0.6
# The turns on each side that count as nearby.
NEARBY = 4
# One voice alone is likelier a list of unrelated notes than a train of thought.
MONOLOGUE = 0.25
DAY = 86_400
# Turns of a thread are one sitting until a pause of this many seconds.
PAUSE = 6 * 3600
TYPICAL_LENGTH = 120
# A fact stands for its episode if it matches the query at least this nearly as well.
AS_WELL = 0.92

Places = NDArray[np.intp]

# Signs keep 0.8 of a unit vector's length, so this brings their products back to cosines.
_SIGN_SCALE = 1 / (0.8 * DIMENSIONS**0.5)


@dataclass(frozen=True, slots=True)
class Scored:
    """A record by its best passage, and the fact resting on it that says the same, if any."""

    passage: Candidate
    fact_id: int | None
    score: float


@dataclass(frozen=True, slots=True)
class Measured:
    passages: list[Candidate]
    fact_ids: list[int | None]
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


def measure(query: Query, candidates: Sequence[Candidate]) -> Measured:
    aspects = _aspects(query, candidates)
    local = query.weights @ aspects
    words, trust = _with_remote(query, candidates, local)
    meaning = np.array([c.cosine for c in candidates], np.float32)
    meaning = np.where(np.isnan(meaning), local, meaning * (1 - query.foreign**2))
    fit = (words + 0.15 * meaning).tolist()

    best, facts = _best_by_record(candidates, fit)
    own = np.array(list(best.values()))
    passages = [candidates[place] for place in best.values()]
    # A fact may be worded better than its episode, and then speaks for it.
    lifted = np.array(
        [max(place, facts.get(id_, place), key=fit.__getitem__) for id_, place in best.items()]
    )
    fact_ids = [
        candidates[facts[id_]].record_id
        if id_ in facts and fit[facts[id_]] >= AS_WELL * fit[place]
        else None
        for id_, place in best.items()
    ]
    openings = {c.record_id: place for place, c in enumerate(candidates) if c.start == 0}
    opening = np.array([openings.get(id_, place) for id_, place in best.items()])

    talk = _talk(passages)
    traits = np.array([p.traits for p in passages])
    size = np.array([p.size for p in passages])
    voice = query.wording.voice
    context = _context(query.weights, aspects[:, lifted], passages, traits)
    signals = {
        "words": words[lifted],
        "meaning": meaning[lifted],
        "opening": talk * (words[opening] - words[own]),
        **{name: talk * trust * gain for name, gain in context.items()},
        "speaker": np.array([voice is not None and p.voice == voice for p in passages]),
        "date": _closeness_in_time(query, passages),
        "answer_type": np.bitwise_count(traits & query.wording.seeks),
        "personal": talk * (((traits & Trait.PERSONAL.value) > 0) - 0.5),
        "length": talk * np.log(np.minimum(size, PASSAGE_BYTES) / TYPICAL_LENGTH),
        "passages": np.log(np.clip(size / PASSAGE_BYTES, 1, 8)),
    }
    return Measured(passages, fact_ids, np.array([signals[name] for name in WEIGHTS], np.float32).T)


def _aspects(query: Query, candidates: Sequence[Candidate]) -> Floats:
    """Aspects by candidates: how well each passage matches each, from 0 to 1.

    This is late interaction: each of the query's tokens finds the passage's token most like it.
    """
    masks = np.array([c.matched for c in candidates])
    terms = len(query.wording.counts)
    exact = np.zeros((len(query.weights), len(candidates)), np.float32)
    exact[:terms] = masks >> np.arange(terms)[:, None] & 1
    if (name := query.wording.name) in query.wording.counts:
        # What someone says is about them, whether or not it holds their name.
        own = [c.voice == query.wording.voice for c in candidates]
        exact[list(query.wording.counts).index(name), own] = 1

    alike = exact.copy()
    embedded = [place for place, c in enumerate(candidates) if c.tokens]
    used = query.pooling.any(axis=0)
    tokens, pooling = query.tokens[used] * _SIGN_SCALE, query.pooling[:, used]
    # In slices, so that the unpacked signs stay in the processor's cache.
    for at in range(0, len(embedded), 32):
        places = embedded[at : at + 32]
        packed = [candidates[place].tokens or b"" for place in places]
        bits = np.unpackbits(np.frombuffer(b"".join(packed), np.uint8)).reshape(-1, DIMENSIONS)
        starts = np.cumsum([0, *map(len, packed[:-1])]) // (DIMENSIONS // 8)
        highest = np.maximum.reduceat(bits.astype(np.float32) @ tokens.T, starts)
        alike[:, places] = pooling @ (2 * highest - tokens.sum(axis=1)).T
    alike = np.clip(alike, 0, 1)
    alike = alike * (1 + BEND * (1 - alike))
    exactness = query.exactness[:, None]
    blended: Floats = exactness * exact + (1 - exactness) * alike
    return blended


def _with_remote(
    query: Query, candidates: Sequence[Candidate], local: Floats
) -> tuple[Floats, float]:
    """The match with a remote model's view blended in, and the share left to the local one."""
    cosines = np.array([c.remote_cosine for c in candidates], np.float32)
    known = ~np.isnan(cosines)
    if not known.any():
        return local, 1.0
    # Models differ in the cosine of unrelated texts: 0 for some, 0.7 for others.
    floor = float(np.clip(cosines[known].min(), 0, 0.75)) if known.sum() > 3 else 0.0
    remote = np.clip((cosines - floor) / (1 - floor), 0, 1)
    trust = 0.75 - 0.5 * min(1.5 * query.foreign, 1)
    blended = np.maximum(trust * local + (1 - trust) * remote, remote)
    return np.where(known, blended, local), trust


def _best_by_record(
    candidates: Sequence[Candidate], fit: list[float]
) -> tuple[dict[int, int], dict[int, int]]:
    """For each record, the place of its best passage, and of the best fact that rests on it.

    A fact whose episode is here is ranked through that episode, so the two take one place.
    """
    present = {c.record_id for c in candidates}
    best: dict[int, int] = {}
    facts: dict[int, int] = {}
    for place in sorted(range(len(fit)), key=fit.__getitem__, reverse=True):
        candidate = candidates[place]
        sources = present.intersection(candidate.sources) if candidate.sources else ()
        for source in sources:
            facts.setdefault(source, place)
        if not sources:
            best.setdefault(candidate.record_id, place)
    return best, facts


def _talk(passages: Sequence[Candidate]) -> Floats:
    """How far each is a turn of a conversation. The signals made for turns count that much."""
    heard = Counter(thread for thread, _ in {(p.thread, p.voice) for p in passages})
    strengths = {thread: 1 if voices > 1 else MONOLOGUE for thread, voices in heard.items()}
    return np.array([0 if p.thread is None else strengths[p.thread] for p in passages], np.float32)


def _context(
    weights: Floats, aspects: Floats, passages: Sequence[Candidate], traits: Places
) -> dict[str, Floats]:
    """How much of the query the turns around a turn supply that it lacks itself.

    So a thought split over messages is found, and no neighbour can beat a full match.
    """
    nobody = len(passages)
    padded = np.pad(aspects, ((0, 0), (0, 1)))
    earlier, later = _around(passages)

    def supplied(by: Floats) -> Floats:
        gain: Floats = weights @ np.maximum(by - aspects, 0)
        return gain

    asked = np.append(traits & Trait.ASKS.value, 0)[earlier[0]] > 0
    return {
        "lead_in": supplied(padded[:, earlier[:2]].max(axis=1)),
        "question": supplied(padded[:, np.where(asked, earlier[0], nobody)]),
        "nearby": supplied(padded[:, np.concatenate([earlier, later])].max(axis=1)),
        "sitting": supplied(_best_in_sitting(aspects, passages)),
    }


def _around(passages: Sequence[Candidate]) -> tuple[Places, Places]:
    """The places of the turns 1, 2, ... before and after each. One past the end means none."""
    nobody = len(passages)
    places = {p.record_id: place for place, p in enumerate(passages)}
    before, after = [nobody] * (nobody + 1), [nobody] * (nobody + 1)
    for p in passages:
        if p.earlier is not None and p.later is not None:
            ids = (*reversed(p.earlier), p.record_id, *p.later)
            run = [places[id_] for id_ in ids if id_ in places]
            for first, second in pairwise(run):
                if passages[second].occurred - passages[first].occurred < PAUSE:
                    after[first], before[second] = second, first

    def walk(step: Places) -> Places:
        steps = [step[:nobody]]
        while len(steps) < NEARBY:
            steps.append(step[steps[-1]])
        return np.array(steps)

    return walk(np.array(before)), walk(np.array(after))


def _best_in_sitting(aspects: Floats, passages: Sequence[Candidate]) -> Floats:
    threads = np.array([p.record_id if p.thread is None else p.thread for p in passages])
    times = np.array([p.occurred for p in passages])
    order = np.lexsort((times, threads))
    begins = np.append(True, (np.diff(threads[order]) != 0) | (np.diff(times[order]) > PAUSE))
    highest = np.maximum.reduceat(aspects[:, order], np.flatnonzero(begins), axis=1)
    best = np.empty_like(aspects)
    best[:, order] = highest[:, np.cumsum(begins) - 1]
    return best


def _closeness_in_time(query: Query, passages: Sequence[Candidate]) -> Floats:
    """1 within a period that the query names. It fades slowly after, and quickly before."""
    closeness = np.zeros(len(passages), np.float32)
    for start, end in query.wording.periods:
        times = np.array([p.occurred for p in passages])
        early, late = (start.timestamp() - times) / 1.5, (times - end.timestamp()) / 5
        closeness = np.maximum(closeness, np.exp(-np.maximum(early, late).clip(0) / DAY))
    return closeness
