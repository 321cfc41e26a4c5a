"""Asking how episodes bear on goals, failures and hypotheses, in one call for all three."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any, Literal

from stash.domain.english import is_tentative, terms
from stash.domain.grounding import locate, words_of
from stash.domain.records import Kind
from stash.domain.text import shorten
from stash_worker.reasoners.base import Effect, Episode, Finding, Review, Subject
from stash_worker.reasoners.builtin import cues, hypotheses
from stash_worker.reasoners.builtin.cues import AnalysedText
from stash_worker.reasoners.model.access import Ask
from stash_worker.reasoners.model.prompts import Task, excerpt, pack, without_blanks
from stash_worker.reasoners.model.replies import AnyCase, Confidence, Item, Text, in_doubt

_LISTS = {Kind.FAILURE: "failures", Kind.GOAL: "goals", Kind.HYPOTHESIS: "hypotheses"}
_BEARINGS = {
    Kind.GOAL: (Effect.PROGRESS, Effect.COMPLETE),
    Kind.FAILURE: (Effect.REPEAT,),
    Kind.HYPOTHESIS: (Effect.SUPPORTS, Effect.REFUTES),
}
_SUBJECT_TOKENS = 80
_MOST_CALLS = 3
_LEAST_CONFIDENCE = 0.3


class _Finding(Item):
    episode: int
    subject: int
    quote: Text
    effect: Annotated[Literal["progress", "complete", "repeat", "supports", "refutes"], AnyCase]
    confidence: Confidence = 0.5


TASK = Task("review", {"findings": _Finding})


def room_for_episodes(room: int) -> int:
    return room * 2 // 3


async def review(
    ask: Ask, episodes: Sequence[Episode], subjects: Sequence[Subject], room: int
) -> Review:
    findings: list[Finding] = []
    unanswered: set[int] = set()
    for group in _groups(episodes, subjects, room - room_for_episodes(room)):
        numbered = dict(enumerate(sorted(group, key=lambda subject: subject.kind), 1))
        wanted = frozenset().union(*map(_terms, group))
        space = room_for_episodes(room)
        told = [(episode, _shown(episode, wanted, space - 50)) for episode in episodes]
        for shown in pack(told, lambda pair: pair[1], space):
            reply = await ask(TASK, _data([fields for _, fields in shown], numbered))
            given = reply.of(_Finding)
            numbers = [item.episode if item.subject in numbered else 0 for item in given]
            for number, item in zip(numbers, given, strict=True):
                if 1 <= number <= len(shown) and (
                    finding := _checked(item, shown[number - 1][0], numbered[item.subject])
                ):
                    findings.append(finding)
            doubted = in_doubt(reply, "episode", len(shown), numbers)
            unanswered |= {shown[number - 1][0].id for number in doubted}
    return Review(findings, frozenset(unanswered))


def _groups(
    episodes: Sequence[Episode], subjects: Sequence[Subject], room: int
) -> list[list[Subject]]:
    """Those that share most words with an episode first. Only such earn a further call."""
    said = [frozenset(terms(episode.text)) for episode in episodes]
    shared = {
        subject: max(len(wanted & each) for each in said)
        for subject in subjects
        if (wanted := _terms(subject))
    }
    ranked = sorted(subjects, key=lambda subject: -shared.get(subject, 0))
    first, *others = islice(pack(ranked, _described, room), _MOST_CALLS)
    return [first, *(group for group in others if shared.get(group[0], 0) >= 3)]


def _terms(subject: Subject) -> frozenset[str]:
    return frozenset(terms(" ".join(_described(subject).values())))


def _described(subject: Subject) -> dict[str, Any]:
    texts = {"text": subject.text, "reason": subject.reason}
    return without_blanks({name: shorten(text, _SUBJECT_TOKENS) for name, text in texts.items()})


def _shown(episode: Episode, wanted: frozenset[str], tokens: int) -> dict[str, Any]:
    return without_blanks(
        {"speaker": episode.speaker, "text": excerpt(episode.text, wanted, tokens)}
    )


def _data(episodes: Sequence[dict[str, Any]], subjects: dict[int, Subject]) -> dict[str, list[Any]]:
    data: dict[str, list[Any]] = {name: [] for name in _LISTS.values()}
    for number, subject in subjects.items():
        data[_LISTS[subject.kind]].append({"id": number, **_described(subject)})
    return {"episodes": [{"id": n, **fields} for n, fields in enumerate(episodes, 1)], **data}


def _checked(item: _Finding, episode: Episode, subject: Subject) -> Finding | None:
    """The episode must hold the quote, and the effect must suit the subject."""
    effect = Effect(item.effect)
    quote = locate(item.quote, episode.text)
    if not quote or effect not in _BEARINGS[subject.kind] or item.confidence < _LEAST_CONFIDENCE:
        return None
    # A word or two can show something only by naming it.
    if len(words_of(quote.text)) < 3 and _terms(subject).isdisjoint(terms(quote.text)):
        return None
    weight = item.confidence
    if subject.kind is Kind.HYPOTHESIS and not _is_outright(quote.text, subject, effect, episode):
        # A confirmed hypothesis becomes a fact, so one inference must not settle it.
        weight = min(weight, hypotheses.STATEMENT_WEIGHT)
    return Finding(episode.id, subject.id, quote.text, effect, weight)


def _is_outright(quote: str, subject: Subject, effect: Effect, episode: Episode) -> bool:
    """Say whether the quote states or denies the hypothesis in so many words."""
    said, hypothesis = AnalysedText(quote), AnalysedText(subject.text)
    if is_tentative(quote):
        return False
    if by_rule := hypotheses.judge(said, hypothesis, episode):
        return by_rule.effect is effect and by_rule.weight >= hypotheses.STATEMENT_WEIGHT
    return said.share_of(hypothesis.terms) >= 0.5 and said.has(cues.VERIFIED, cues.DENIED)
