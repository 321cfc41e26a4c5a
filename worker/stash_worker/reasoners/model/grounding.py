"""Whether a model's own wording keeps to the texts that it was given."""

from collections.abc import Iterable

from stash.domain.english import sentences, terms
from stash_worker.reasoners.builtin.cues import AnalysedText


def is_grounded(text: str, grounds: Iterable[str], *, share: float) -> bool:
    """It adds no name or number, and at least this share of its terms are theirs."""
    known = {term for ground in grounds for term in terms(ground)}
    used = set(terms(text))
    names = {name for sentence in sentences(text) for name in AnalysedText(sentence).names}
    return bool(used) and names <= known and len(used & known) >= share * len(used)
