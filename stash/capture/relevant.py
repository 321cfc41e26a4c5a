"""The memories that bear on a conversation's last turn, as a block for its prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stash.capture.turns import Turn
from stash.domain import limits, memory_block

DEFAULT_TOKENS = 1000

_MOST_HITS = 10
_MIN_SCORE = 0.3
_QUERY_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Relevant:
    namespaces: Sequence[str]
    turns: Sequence[Turn]
    max_tokens: int = DEFAULT_TOKENS

    def recall_arguments(self) -> dict[str, Any] | None:
        """None when there is nothing to ask."""
        if not self.turns or self.max_tokens <= 0:
            return None
        said = (turn for turn in reversed(self.turns) if turn.role == "user")
        # The conversation's own turns will be among the hits, so they need room of their own.
        room = 2 if len(self.turns) > 1 else 1
        return {
            "query": _query(next(said, self.turns[-1]).text),
            "namespaces": list(self.namespaces),
            "limit": room * _MOST_HITS,
            "max_tokens": min(room * self.max_tokens, limits.RESULT_TOKENS),
            "min_score": _MIN_SCORE,
        }

    def block(self, hits: Sequence[Mapping[str, Any]]) -> str:
        """Empty when the hits add nothing to what the model can see already."""
        present = {turn.text for turn in self.turns}
        lines = [memory_block.hit_line(hit) for hit in hits if hit["content"] not in present]
        block = memory_block.render({"": list(dict.fromkeys(lines))[:_MOST_HITS]}, self.max_tokens)
        return block if memory_block.PREAMBLE in block else ""

    def fetch(self, call: Callable[[str, dict[str, Any], float], Any], timeout: float) -> str:
        arguments = self.recall_arguments()
        return self.block(call("recall", arguments, timeout).result) if arguments else ""


def _query(text: str) -> str:
    """Around pasted material, the question is at the start or the end."""
    half = _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]} {text[-half:]}"
