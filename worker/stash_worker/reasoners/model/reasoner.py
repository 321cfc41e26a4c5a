"""A language model behind the interface that stages use."""

from collections.abc import Mapping, Sequence

from stash.domain.text import BYTES_PER_TOKEN
from stash.runtime import Runtime
from stash_worker.reasoners.base import (
    Connections,
    Episode,
    Extraction,
    Fact,
    Gist,
    Portions,
    Review,
    Subject,
)
from stash_worker.reasoners.comparisons import Compared, Comparison
from stash_worker.reasoners.marking import Marking, Said
from stash_worker.reasoners.model import (
    connections,
    extraction,
    prompts,
    review,
    standing,
    summaries,
    updates,
)
from stash_worker.reasoners.model.access import Ask
from stash_worker.stage import Portion


class ModelReasoner:
    reads_meaning = True

    def __init__(self, ask: Ask, model: str, prompt_tokens: int) -> None:
        self.origin = f"{model}/prompts-{prompts.version()}"
        self._ask = ask
        self._to_read = extraction.TASK.room(prompt_tokens)
        self._to_review = review.TASK.room(prompt_tokens)
        self._to_connect = connections.TASK.room(prompt_tokens)
        self._to_compare = updates.TASK.room(prompt_tokens)
        self._to_summarise = summaries.TASK.room(prompt_tokens)
        self._to_mark = standing.TASK.room(prompt_tokens)
        # One call's worth each, so that what was paid for is committed at once.
        self.portions = Portions(
            read=_portion(self._to_read, reply_bound=17, labels=18),
            review=_portion(review.room_for_episodes(self._to_review), reply_bound=50, labels=9),
            connect=_portion(connections.room_for_new(self._to_connect), reply_bound=50, labels=12),
            summarise=Portion(records=20),
        )

    async def read(self, episodes: Sequence[Episode]) -> Extraction:
        return await extraction.extract(self._ask, episodes, self._to_read)

    async def review(self, episodes: Sequence[Episode], subjects: Sequence[Subject]) -> Review:
        return await review.review(self._ask, episodes, subjects, self._to_review)

    async def connect(self, new: Sequence[Fact], known: Sequence[Fact]) -> Connections:
        return await connections.connect(self._ask, new, known, self._to_connect)

    async def compare(self, runtime: Runtime, comparisons: Sequence[Comparison]) -> Compared:
        return await updates.compare(self._ask, comparisons, self._to_compare, self.origin)

    async def summarise(self, sessions: Mapping[int, Sequence[Episode]]) -> dict[int, Gist | None]:
        return await summaries.summarise(self._ask, sessions, self._to_summarise, self.origin)

    async def mark(self, said: Sequence[Said]) -> Marking:
        return await standing.mark(self._ask, said, self._to_mark)


def _portion(room: int, *, reply_bound: int, labels: int) -> Portion:
    """`reply_bound` records keep the reply short, and each has `labels` tokens beside its text."""
    return Portion(reply_bound, room * BYTES_PER_TOKEN, labels * BYTES_PER_TOKEN)
