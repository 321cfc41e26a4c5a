"""Whether a sentence reports work on a goal, or that it was reached."""

from rapidfuzz.distance import Levenshtein

from stash.domain.english import Form, stem, terms
from stash_worker.reasoners.base import Effect, Judgement
from stash_worker.reasoners.builtin import cues
from stash_worker.reasoners.builtin.cues import AnalysedText, is_past

# Shares of the goal's terms.
_ABOUT_IT = 0.4
_MOST_OF_IT = 0.6
_ALL_OF_IT = 0.75


def judge(sentence: AnalysedText, goal: AnalysedText) -> Judgement | None:
    share = sentence.share_of(goal.terms)
    if share < _ABOUT_IT or len(sentence.terms & goal.terms) < min(2, len(goal.terms)):
        return None
    if _reaches(sentence, goal):
        return Judgement(Effect.COMPLETE, 0.8)
    if (
        share < _MOST_OF_IT
        and stem(goal.lower[0]) not in sentence.terms
        and not sentence.has(cues.DONE)
    ):
        return None  # It only names something that the goal names too.
    reports_work = sentence.has(cues.DONE, cues.PARTIAL) or any(
        is_past(word) or word.form & Form.GERUND
        for word in sentence.words
        if word.lower not in goal.lower
    )
    return Judgement(Effect.PROGRESS, 0.4 + 0.3 * share) if reports_work else None


def _reaches(sentence: AnalysedText, goal: AnalysedText) -> bool:
    """Goals open with their verb: "Ship the importer" is reached by "shipped the importer"."""
    verb = stem(goal.lower[0])
    did_it = any(stem(word.lower) == verb and is_past(word) for word in sentence.words)
    return (
        (did_it or sentence.adds(cues.DONE, goal))
        and sentence.share_of(goal.terms - {verb}) >= _ALL_OF_IT
        and sentence.negated == goal.negated
        and not _is_about_another(sentence, goal, verb)
        and not sentence.adds(cues.PARTIAL, goal)
        and not sentence.adds(cues.TROUBLE, goal)
    )


def _is_about_another(sentence: AnalysedText, goal: AnalysedText, verb: str) -> bool:
    """It has another word in the place of one of the goal's: "search" for "billing", 15 for 16."""
    ignored = cues.DONE.terms | {verb}
    wanted, said = ([t for t in terms(each.text) if t not in ignored] for each in (goal, sentence))
    return any(
        edit.tag == "replace" and wanted[edit.src_pos] not in said
        for edit in Levenshtein.editops(wanted, said)
    )
