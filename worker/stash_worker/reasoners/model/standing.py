"""Asks which sentences are standing statements. The model answers with their numbers."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from stash.knowledge.standing import Standing
from stash.recall.profile import LEAST_WEIGHT
from stash_worker.reasoners.marking import Marking, Said
from stash_worker.reasoners.model.access import Ask
from stash_worker.reasoners.model.prompts import Task, pack, without_blanks
from stash_worker.reasoners.model.replies import AnyCase, Confidence, Item


class _Marked(Item):
    sentence: int
    category: Annotated[Literal["rule", "preference", "health", "identity"], AnyCase]
    importance: Confidence = 0.8


TASK = Task("standing", {"standing": _Marked})


def _shown(said: Said) -> dict[str, Any]:
    return without_blanks({"speaker": said.speaker, "text": said.sentence.quote})


async def mark(ask: Ask, said: Sequence[Said], room: int) -> Marking:
    found: list[Standing] = []
    unanswered: set[int] = set()
    for run in pack(said, _shown, room):
        numbered = dict(enumerate(run, 1))
        listed = [{"id": number, **_shown(each)} for number, each in numbered.items()]
        reply = await ask(TASK, {"sentences": listed})
        for item in reply.of(_Marked):
            if each := numbered.get(item.sentence):
                # Whatever a model marks belongs in the profile, so importance only orders it.
                weight = LEAST_WEIGHT + (1 - LEAST_WEIGHT) * item.importance
                found.append(Standing(each.sentence, item.category, weight))
        if reply.cut_off or reply.malformed:
            unanswered.update(each.sentence.id for each in run)
    return Marking(found, frozenset(unanswered))
