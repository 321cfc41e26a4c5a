"""Asking for summaries of sessions, several in one call."""

from collections.abc import Mapping, Sequence
from typing import Any

from stash.domain.text import count_tokens, shorten
from stash_worker.reasoners.base import Episode, Gist
from stash_worker.reasoners.builtin.reasoner import extract_gist
from stash_worker.reasoners.builtin.summaries import lay_out
from stash_worker.reasoners.model.access import Ask
from stash_worker.reasoners.model.grounding import is_grounded
from stash_worker.reasoners.model.prompts import Task, pack
from stash_worker.reasoners.model.replies import Item, Text

_SHORTEST_TURN = 24
_MOST_STEPS = 12


class _Summary(Item):
    session: int
    summary: Text = ""
    steps: list[Text] = []  # noqa: RUF012 (pydantic copies it)
    outcome: Text = ""


TASK = Task("summaries", {"summaries": _Summary})


async def summarise(
    ask: Ask, sessions: Mapping[int, Sequence[Episode]], room: int, origin: str
) -> dict[int, Gist | None]:
    shown = {key: _shown(episodes, room) for key, episodes in sessions.items()}
    gists: dict[int, Gist | None] = {}
    for keys in pack(shown, shown.__getitem__, room):
        listed = [{"id": number, **shown[key]} for number, key in enumerate(keys, 1)]
        reply = await ask(TASK, {"sessions": listed})
        answers = {item.session: item for item in reply.of(_Summary)}
        for number, key in enumerate(keys, 1):
            if number in answers:
                gists[key] = _gist(answers[number], sessions[key], origin)
            elif not (reply.cut_off or reply.malformed):
                gists[key] = extract_gist(sessions[key])
    return gists


def _turn(episode: Episode) -> str:
    who = episode.speaker or episode.role
    return f"{who}: {episode.text}" if who else episode.text


def _shown(episodes: Sequence[Episode], room: int) -> dict[str, Any]:
    """Long turns are cut to one length, and if that is not enough the shortest are left out."""
    turns = [" ".join(shorten(_turn(episode), room).split()) for episode in episodes]
    room = room * 9 // 10  # The rest is for JSON's own marks.
    longest = room
    while longest > _SHORTEST_TURN and _cost(turns, longest) > room:
        longest = longest * 3 // 4
    while _cost(turns, longest) > room:
        turns.remove(min(turns[1:-1], key=len))
    date = str(episodes[0].occurred_at.date())
    return {"date": date, "turns": [shorten(turn, longest) for turn in turns]}


def _cost(turns: Sequence[str], longest: int) -> int:
    return sum(min(count_tokens(turn), longest) + 1 for turn in turns)


def _gist(item: _Summary, episodes: Sequence[Episode], origin: str) -> Gist | None:
    """A summary that strays from its session gives way to the session's own sentences."""
    written = "\n".join([item.summary, *item.steps, item.outcome]).strip()
    if not written:
        return None
    grounds = [f"{episode.occurred_at:%Y-%m-%d} {_turn(episode)}" for episode in episodes]
    if not is_grounded(written, grounds, share=0.5):
        return extract_gist(episodes)
    if item.steps:
        return Gist(lay_out(item.steps[:_MOST_STEPS], item.outcome, item.summary), True, origin)
    return Gist(f"{item.summary} {item.outcome}".strip(), False, origin)
