"""Whether a sentence reports a known failure happening again."""

from collections.abc import Callable

from stash_worker.reasoners.base import Effect, Judgement
from stash_worker.reasoners.builtin import cues
from stash_worker.reasoners.builtin.cues import AnalysedText

Cosine = Callable[[str, str], float]

_MOST = 0.6
_SAME_INCIDENT_COSINE = 0.6


def judge(
    sentence: AnalysedText, attempt: AnalysedText, reason: AnalysedText, cosine: Cosine
) -> Judgement | None:
    what = attempt.terms - cues.TROUBLE.terms
    why = reason.terms - cues.TROUBLE.terms
    if len(sentence.terms & (what | why)) < 2 or not _reports_trouble(sentence):
        return None
    mentions_reason = not sentence.terms.isdisjoint(why - what)
    if sentence.has(cues.CAUSING) and not mentions_reason:
        return None  # The same symptom, with a cause of its own.
    linked = mentions_reason or sentence.has(cues.AGAIN)
    repeats = (
        (sentence.share_of(why) >= _MOST and len(sentence.terms & why) >= 2)
        or (sentence.share_of(what) >= _MOST and (linked or attempt.terms <= sentence.terms))
        or (
            linked
            and cosine(sentence.text, f"{attempt.text}. {reason.text}") >= _SAME_INCIDENT_COSINE
        )
    )
    return Judgement(Effect.REPEAT, 0.7) if repeats else None


def _reports_trouble(sentence: AnalysedText) -> bool:
    is_advice = cues.ADVICE.length_at(sentence.lower) > 0
    return sentence.has(cues.TROUBLE, cues.AGAIN) and not (is_advice or sentence.has(cues.RELIEF))
