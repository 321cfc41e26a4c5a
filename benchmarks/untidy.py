"""A conversation rewritten by rule as people type in a messenger, to test robustness.

Turns become bursts of short messages with typing mistakes and uneven gaps. Questions get misspelt
names and numeric dates. Of an evidence turn, the messages that share most words with the question
and its answer count as evidence.
"""

import random
import re
from dataclasses import replace
from datetime import date, timedelta

from benchmarks.datasets import Conversation, Question, Turn
from stash.recall.terms import terms

TYPO_RATE = 0.05
MISSPELT_NAME_RATE = 0.25

_BREAK = re.compile(r"(?<=[.!?])\s+(?!\[)|,\s+(?=(?:and|but|so|which)\b)|\s+-\s+")
_MONTHS = [date(2000, month, 1).strftime("%B") for month in range(1, 13)]
_MONTH = "|".join(_MONTHS)
_DATE = re.compile(rf"(?:(\d\d?) ({_MONTH})|({_MONTH}) (\d\d?)),? (\d{{4}})")


def untidy(conversation: Conversation) -> Conversation:
    chance = random.Random(conversation.name)
    names = {turn.speaker for turn in conversation.turns if turn.speaker}
    bursts = {turn.ref: _burst(turn) for turn in conversation.turns}
    turns: list[Turn] = []
    for turn in conversation.turns:
        for part, text in enumerate(bursts[turn.ref]):
            follows = turns and turns[-1].session == turn.session
            gap = timedelta(seconds=chance.expovariate(1 / (20 if part else 240)))
            at = turns[-1].occurred_at + gap if follows else turn.occurred_at
            content = f"{turn.speaker}: {_typed(text, chance)}"
            turns.append(replace(turn, ref=f"{turn.ref}.{part}", content=content, occurred_at=at))
    questions = [
        replace(
            question,
            text=_asked(question.text, names, chance),
            evidence=frozenset(_evidence(question, bursts)),
        )
        for question in conversation.questions
    ]
    return Conversation(f"{conversation.name}-untidy", turns, questions)


def _burst(turn: Turn) -> list[str]:
    text = turn.content.removeprefix(f"{turn.speaker}: ")
    return [part for part in _BREAK.split(text) if part.strip()] or [text]


def _evidence(question: Question, bursts: dict[str, list[str]]) -> list[str]:
    wanted = set(terms(f"{question.text} {question.answer}"))
    refs = []
    for ref in question.evidence:
        shared = [(len(wanted.intersection(terms(text))), len(text)) for text in bursts[ref]]
        best = max(shared)
        refs += [f"{ref}.{at}" for at, share in enumerate(shared) if share == best or share[0] > 1]
    return refs


def _typed(text: str, chance: random.Random) -> str:
    def word(match: re.Match[str]) -> str:
        return _slip(match[0], chance) if chance.random() < TYPO_RATE else match[0]

    text = re.sub(r"[A-Za-z]{4,}", word, text)
    return text.lower().rstrip(".!").replace("'", "") if chance.random() < 0.5 else text


def _asked(text: str, names: set[str], chance: random.Random) -> str:
    def numeric(match: re.Match[str]) -> str:
        day, month = int(match[1] or match[4]), _MONTHS.index(match[2] or match[3]) + 1
        return f"{day:02}.{month:02}.{match[5]}"

    for name in sorted(names):
        if chance.random() < MISSPELT_NAME_RATE:
            text = text.replace(name, _slip(name, chance))
    return _DATE.sub(numeric, text)


def _slip(word: str, chance: random.Random) -> str:
    """One letter dropped, doubled, swapped with the next or replaced."""
    at = chance.randrange(1, len(word) - 1)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    return chance.choice(
        [
            before + after,
            before + letter * 2 + after,
            before + after[0] + letter + after[1:],
            before + chance.choice("aeioustn") + after,
        ]
    )
