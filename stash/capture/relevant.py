"""The memories that bear on a conversation's last turn, as a block for its prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from stash.capture.turns import Turn
from stash.domain import memory_block
from stash.domain.memory_block import Sections
from stash.domain.sentences import split_sentences
from stash.domain.text import count_tokens

DEFAULT_TOKENS = 1000

_QUERY_CHARACTERS = 2000


class Blocks(NamedTuple):
    """Each is a whole block, or empty. The profile does not depend on the request."""

    profile: str = ""
    relevant: str = ""


@dataclass(frozen=True, slots=True)
class Relevant:
    OPERATION: ClassVar[str] = "prompt_memory"

    namespaces: Sequence[str]
    turns: Sequence[Turn]
    max_tokens: int = DEFAULT_TOKENS
    session: str | None = None
    """A session whose stored turns are left out."""
    shown: Sequence[str] = ()
    """Blocks that the conversation carries already. With any, new profile lines are `relevant`."""

    def arguments(self) -> dict[str, Any] | None:
        """None when there is nothing to ask."""
        if not self.turns or self.max_tokens < memory_block.FRAME_TOKENS:
            return None
        said = (turn for turn in reversed(self.turns) if turn.role == "user")
        return {
            "query": _query(next(said, self.turns[-1]).text),
            "namespaces": list(self.namespaces),
            "max_tokens": self.max_tokens,
            "session": self.session,
            # The conversation's own turns will be among the hits, and are then left out.
            "limit": 20 if self.session or len(self.turns) > 1 else 10,
        }

    def blocks(self, result: Mapping[str, Mapping[str, list[str]]]) -> Blocks:
        profile = _block({}, self.max_tokens, result["profile"])
        texts = [*self.shown, *(turn.text for turn in self.turns)]
        visible = "\n".join(" ".join(text.split()) for text in texts)
        sections = {**(result["profile"] if self.shown else {}), **result["relevant"]}
        unseen = {
            heading: [line for line in lines if not _is_visible(line, visible)]
            for heading, lines in sections.items()
        }
        return Blocks(profile, _block(unseen, self.max_tokens - count_tokens(profile)))

    def fetch_blocks(
        self, call: Callable[[str, dict[str, Any], float], Any], timeout: float
    ) -> Blocks:
        arguments = self.arguments()
        return (
            self.blocks(call(self.OPERATION, arguments, timeout).result) if arguments else Blocks()
        )


def _block(sections: Sections, max_tokens: int, profile: Sections | None = None) -> str:
    block = memory_block.render(sections, max_tokens, profile)
    return block if memory_block.PREAMBLE in block else ""


def _is_visible(line: str, visible: str) -> bool:
    """A line that casts doubt on a sentence is news, even if the sentence is not."""
    notes, _, text = " ".join(line.split()).partition("] ")
    if notes.endswith(("outdated", "superseded", "disputed")):
        return f"{notes}] {text}" in visible
    return all(sentence.text in visible for sentence in split_sentences(text))


def _query(text: str) -> str:
    """Around pasted material, the question is at the start or the end."""
    half = _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]} {text[-half:]}"
