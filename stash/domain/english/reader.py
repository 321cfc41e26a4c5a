"""Following a text sentence by sentence: who speaks, what is said, and what caused what."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from stash.domain.english import chatter, lexicon
from stash.domain.english.clauses import Clause, Words, parse_clause
from stash.domain.english.connectives import Link, Part, split_parts
from stash.domain.english.lexicon import GRAMMAR, Phrases, entries
from stash.domain.english.periods import relative_dates
from stash.domain.english.triples import capitalised, entity_name, to_statement
from stash.domain.english.voice import Voice, resolve_subject
from stash.domain.english.words import (
    Word,
    in_english,
    is_question,
    is_unsure,
    join_words,
    lowered,
    split_words,
)
from stash.domain.statements import MENTIONED, Cause, Statement

# Longer ones are not prose that these rules could read, and the limit keeps reading linear.
LONGEST_SENTENCE = 600

_LABEL = re.compile(r"[*_\[]{0,2}([^\W\d][\w .'’-]{0,40}?)[*_\]]{0,2}:[*_]{0,2}(?:\s+|$)")
_LABELS = entries(GRAMMAR["labels"])
_CORRECTING = entries(GRAMMAR["correcting_labels"])
_UNSURE_LABELS = entries(GRAMMAR["unsure_labels"])
_NOT_NAMES = lexicon.ATTRIBUTES.union(
    _LABELS,
    _UNSURE_LABELS,
    lexicon.VERB_FORMS,
    lexicon.FUNCTION_WORDS,
    *(entries(lexicon.MEANINGS[name]) for name in ("neutral", "periods", "settings")),
    entries("error warning frontend"),
)
_LISTING = entries("use speak support depend rely know accept require need")
_FORWARD = Phrases(GRAMMAR["causes"]["forward"])
_BACKWARD = Phrases(GRAMMAR["causes"]["backward"])


def dated_words(sentence: str, now: datetime) -> list[Word]:
    """The words, with each phrase such as "last week" made one word that gives its date."""
    words = split_words(sentence)
    for dated in relative_dates(sentence, now):
        inside = [at for at, word in enumerate(words) if dated.start <= word.start < dated.end]
        if not inside or words[inside[0]].start != dated.start:
            continue
        before = words[inside[0] - 1].lower if inside[0] else ""
        if before in ("few", "of", "than", "about") and dated.wording[0] != "t" and len(inside) > 2:
            continue
        bare = before in lexicon.PREPOSITIONS or before in ("starting", "effective")
        text = dated.wording if bare else f"{dated.preposition} {dated.wording}"
        words[inside[0] : inside[-1] + 1] = [
            Word(text, text.lower(), dated.start, dated.end, date=dated.date)
        ]
    return words


def _one_by_one(clause: Clause) -> list[Clause]:
    """ "Uses A, B and C" as a clause for each name, so that one can end without the others."""
    at = int(lowered(clause.rest[:1]) == ["on"])
    listed = clause.rest[at:]
    names = [word for word in listed if word.text not in (",", "and")]
    spaced = all("," in pair or "and" in pair for pair in pairwise(lowered(listed)))
    if clause.verb.verb not in _LISTING or "and" not in lowered(listed) or not spaced:
        return [clause]
    if not names or not all(word.is_name for word in names):
        return [clause]
    return [replace(clause, rest=[*clause.rest[:at], name]) for name in names]


class Reader:
    def __init__(self, speaker: str | None, now: datetime, conversational: bool) -> None:
        self._conversational = conversational
        self.statements: dict[str, Statement] = {}
        self.causes: list[Cause] = []
        self._voice = Voice(speaker)
        self._now = now
        # The last clause read, for pronouns, and what it said, for "As a result, ...".
        self._clause: Clause | None = None
        self._said: Statement | None = None

    def read(self, sentence: str) -> None:
        label, sentence = self._unlabelled(sentence) if len(sentence) > 2 else ("", "")
        introduces = sentence.rstrip("*").endswith(":")
        readable = len(sentence) <= LONGEST_SENTENCE and not (is_question(sentence) or introduces)
        words = dated_words(sentence, self._now) if readable else []
        kind = label.lower().split()
        if not words or not in_english(words) or _UNSURE_LABELS.intersection(kind):
            self._clause = self._said = None
            return
        parts = split_parts(words)
        setting: Words = ()
        if kind and kind[-1] not in _LABELS:
            # "Staging: ..." says where; a heading such as "Key Points: ..." says nothing.
            setting = split_words(f"For {label},") if len(kind) == 1 or not label.istitle() else ()
            if (
                len(kind) > 1
                and kind[-1] in lexicon.ATTRIBUTES
                and len(parts) == 1
                and not parts[0].clause
                and len(parts[0].words) <= 5
            ):
                words = [*split_words(f"{label} is"), *parts[0].words]
                parts, setting = [Part(Link.NONE, parts[0].words, parse_clause(words))], ()
            elif kind[-1] in ("cause", "reason") and parts:
                parts[0], setting = replace(parts[0], link=Link.CAUSE), ()
        corrects = bool(_CORRECTING.intersection(kind)) or words[0].lower == "actually"
        self._read_parts(sentence, parts, setting, corrects)

    def _unlabelled(self, sentence: str) -> tuple[str, str]:
        """A label such as "Note:", and the rest. A speaker's name is taken as who speaks."""
        match = _LABEL.match(sentence)
        if not match or len(match[1].split()) > 4:
            return "", sentence
        label, rest = match[1].strip(), sentence[match.end() :]
        plain = label.lower().split()
        speaks = label.casefold() == (self._voice.speaker or "").casefold()
        if (
            speaks or (not Voice(label).named or (label.istitle() and _NOT_NAMES.isdisjoint(plain)))
        ) and (len(plain) < 3 or speaks):
            self._voice, self._clause = Voice(label), None
            return self._unlabelled(rest) if len(rest) < LONGEST_SENTENCE else ("", rest)
        clause = parse_clause(split_words(label))
        return ("", sentence) if clause and plain[-1] not in _LABELS else (label, rest)

    def _read_parts(self, sentence: str, parts: list[Part], setting: Words, corrects: bool) -> None:
        # "Because X, Y" gives the cause first.
        leading = len(parts) > 1 and parts[0].link is Link.CAUSE and parts[1].link is Link.AND
        if leading:
            parts[:2] = replace(parts[0], link=Link.NONE), replace(parts[1], link=Link.EFFECT)
        casual = self._conversational and bool(self._voice.speaker)
        unsure = False
        start = 0
        for index, part in enumerate(parts):
            start = start if part.continues else part.words[0].start
            quote = sentence if len(parts) == 1 else sentence[start : part.words[-1].end]
            hangs_on = unsure and (part.link is not Link.NONE or part.continues)
            unsure = hangs_on or self._is_unsure(part)
            said = None
            if part.clause and not unsure:
                said = self._state(part, part.clause, quote, setting, corrects)
            elif not (unsure or casual) and (
                part.link in (Link.CAUSE, Link.EFFECT) or (leading and not index)
            ):
                said = self._mention(part.words, quote)
            if not part.clause or unsure:
                self._clause = None
            if said and self._said and part.link in (Link.CAUSE, Link.EFFECT):
                ends = (said, self._said) if part.link is Link.CAUSE else (self._said, said)
                self.causes.append(Cause(*ends, sentence))
            if part.link is not Link.CAUSE or not said:
                self._said = said

    def _is_unsure(self, part: Part) -> bool:
        if not part.clause:
            return is_unsure(part.words)
        ahead = any(word.date and word.date > self._now for word in part.words)
        fixed = part.clause.verb.lower in lexicon.BE or part.clause.passive or part.clause.past
        purpose = part.link is Link.EFFECT and part.clause.finite.lower == "can"
        return (ahead and not fixed) or purpose or chatter.is_hearsay_or_plan(part.clause)

    def _state(
        self, part: Part, written: Clause, quote: str, setting: Words, corrects: bool
    ) -> Statement | None:
        if part.continues and self._clause:
            written = replace(written, subject=self._clause.subject)
        clause = self._clause = resolve_subject(written, self._clause)
        if not clause or chatter.says_nothing(clause):
            return None
        if self._conversational and self._voice.speaker and not chatter.is_worth_noting(clause):
            return None
        if not clause.subject and self._voice.named:
            first, *others = [*clause.helpers, clause.verb]
            *helpers, verb = [first.reworded(first.lower), *others]
            clause = replace(clause, subject=[Word("I", "i")], helpers=helpers, verb=verb)
        if setting and clause.subject and clause.subject[0].lower in ("the", "we", "our"):
            first, *others = clause.subject
            clause = replace(clause, subject=[first.reworded(first.lower), *others])
        clause = self._voice.reword(replace(clause, fronted=[*setting, *clause.fronted]))
        self.causes.extend(self._causes_within(clause, quote))
        items = _one_by_one(clause)
        for item in items:
            statement = to_statement(item, quote, self._now)
            if corrects:
                statement = replace(statement, changed=True)
            if len(items) > 1:
                statement = replace(statement, exclusive=False)
            statement = self.statements.setdefault(statement.content, statement)
        return statement

    def _causes_within(self, clause: Clause, quote: str) -> Iterator[Cause]:
        """The two ends of "X caused Y" or "Y was caused by X"."""
        if not lexicon.NEGATIONS.isdisjoint(lowered([*clause.helpers, *clause.rest[:1]])):
            return
        plain = [clause.verb.verb, *lowered(clause.rest)]
        subject, backward = clause.subject, _BACKWARD.length_at(plain)
        if clause.verb.lower in lexicon.BE:
            named = lowered(subject)
            backward = _BACKWARD.length_at(plain, 1) and 3
            if "of" in named and named[named.index("of") - 1] == "cause":
                subject, backward = subject[named.index("of") + 1 :], 1
        length = backward or (0 if clause.passive else _FORWARD.length_at(plain))
        if length:
            first = self._mention(subject, quote)
            second = self._mention(clause.rest[length - 1 :], quote)
            if first and second:
                yield Cause(second, first, quote) if backward else Cause(first, second, quote)

    def _mention(self, words: Words, quote: str) -> Statement | None:
        if not chatter.is_nameable(words):
            return None
        content = capitalised(join_words(words))
        return Statement(content, entity_name(words), MENTIONED, "", quote, event=True)
