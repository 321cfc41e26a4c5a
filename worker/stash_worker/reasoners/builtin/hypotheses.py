"""Whether a sentence states a hypothesis, or its opposite."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from functools import lru_cache

from stash.domain.english import read_assertion, read_episode, relate, terms
from stash.domain.statements import Relation, Statement
from stash_worker.reasoners.base import Effect, Episode, Judgement
from stash_worker.reasoners.builtin import cues
from stash_worker.reasoners.builtin.cues import AnalysedText

_CLAUSE_BREAK = re.compile(r"[,;:]\s|\s(?:[-–—]|but|although|though|whereas|while|so)\s")
# A plain statement makes a hypothesis likely. It takes a second occasion, or a test, to settle it.
STATEMENT_WEIGHT = 0.7
_TESTED = 0.9
# So little that no number of occasions takes an even chance past the default thresholds.
HINT = 0.15


def judge(sentence: AnalysedText, hypothesis: AnalysedText, episode: Episode) -> Judgement | None:
    claimed = hypothesis.terms - cues.DOUBT.terms - cues.CAUSING.terms
    if sentence.share_of(claimed) < 0.5:
        return None
    tested = sentence.adds(cues.VERIFIED, hypothesis) or sentence.adds(cues.DENIED, hypothesis)
    if sentence.adds(cues.INQUIRY, hypothesis) and not tested:
        return None
    if len(claimed) >= 2 and claimed <= sentence.terms:
        effect = _by_polarity(sentence, hypothesis, claimed)
    else:
        effect = _by_value(sentence, hypothesis, episode)
    is_one_instance = hypothesis.has(cues.UNIVERSAL) and not sentence.has(cues.UNIVERSAL)
    if effect is Effect.SUPPORTS and is_one_instance:
        return Judgement(effect, HINT)
    return Judgement(effect, _TESTED if tested else STATEMENT_WEIGHT) if effect else None


def _by_polarity(
    sentence: AnalysedText, hypothesis: AnalysedText, claimed: frozenset[str]
) -> Effect | None:
    """The sentence has all the hypothesis's terms, so what is left is whether it denies them."""
    if sentence.adds(cues.DENIED, hypothesis):
        return Effect.REFUTES
    clauses = [AnalysedText(clause) for clause in _CLAUSE_BREAK.split(sentence.text)]
    whole = next((clause for clause in clauses if claimed <= clause.terms), None)
    if whole is None and sentence.negated:
        return None  # It is not clear what the denial is about.
    said = whole or sentence
    if not _has_same_roles(said, hypothesis, claimed):
        return None
    return Effect.SUPPORTS if said.negated == hypothesis.negated else Effect.REFUTES


def _has_same_roles(said: AnalysedText, hypothesis: AnalysedText, claimed: frozenset[str]) -> bool:
    """Not "B reports to A" for "A reports to B", nor a cause for its effect."""
    if not hypothesis.has(cues.CAUSING):
        ours, theirs = (
            [term for term in dict.fromkeys(terms(each.text)) if term in claimed]
            for each in (hypothesis, said)
        )
        return not (ours[0] == theirs[-1] and ours[-1] == theirs[0])
    if not said.has(cues.CAUSING):
        return False
    supposed, stated = _cause(hypothesis) & claimed, _cause(said) & claimed
    return not (supposed and stated) or not supposed.isdisjoint(stated)


def _cause(wording: AnalysedText) -> frozenset[str]:
    if backward := next(cues.RESULTING.spans(wording.lower), None):
        return AnalysedText(wording.text[wording.words[backward.start].start :]).terms
    forward = next(cues.CAUSING.spans(wording.lower))
    return AnalysedText(wording.text[: wording.words[forward.start].start]).terms


def _by_value(sentence: AnalysedText, hypothesis: AnalysedText, episode: Episode) -> Effect | None:
    """As facts are compared: the same in other words, or another value for the same property."""
    supposed = _supposed(hypothesis.text, datetime.now(UTC).date())
    stated = _stated(sentence.text, episode.speaker, episode.occurred_at)
    relations = {relate(supposed, statement) for statement in stated}
    if Relation.SAME in relations:
        return Effect.SUPPORTS
    return Effect.REFUTES if relations - {Relation.COEXISTS} else None


# Each sentence meets many hypotheses, and each hypothesis many sentences.
@lru_cache(maxsize=1024)
def _supposed(text: str, today: date) -> Statement:
    return read_assertion(text, datetime.combine(today, time(), UTC))


@lru_cache(maxsize=1)
def _stated(text: str, speaker: str | None, occurred_at: datetime) -> Sequence[Statement]:
    return read_episode(text, speaker, occurred_at).statements
