"""The local judge's findings. It only guesses, so they retire nothing by themselves."""

from collections.abc import Iterator, Sequence
from itertools import chain

from stash.domain.english import is_english
from stash.domain.records import Source
from stash.domain.remarks import is_remark
from stash.domain.updates import Status
from stash.providers.judge import Judge
from stash.recall import likeness
from stash.recall.terms import words
from stash.runtime import Runtime
from stash_worker.reasoners.comparisons import Compared, Comparison, Outdating

ORIGIN = "judge/1"
# The probabilities that the judge needs: to agree with a rule, to find that the nearest note is
# outdated, which it often is, and to find that of any other.
AGREES, OF_NEAREST, OF_OTHERS = 0.3, 0.5, 0.9


async def compare(runtime: Runtime, comparisons: Sequence[Comparison]) -> Compared:
    embed = likeness.embedder(runtime.index.local)
    judge = runtime.judge
    found = await judge.each(lambda pair: list(_findings(judge, embed, pair)), comparisons)
    return Compared(list(chain.from_iterable(found)), ORIGIN)


def _findings(judge: Judge, embed: likeness.Embed, pair: Comparison) -> Iterator[Outdating]:
    old, new = pair.old, pair.new
    if pair.nomination_id:
        if (chance := judge.outdates(old.text, new.text)) >= AGREES:
            yield Outdating(pair, Source(old.id), Source(new.id), Status.AGREED, chance)
        return
    if not (is_english(old.text) and is_english(new.text)):
        return
    needed = OF_NEAREST if pair.is_nearest else OF_OTHERS
    for was, now, context, _ in likeness.pairings(old.text, new.text, embed):
        # What two people each say of themselves does not clash.
        if old.speaker != new.speaker and _is_personal(was.text) and old.speaker and new.speaker:
            continue
        if was.text == now.text or is_remark(was.text):
            continue
        if (chance := judge.outdates(was.text, context)) >= needed:
            yield Outdating(
                pair,
                Source(old.id, was.text, old.start + was.start),
                Source(new.id, now.text, new.start + now.start),
                Status.POSSIBLE,
                round(chance, 3),
            )


def _is_personal(sentence: str) -> bool:
    return not {"i", "me", "my"}.isdisjoint(words(sentence))
