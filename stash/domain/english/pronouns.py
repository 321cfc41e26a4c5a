"""Makes a clause stand alone, by naming who "I" is and, where it is safe, what a pronoun means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stash.domain.english import lexicon
from stash.domain.english.attribution import ROLES
from stash.domain.english.clauses import Clause, Words, is_past
from stash.domain.english.lexicon import Form
from stash.domain.english.periods import MONTHS, WEEKDAYS
from stash.domain.english.words import Word, lowered

_SINGULAR = {"am": "is", "have": "has", "do": "does"}
_THEY = {"i": "they", "me": "them", "my": "their", "mine": "theirs", "myself": "themselves"}
_GROUP = {"we": "they", "us": "them", "our": "their", "ours": "theirs", "ourselves": "themselves"}
_POINTING = lexicon.entries("it they he she this that these those there here its his her their")
_PEOPLE = lexicon.entries(lexicon.MEANINGS["several"]) | lexicon.entries(
    "mother father mom mum dad wife husband partner manager boss user"
)


@dataclass(frozen=True, slots=True)
class Voice:
    """Who is speaking."""

    speaker: str | None

    @property
    def named(self) -> bool:
        return bool(self.speaker) and (self.speaker or "").lower() not in ROLES

    def _name(self, word: Word) -> list[Word]:
        if self.speaker and self.named:
            return [word.reworded(self.speaker)]
        role = (self.speaker or "user").lower().replace("human", "user")
        return [word.reworded("the"), word.reworded(role)]

    def reword(self, clause: Clause) -> Clause:
        """The clause in the third person."""
        subject = lowered(clause.subject)
        own = subject in (["i"], ["we"])
        if subject == ["i"]:
            finite = clause.finite
            helpers = [_singular(word) if word is finite else word for word in clause.helpers]
            verb = _singular(finite) if clause.verb is finite else clause.verb
            clause = replace(clause, helpers=helpers, verb=verb)
        return replace(
            clause,
            fronted=self.reword_words(clause.fronted),
            subject=self.reword_words(clause.subject, in_subject=True),
            rest=self.reword_words(clause.rest, subject[0] if own else None),
        )

    def reword_words(
        self, words: Words, subject: str | None = None, in_subject: bool = False
    ) -> list[Word]:
        """Once the subject has named the speaker, the rest says "they"."""
        result: list[Word] = []
        after_i = False
        for word in words:
            mine = word.lower in _THEY and (word.lower != "mine" or result[-1:] != [])
            if after_i and word.lower not in lexicon.ADVERBS:
                after_i = False
                plural = {"am": "are", "was": "were"}.get(word.lower, word.text)
                result.append(word.reworded(plural) if subject == "i" else _singular(word))
            elif mine and (subject == "i" or word.lower == "myself"):
                result.append(word.reworded(_THEY[word.lower]))
            elif mine or (self.named and word.lower in ("our", "ours") and subject != "we"):
                result += self._name(word)
                if word.lower in ("my", "mine", "our", "ours"):
                    result.append(Word("'s", "'s", word.start, word.end, attached=True))
            elif self.named and word.lower in _GROUP and word.text != "US":
                if subject == "we":
                    result.append(word.reworded(_GROUP[word.lower]))
                else:
                    result += [*self._name(word), word.reworded("and"), word.reworded("others")]
            else:
                result.append(word)
            after_i = after_i or (word.lower == "i" and not in_subject)
        return result


def _singular(verb: Word) -> Word:
    if verb.lower in _SINGULAR:
        return replace(verb.reworded(_SINGULAR[verb.lower]), attached=False)
    plain = Form.PLAIN in verb.form or not (verb.form or verb.lower in lexicon.FUNCTION_WORDS)
    if plain and not is_past(verb) and verb.text.isalpha() and len(verb.text) > 1:
        return verb.reworded(lexicon.third_person(verb.lower))
    return verb


def resolve_subject(clause: Clause, before: Clause | None) -> Clause | None:
    """The clause with a name for its pronoun, or None if nothing safely gives one."""
    if not clause.subject or clause.subject[0].lower not in _POINTING:
        return clause
    pronoun, *owned = clause.subject
    if pronoun.text == "IT" or (pronoun.lower in ("this", "these") and _has_name(owned)):
        return clause
    if pronoun.lower == "there" and clause.verb.lower in lexicon.BE:
        specific = _has_name(clause.rest) or any(word.text[0].isdigit() for word in clause.rest)
        return clause if specific else None
    meant = _meant(pronoun.lower, clause, before) if before else None
    if not meant:
        return None
    if owned:
        meant = [*meant, Word("'s", "'s", attached=True), *owned]
    return replace(clause, subject=meant)


def _meant(pronoun: str, clause: Clause, before: Clause) -> Words | None:
    subject = before.subject
    if not subject or {*lowered(subject)} & {"i", "we", "and", "you", "there"}:
        return None
    person = _PEOPLE.intersection(lowered(subject)) or subject[-1].text.istitle()
    if pronoun in ("he", "she", "his", "her"):
        # A name after "in" or "at" is a place or a firm, so it cannot be the one meant.
        rivals = [
            word
            for previous, word in zip([before.verb, *before.rest], before.rest, strict=False)
            if word.lower not in (*WEEKDAYS, *MONTHS)
            if word.lower in _PEOPLE
            or (
                (word.text.istitle() and previous.lower not in ("in", "at", "on"))
                and not (previous.text.istitle() or before.verb.verb in ("move", "speak"))
            )
        ]
        return subject if person and not rivals else None
    plural = subject[-1].text.islower() and subject[-1].lower.endswith("s")
    if pronoun in ("it", "its") and not plural and not _PEOPLE.intersection(lowered(subject)):
        rest = lowered(before.rest)
        describes = before.verb.lower in lexicon.BE and not lexicon.PREPOSITIONS.intersection(rest)
        bare = all(
            word.date or word.text[0].isdigit() or word.lower in _BARE for word in before.rest
        )
        empty = clause.verb.lower in lexicon.BE or {"to", "that"} & {*lowered(clause.rest[1:])}
        return subject if (describes or bare) and (pronoun == "its" or not empty) else None
    return None


_BARE = lexicon.PREPOSITIONS | lexicon.PARTICLES | lexicon.ADVERBS | {"port", "version"}


def _has_name(words: Sequence[Word]) -> bool:
    return any(word.is_name for word in words)
