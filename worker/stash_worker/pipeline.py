"""The stages, in the order in which they take their turns."""

from stash_worker import queue
from stash_worker.reasoners.base import Reasoner
from stash_worker.stage import Stage
from stash_worker.stages import (
    communities,
    connections,
    facts,
    failures,
    hypotheses,
    review,
    similarity,
    standing,
    summaries,
    updates,
)


def pipeline(reasoner: Reasoner) -> list[Stage]:
    return [
        facts.stage(reasoner),
        review.stage(reasoner),
        review.UPKEEP,
        failures.STAGE,
        connections.stage(reasoner),
        *connections.UPKEEP,
        hypotheses.STAGE,
        standing.UPKEEP,
        summaries.SESSIONS,
        summaries.stage(reasoner),
        similarity.STAGE,
        communities.STAGE,
        queue.STAGE,
        standing.stage(reasoner),
        updates.stage(reasoner),
    ]
