"""The instructions in `prompts/`, and fitting data into a prompt beside them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from stash.domain.english import sentences, terms
from stash.domain.text import count_tokens, shorten
from stash.providers.chat import as_json
from stash_worker.reasoners.model.replies import Lists

Thing = TypeVar("Thing")

NAMES = ("facts", "review", "connections", "summaries", "standing", "updates")
# The room for data when STASH_REASONER_PROMPT_TOKENS leaves less beside the instructions.
_LEAST_ROOM = 400


@cache
def _instructions(name: str) -> str:
    return (files("stash.prompts") / f"{name}.md").read_text("utf-8")


@cache
def version() -> str:
    """Changes whenever a prompt does."""
    return hashlib.sha256("".join(map(_instructions, NAMES)).encode()).hexdigest()[:8]


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    lists: Lists

    @property
    def instructions(self) -> str:
        return _instructions(self.name)

    def room(self, prompt_tokens: int) -> int:
        return max(prompt_tokens - count_tokens(self.instructions), _LEAST_ROOM)


def size(data: Any) -> int:
    return count_tokens(as_json(data))


def pack(
    things: Iterable[Thing], shown: Callable[[Thing], Any], room: int
) -> Iterator[list[Thing]]:
    """Runs of things that fit in the room as they are shown, in order."""
    run: list[Thing] = []
    used = 0
    for thing in things:
        needed = size(shown(thing)) + 3  # Its number, and a comma.
        if run and used + needed > room:
            yield run
            run, used = [], 0
        run.append(thing)
        used += needed
    if run:
        yield run


def excerpt(text: str, wanted: frozenset[str], tokens: int) -> str:
    """The text if it fits, or else its sentences that hold most of the wanted terms."""
    if count_tokens(text) <= tokens:
        return text
    ranked = sorted(
        enumerate(sentences(text)), key=lambda s: -len(wanted.intersection(terms(s[1])))
    )
    best = next(pack(ranked, lambda sentence: sentence[1], tokens), [(0, text)])
    return shorten("\n".join(sentence for _, sentence in sorted(best)), tokens)


def without_blanks(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
