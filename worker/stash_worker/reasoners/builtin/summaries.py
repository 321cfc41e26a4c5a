"""Extractive summaries: a session's own sentences, chosen and put in order."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stash.domain.english import Form, read_episode, sentences, split_words, terms
from stash.domain.remarks import is_remark
from stash.domain.text import shorten
from stash_worker.reasoners.base import Episode

_SENTENCES = 5
_STEPS = 12
_SENTENCE_TOKENS = 60
_FEWEST_TERMS = 3
# Of a long episode, only the opening is considered.
_OPENING_CHARACTERS = 8000
_STEP_LABEL = re.compile(r"(?:step\s*\d+|\d+)\s*[:.)]\s+", re.IGNORECASE)
_ADDRESS = re.compile(r"\b(?:your?|let's)\b", re.IGNORECASE)
_STEP_OPENERS = frozenset({"i", "we", "first", "then", "next", "finally", "now", "and", ","})


class _Sentence(NamedTuple):
    place: int
    speaker: str | None
    text: str
    terms: frozenset[str]
    worth: float


def is_procedure(episodes: Sequence[Episode]) -> bool:
    """Whether most of the session is steps that were carried out."""
    steps = sum(map(_is_step, episodes))
    return steps >= 2 and 2 * steps >= len(episodes)


def _is_step(episode: Episode) -> bool:
    if episode.role == "tool" or _STEP_LABEL.match(episode.text):
        return True
    if episode.role == "user":
        return False
    words = split_words(episode.text[:100])
    verb = next((word for word in words if word.lower not in _STEP_OPENERS), None)
    # People tell each other what they did, so from them only a bare "Ran the tests" counts.
    told = episode.role != "assistant" and episode.speaker and verb is not next(iter(words), None)
    return bool(
        verb and not told and (verb.form & (Form.PAST | Form.GERUND) or verb.lower.endswith("ed"))
    )


def procedure(episodes: Sequence[Episode]) -> str:
    asked = [episode for episode in episodes[:1] if episode.role == "user"]
    *steps, outcome = [episode for episode in episodes if episode.role != "user"]
    if len(steps) > _STEPS:
        steps = [steps[round(n * (len(steps) - 1) / (_STEPS - 1))] for n in range(_STEPS)]
    return lay_out(
        [_opening(episode) for episode in steps],
        _opening(outcome),
        _opening(asked[0]) if asked else "",
    )


def lay_out(steps: Sequence[str], outcome: str, task: str = "") -> str:
    numbered = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    lines = [task and f"Task: {task}", *numbered, outcome and f"Outcome: {outcome}"]
    return "\n".join(filter(None, lines))


def _opening(episode: Episode) -> str:
    text = " ".join(episode.text[:_OPENING_CHARACTERS].split())
    label = _STEP_LABEL.match(text)
    return shorten(text[label.end() if label else 0 :], _SENTENCE_TOKENS)


def highlights(episodes: Sequence[Episode]) -> str:
    """The sentences that cover most of what the session keeps coming back to."""
    said = [
        (episode, sentence)
        for episode in episodes
        for sentence in sentences(episode.text[:_OPENING_CHARACTERS])
        if not is_remark(sentence)
    ]
    speakers = frozenset(terms(" ".join({episode.speaker or "" for episode in episodes})))
    candidates = [
        _Sentence(place, episode.speaker, text, found, _worth(text, episode))
        for place, (episode, text) in enumerate(said)
        if len(found := frozenset(terms(text)) - speakers) >= _FEWEST_TERMS
    ]
    counts = Counter(term for sentence in candidates for term in sentence.terms)
    weights = {term: 1 + math.log(count) for term, count in counts.items()}

    def novelty(sentence: _Sentence) -> float:
        covered = math.fsum(weights[term] for term in sentence.terms)
        return sentence.worth * covered / math.sqrt(len(sentence.terms))

    chosen: list[_Sentence] = []
    while candidates and len(chosen) < _SENTENCES and novelty(best := max(candidates, key=novelty)):
        chosen.append(best)
        candidates.remove(best)
        weights |= dict.fromkeys(best.terms, 0.0)
    return "\n".join(
        (f"{speaker}: " if speaker else "") + shorten(text, _SENTENCE_TOKENS)
        for _, speaker, text, *_ in sorted(chosen)
    )


def _worth(sentence: str, episode: Episode) -> float:
    """What states a fact says most, and what is addressed to the listener least."""
    if read_episode(sentence, episode.speaker, episode.occurred_at).statements:
        return 2.0
    return 0.5 if _ADDRESS.search(sentence) else 1.0
