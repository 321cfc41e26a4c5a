"""Records' confidence before and after decay."""

from collections.abc import Mapping
from datetime import UTC, datetime

from stash.domain.confidence import Decay, Faded, Strength
from stash.settings import Settings
from stash.store.changes import Change


def fade(settings: Settings, strength: Strength) -> Faded:
    decay = Decay(settings.consolidation_window, settings.decay_factor, settings.expiry_threshold)
    return decay.fade(strength, datetime.now(UTC))


async def write(change: Change, strengths: Mapping[int, tuple[Strength, Faded]]) -> None:
    if strengths:
        rows = [
            {"id": record_id, **strength._asdict(), **faded._asdict()}
            for record_id, (strength, faded) in strengths.items()
        ]
        await change.run("strengths.write", ids=list(strengths), strengths=rows)
