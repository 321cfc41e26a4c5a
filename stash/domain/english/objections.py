"""Notices when a sentence has a statement's words and still does not say it."""

import re

from stash.domain.english import lexicon
from stash.domain.english.words import (
    is_english,
    is_negated,
    is_question,
    is_tentative,
    signals_change,
    split_words,
    terms,
)
from stash.domain.statements import Statement

_CLAUSE_END = re.compile(r"[,;:] | [-–—] |\b(?:and|but|so|while|because|(?:al)?though)\b", re.I)


def objection(statement: Statement, sentence: str, *, check_subject: bool) -> str | None:
    """Return the reason, if the sentence asks, plans or denies it, or says it of another."""
    said = set(terms(statement.content))
    wanted = set(terms(statement.value)) or said
    clause = max(
        _CLAUSE_END.split(sentence),
        key=lambda clause: (len(wanted & {*terms(clause)}), len(said & {*terms(clause)})),
    )
    first, second, *_ = split_words(f"{clause} . .")
    verb_follows = second.form or second.lower in lexicon.AUXILIARIES
    if check_subject and first.is_name and verb_follows and said.isdisjoint(terms(first.text)):
        referred = {*terms(statement.entity)} & {*terms(clause)}
        if not referred and not re.search(
            r"\b(?:me|my|us|our|hi[ms]|her|its?|the(?:m|ir))\b", clause
        ):
            return "insufficient: the episode says this of something else."
    unsure = statement.tentative or is_tentative(clause)
    if is_question(sentence) or (unsure and not is_tentative(statement.content)):
        return "insufficient: the episode puts it as a plan, a guess or a question."
    off = statement.value.lower() == "false" and "false" not in sentence.lower()
    denial = off or statement.negated or is_negated(statement.content)
    if is_negated(clause) and not denial and statement.value.lower() not in ("false", "none"):
        return "contradicted: the episode denies it."
    if denial and is_english(sentence) and not (is_negated(sentence) or signals_change(sentence)):
        return "contradicted: the episode affirms it."
    return None
