"""Asking for causes and patterns among new facts and the known ones nearest to them."""

from collections.abc import Mapping, Sequence
from typing import Any

from stash.domain.english import terms
from stash.domain.text import shorten
from stash_worker.reasoners.base import Conjecture, Connections, Fact, Inference, Pattern
from stash_worker.reasoners.model.access import Ask
from stash_worker.reasoners.model.grounding import is_grounded
from stash_worker.reasoners.model.prompts import Task, pack, size
from stash_worker.reasoners.model.replies import Confidence, Item, Text

_FACT_TOKENS = 100
_MOST_PATTERNS = 3
_MOST_CITED = 6
# Nobody stated these, so they stay below what somebody did.
_HIGHEST_CONFIDENCE = 0.7
_LEAST_CONFIDENCE = 0.5


class _Cause(Item):
    cause: int
    effect: int
    confidence: Confidence = 0.6


class _Pattern(Item):
    content: Text
    fact_ids: list[int]
    confidence: Confidence = 0.6
    hypothesis: Text = ""
    verification_plan: Text = ""


TASK = Task("connections", {"causes": _Cause, "patterns": _Pattern})


def room_for_new(room: int) -> int:
    return room * 3 // 5


async def connect(ask: Ask, new: Sequence[Fact], known: Sequence[Fact], room: int) -> Connections:
    """`known` is in order of relevance, and is shown as far as it fits."""
    causes: list[Inference] = []
    patterns: list[Pattern] = []
    unanswered: set[int] = set()
    for fresh in pack(new, _shown, room_for_new(room)):
        others = [fact for fact in (*known, *new) if fact not in fresh]
        left = room - size([_shown(fact) for fact in fresh]) - 3 * len(fresh)
        numbered = dict(enumerate([*fresh, *next(pack(others, _shown, left), [])], 1))
        if len(numbered) < 2:
            continue
        listed = [{"id": number, **_shown(fact)} for number, fact in numbered.items()]
        reply = await ask(TASK, {"new": listed[: len(fresh)], "known": listed[len(fresh) :]})
        causes += _inferences(reply.of(_Cause), numbered, len(fresh))
        found = (_pattern(item, numbered, len(fresh)) for item in reply.of(_Pattern))
        patterns += list(filter(None, found))[:_MOST_PATTERNS]
        if reply.cut_off:
            unanswered |= {fact.id for fact in fresh}
    return Connections(patterns, causes, frozenset(unanswered))


def _shown(fact: Fact) -> dict[str, Any]:
    return {"date": str(fact.occurred_at.date()), "text": shorten(fact.content, _FACT_TOKENS)}


def _inferences(items: Sequence[_Cause], facts: Mapping[int, Fact], fresh: int) -> list[Inference]:
    pairs = {(item.cause, item.effect): item.confidence for item in items}
    return [
        Inference(facts[cause].id, facts[effect].id, min(confidence, _HIGHEST_CONFIDENCE))
        for (cause, effect), confidence in pairs.items()
        if cause in facts
        and effect in facts
        and min(cause, effect) <= fresh
        and (effect, cause) not in pairs
        and confidence >= _LEAST_CONFIDENCE
    ][:fresh]


def _pattern(item: _Pattern, facts: Mapping[int, Fact], fresh: int) -> Pattern | None:
    """It must cite two facts that it has words in common with, and be more than one of them."""
    said = set(terms(item.content))
    numbers = [
        number
        for number in dict.fromkeys(item.fact_ids)
        if number in facts and not said.isdisjoint(terms(facts[number].content))
    ][:_MOST_CITED]
    cited = [facts[number] for number in numbers]
    if len(cited) < 2 or min(numbers) > fresh or item.confidence < _LEAST_CONFIDENCE:
        return None
    grounds = [f"{fact.occurred_at:%A %Y-%m-%d} {fact.content}" for fact in cited]
    restates = any(said <= set(terms(fact.content)) for fact in cited)
    if restates or not is_grounded(item.content, grounds, share=0.3):
        return None
    conjecture = None
    if item.verification_plan and is_grounded(item.hypothesis, grounds, share=0.2):
        conjecture = Conjecture(item.hypothesis, item.verification_plan)
    confidence = min(item.confidence, _HIGHEST_CONFIDENCE)
    return Pattern(item.content, [fact.id for fact in cited], confidence, conjecture)
