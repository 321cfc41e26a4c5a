"""Which sentences of an episode bear on a goal, a failure or a hypothesis."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from stash.domain.english import is_tentative, sentences
from stash.domain.records import Kind
from stash_worker.reasoners.base import Episode, Finding, Judgement, Subject
from stash_worker.reasoners.builtin import failures, goals, hypotheses
from stash_worker.reasoners.builtin.cues import AnalysedText

_LONGEST_SENTENCE = 1000


def findings(
    episodes: Sequence[Episode], subjects: Sequence[Subject], cosine: failures.Cosine
) -> Iterator[Finding]:
    """At most one for each episode and subject, from the sentence that weighs most."""
    by_term: defaultdict[str, list[Subject]] = defaultdict(list)
    for subject in subjects:
        for term in _wording(subject.text).terms | _wording(subject.reason).terms:
            by_term[term].append(subject)
    for episode in episodes:
        best: dict[int, Finding] = {}
        for sentence in _assertions(episode.text):
            for subject in {near for term in sentence.terms for near in by_term.get(term, ())}:
                if judged := _judge(sentence, episode, subject, cosine):
                    found = Finding(episode.id, subject.id, sentence.text, *judged)
                    best[subject.id] = max(best.get(subject.id, found), found, key=_weight)
        yield from sorted(best.values())


def _weight(finding: Finding) -> float:
    return finding.weight


def _assertions(text: str) -> Iterator[AnalysedText]:
    for sentence in sentences(text):
        if len(sentence) <= _LONGEST_SENTENCE and not is_tentative(sentence):
            yield AnalysedText(sentence)


@lru_cache(maxsize=2000)
def _wording(text: str) -> AnalysedText:
    return AnalysedText(text[:_LONGEST_SENTENCE])


def _judge(
    sentence: AnalysedText, episode: Episode, subject: Subject, cosine: failures.Cosine
) -> Judgement | None:
    text = _wording(subject.text)
    if subject.kind is Kind.GOAL:
        return goals.judge(sentence, text)
    if subject.kind is Kind.HYPOTHESIS:
        return hypotheses.judge(sentence, text, episode)
    return failures.judge(sentence, text, _wording(subject.reason), cosine)
