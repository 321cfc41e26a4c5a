"""What the turns around a turn of a conversation add to it."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stash.domain.english.search import Trait
from stash.providers.onnx import Floats
from stash.recall.candidates import Candidate

# The turns on each side that count as nearby.
NEARBY = 4
# Turns of a thread are one conversation until a pause of this many seconds.
PAUSE = 6 * 3600

Places = NDArray[np.intp]


def conversations(passages: Sequence[Candidate]) -> set[int | None]:
    """The threads with several voices. One voice alone is likelier a list of unrelated notes."""
    heard = Counter(thread for thread, _ in {(p.thread, p.voice) for p in passages if p.voice})
    return {thread for thread, voices in heard.items() if voices > 1}


def supplied(
    weights: Floats, aspects: Floats, passages: Sequence[Candidate], traits: Places
) -> dict[str, Floats]:
    """How much of the query the turns around a turn supply that it lacks itself.

    So a thought split over messages is found, and no neighbour can beat a full match.
    """
    padded = np.column_stack([aspects, np.zeros(len(aspects), np.float32)])
    earlier, later = _around(passages)

    def gained(by: Floats) -> Floats:
        gain: Floats = weights @ np.maximum(by - aspects, 0)
        return gain

    return {
        "lead_in": gained(padded[:, earlier[:2]].max(axis=1)),
        "question": gained(padded[:, _question_before(passages, traits, earlier)].max(axis=1)),
        "nearby": gained(padded[:, np.concatenate([earlier, later])].max(axis=1)),
        "conversation": gained(_best_in_conversation(aspects, passages)),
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


def _question_before(passages: Sequence[Candidate], traits: Places, earlier: Places) -> Places:
    """Of the earlier turns, those in which somebody else last spoke, if one of them asks.

    In a messenger, both a question and its answer may run over several messages.
    """
    numbers: dict[object, int] = {}
    voices = np.array([numbers.setdefault(p.voice or p.record_id, len(numbers)) for p in passages])
    other = np.append(voices, -1)[earlier] != voices
    own_again = ~other & np.logical_or.accumulate(other)
    last_run = other & ~np.logical_or.accumulate(own_again)
    asks = np.append(traits & Trait.ASKS.value, 0)[earlier] > 0
    return np.where(last_run & (last_run & asks).any(axis=0), earlier, len(passages))


def _best_in_conversation(aspects: Floats, passages: Sequence[Candidate]) -> Floats:
    threads = np.array([p.record_id if p.thread is None else p.thread for p in passages])
    times = np.array([p.occurred for p in passages])
    order = np.lexsort((times, threads))
    begins = np.append(True, (np.diff(threads[order]) != 0) | (np.diff(times[order]) > PAUSE))
    highest = np.maximum.reduceat(aspects[:, order], np.flatnonzero(begins), axis=1)
    best = np.empty_like(aspects)
    best[:, order] = highest[:, np.cumsum(begins) - 1]
    return best
