"""Reads the statements of an episode, an assertion or a caller's claim."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice, pairwise

from stash.domain.english import chatter, lexicon
from stash.domain.english.attribution import Attributed, attribute
from stash.domain.english.clauses import Clause, Words, parse_clause
from stash.domain.english.connectives import Link, Part, split_parts
from stash.domain.english.lexicon import GRAMMAR, Phrases, entries
from stash.domain.english.normal_form import is_noun, property_words
from stash.domain.english.periods import relative_dates
from stash.domain.english.pronouns import Voice, resolve_subject
from stash.domain.english.triples import capitalised, entity_name, to_statement
from stash.domain.english.words import (
    Word,
    denies,
    in_english,
    is_question,
    is_tentative,
    is_unsure,
    join_words,
    lowered,
    split_words,
    terms,
)
from stash.domain.episodes import Claim
from stash.domain.sentences import LONGEST, Sentence
from stash.domain.statements import MARK, MENTIONED, Cause, Reading, Statement

# A long document is for recall; it must not flood the facts.
MOST_STATEMENTS = 200
MOST_SENTENCES = 2000
# The property of an assertion that the rules cannot take apart.
STATES = "states"

_LABEL = re.compile(r"[*_\[]{0,2}([^\W\d][\w .'’-]{0,40}?)[*_\]]{0,2}:[*_]{0,2}(?:\s+|$)")
_TAG = re.compile(r"^\[[\w -]{1,20}\] +")
_LABELS, _CORRECTING, _UNSURE_LABELS = (
    entries(GRAMMAR[name]) for name in ("labels", "correcting_labels", "unsure_labels")
)
_LISTING = entries("use speak support depend rely know accept require need")
_FORWARD, _BACKWARD = (Phrases(GRAMMAR["causes"][name]) for name in ("forward", "backward"))


def read_episode(text: str, speaker: str | None, occurred_at: datetime) -> Reading:
    """Return what the text says is so. Plans, questions, chatter and pasted text give nothing."""
    reader = _Reader(speaker, occurred_at, chatter.is_conversation(text))
    previous = 0
    for sentence in islice(attribute(text, speaker), MOST_SENTENCES):
        if len(reader.statements) >= MOST_STATEMENTS:
            break
        # Nothing refers back past words that were forgotten, or carries on after them.
        cut, previous = MARK in text[previous : sentence.start], sentence.start
        if cut:
            reader.lose_track()
        if not (cut and sentence.text[0].islower()):
            reader.read(sentence)
    return Reading(list(reader.statements.values()), reader.causes)


def read_assertion(text: str, occurred_at: datetime, speaker: str | None = None) -> Statement:
    """Return one statement for a text that somebody vouches for, in any language."""
    read = read_episode(text, speaker, occurred_at).statements
    if len(read) == 1:
        return replace(read[0], content=text, quote=text, start=None)
    opening = " ".join(text[:LONGEST].split())
    entity = read[0].entity if read else " ".join(opening.split()[:3])
    return Statement(text, entity, STATES, opening, text, exclusive=False)


def read_claim(claim: Claim, quote: str, speaker: str | None, occurred_at: datetime) -> Statement:
    """Put a claim into words, and add any change or date that its quote tells of."""
    words, value = property_words(claim.property), set(terms(claim.value))
    wording = f"'s {' '.join(words)} is" if is_noun(words) else f" {' '.join(words)}"
    content = f"{claim.entity}{wording} {claim.value}."
    statement = Statement(content, claim.entity, claim.property, claim.value, quote, denies(words))
    statement = replace(statement, exclusive=claim.exclusive)
    if claim.confidence is not None:
        statement = replace(statement, confidence=claim.confidence)
    for read in read_episode(quote, speaker, occurred_at).statements:
        if value and value <= set(terms(read.value)) and not value <= set(terms(read.former or "")):
            return replace(statement, changed=read.changed, former=read.former, date=read.date)
    return replace(statement, tentative=is_tentative(quote))


def _dated_words(sentence: str, now: datetime) -> list[Word]:
    """Return the words, with each phrase such as "last week" made one word that gives its date."""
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


def _split_label(sentence: str) -> tuple[str, str]:
    """Return a label such as "Note:" or "Staging:", if there is one, and the rest."""
    sentence = _TAG.sub("", sentence)
    match = _LABEL.match(sentence)
    if not match or len(words := match[1].lower().split()) > 4:
        return "", sentence
    is_clause = words[-1] not in _LABELS and parse_clause(split_words(match[1]))
    return ("", sentence) if is_clause else (match[1].strip(), sentence[match.end() :])


class _Reader:
    """Follows a text sentence by sentence, keeping what pronouns and causes refer back to."""

    def __init__(self, speaker: str | None, now: datetime, conversational: bool) -> None:
        self._conversational = conversational
        self.statements: dict[str, Statement] = {}
        self.causes: list[Cause] = []
        self._voice = Voice(speaker)
        self._now = now
        # Where the sentence being read begins in the text.
        self._start = 0
        # The last clause read, for pronouns, and what it said, for "As a result, ...".
        self._clause: Clause | None = None
        self._said: Statement | None = None

    def lose_track(self) -> None:
        self._clause = self._said = None

    def read(self, attributed: Attributed) -> None:
        if attributed.speaker != self._voice.speaker:
            self._voice, self._clause = Voice(attributed.speaker), None
        label, sentence = _split_label(attributed.text)
        self._start = attributed.start + len(attributed.text) - len(sentence)
        readable = not (is_question(sentence) or sentence.rstrip("*").endswith(":"))
        words = _dated_words(sentence, self._now) if readable else []
        kind = label.lower().split()
        parts = split_parts(words) if words and in_english(words) else []
        if (
            not parts
            or _UNSURE_LABELS.intersection(kind)
            or chatter.is_code(words, parts[0].clause)
        ):
            self.lose_track()
            return
        setting: Words = ()
        if kind and kind[-1] not in _LABELS:
            # "Staging: ..." says where; a heading such as "Key Points: ..." says nothing.
            setting = split_words(f"For {label},") if len(kind) == 1 or not label.istitle() else ()
            short = len(parts) == 1 and not parts[0].clause and len(parts[0].words) <= 5
            if short and len(kind) > 1 and kind[-1] in lexicon.ATTRIBUTES:
                words = [*split_words(f"{label} is"), *parts[0].words]
                parts, setting = [Part(Link.NONE, parts[0].words, parse_clause(words))], ()
            elif kind[-1] in ("cause", "reason") and parts:
                parts[0], setting = replace(parts[0], link=Link.CAUSE), ()
        corrects = bool(_CORRECTING.intersection(kind)) or words[0].lower == "actually"
        self._read_parts(sentence, parts, setting, corrects)

    def _read_parts(self, sentence: str, parts: list[Part], setting: Words, corrects: bool) -> None:
        # "Because X, Y" gives the cause first.
        leading = len(parts) > 1 and parts[0].link is Link.CAUSE and parts[1].link is Link.AND
        if leading:
            parts[:2] = replace(parts[0], link=Link.NONE), replace(parts[1], link=Link.EFFECT)
        casual = self._conversational and bool(self._voice.speaker)
        unsure = False
        start = 0
        for index, part in enumerate(parts):
            start = start if part.continues or len(parts) == 1 else part.words[0].start
            end = len(sentence) if len(parts) == 1 else part.words[-1].end
            quote = Sentence(self._start + start, sentence[start:end])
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
        self, part: Part, written: Clause, quote: Sentence, setting: Words, corrects: bool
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
            statement = to_statement(item, quote.text, self._now)
            statement = replace(statement, start=quote.start, changed=statement.changed or corrects)
            if len(items) > 1:
                statement = replace(statement, exclusive=False)
            statement = self.statements.setdefault(statement.content, statement)
        return statement

    def _causes_within(self, clause: Clause, quote: Sentence) -> Iterator[Cause]:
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
                yield Cause(*((second, first) if backward else (first, second)), quote.text)

    def _mention(self, words: Words, quote: Sentence) -> Statement | None:
        if not chatter.is_nameable(words):
            return None
        content, name = capitalised(join_words(words)), entity_name(words)
        return Statement(content, name, MENTIONED, "", quote.text, event=True, start=quote.start)
