"""Finds the subject and the verb of a clause."""

from collections.abc import Sequence
from dataclasses import dataclass

from stash.domain.english import lexicon
from stash.domain.english.lexicon import ADVERBS, AUXILIARIES, BE, DETERMINERS, PREPOSITIONS, Form
from stash.domain.english.words import Word, lowered

Words = Sequence[Word]

LONGEST_SUBJECT = 12
_SUBJECT_PRONOUNS = lexicon.entries("i we he she it they you there")
_FRONTED = lexicon.Phrases(
    lexicon.GRAMMAR["changes"].replace("as_of", ""),
    "currently recently lately right_now sometimes usually finally originally previously",
)
_FRONTING = PREPOSITIONS | {"when", "whenever", "while", "although", "though", "once", "starting"}
_BEFORE_NOUNS = DETERMINERS | PREPOSITIONS | {"'s", "and", "or", "new", "old", "last", "next"}
_ENDS_SUBJECT = lexicon.SUBORDINATORS | lexicon.PRONOUNS | lexicon.CONJUNCTIONS - {"and"}
_BETWEEN_VERBS = ADVERBS | {"not", "never", "no", "longer"}
_NOT_ADVERBS = {*lexicon.FREQUENCIES, "family", "assembly", "anomaly", "early", "friendly"}
_GOVERNING = lexicon.entries(
    lexicon.VERBS["reporting"] + " make ensure verify confirm let see help remember forget know"
)
_LIKELY = lexicon.entries(lexicon.VERBS["likely"])
_EITHER_NUMBER = lexicon.entries("people children staff data media men women")


@dataclass(frozen=True, slots=True)
class Clause:
    # A time or a setting that comes before the subject.
    fronted: Words
    # Empty in a note such as "Migrated billing to Postgres".
    subject: Words
    # Auxiliaries, adverbs and negations before the main verb.
    helpers: Words
    verb: Word
    rest: Words

    @property
    def words(self) -> list[Word]:
        return [*self.fronted, *self.subject, *self.helpers, self.verb, *self.rest]

    @property
    def finite(self) -> Word:
        """The verb that carries the tense."""
        verbs = (word for word in self.helpers if word.lower not in _BETWEEN_VERBS)
        return next(verbs, self.verb)

    @property
    def passive(self) -> bool:
        helped = any(word.lower in BE or word.verb == "get" for word in self.helpers)
        return helped and not self.verb.lower.endswith("ing") and self.verb.lower not in BE

    @property
    def progressive(self) -> bool:
        return self.verb.lower.endswith("ing") and any(word.lower in BE for word in self.helpers)

    @property
    def perfect(self) -> bool:
        return self.finite is not self.verb and self.finite.verb == "have"

    @property
    def past(self) -> bool:
        return is_past(self.finite) and self.finite.lower != "cost"


def is_past(word: Word) -> bool:
    if word.form:
        return Form.PAST in word.form
    return word.lower == "were" or (
        word.text.endswith("ed") and word.text.islower() and len(word.text) > 4
    )


def parse_clause(words: Words) -> Clause | None:
    """The words as a statement, or None for a fragment, an order or a question."""
    start = _after_fronted(words)
    fronted, words = words[:start], words[start:]
    if not words or words[0].lower in AUXILIARIES - {"will", "may"}:
        return None
    opening = words[skip_adverbs(words, 0) :]
    at = (
        None
        if 0 < len(opening) < len(words) and opening[0].text.islower() and is_past(opening[0])
        else _find_verb(words)
    )
    if at and is_past(words[0]) and words[at].verb in lexicon.NOUNLIKE_VERBS:
        at = None  # "Added retry logic to the sender"
    if at is None:
        if len(opening) < 2 or not is_past(opening[0]) or Form.PLAIN in opening[0].form:
            return None
        return with_subject((), words, fronted)
    at = _before_adverbs(words, at)
    return with_subject(words[:at], words[at:], fronted)


def with_subject(subject: Words, predicate: Words, fronted: Words = ()) -> Clause:
    """The clause whose predicate starts at its first verb, or at the adverbs before that."""
    at = min(skip_adverbs(predicate, 0), len(predicate) - 1)
    while (after := skip_adverbs(predicate, at + 1)) < len(predicate):
        if not _helps(predicate[at], predicate[after:]):
            break
        at = after
    return Clause(fronted, subject, predicate[:at], predicate[at], predicate[at + 1 :])


def skip_adverbs(words: Words, at: int) -> int:
    while at < len(words) and (words[at].lower in _BETWEEN_VERBS or _is_manner(words, at)):
        if words[at].lower == "no" and lowered(words[at + 1 : at + 2]) != ["longer"]:
            break
        at += 1
    return at


def _before_adverbs(words: Words, at: int) -> int:
    while at > 1 and (words[at - 1].lower in _BETWEEN_VERBS or _is_manner(words, at - 1)):
        at -= 1
    return at


def _is_manner(words: Words, at: int) -> bool:
    """A word such as "slowly" in front of a verb."""
    word = words[at]
    adverb = word.text.endswith("ly") and word.text.islower() and not word.form
    verb_follows = at + 1 < len(words) and bool(words[at + 1].form)
    return adverb and verb_follows and word.lower not in _NOT_ADVERBS


def _helps(helper: Word, following: Words) -> bool:
    verb = following[0]
    if not verb.text.islower():
        return False
    participle = Form.PARTICIPLE in verb.form or (not verb.form and is_past(verb))
    if helper.lower in BE:
        if verb.lower.endswith("ing") and verb.lower not in lexicon.PRONOUNS:
            return bool(verb.form) or verb.lower == "being"
        return (participle and Form.PLAIN not in verb.form) or (participle and len(following) > 1)
    if helper.verb in ("have", "get"):
        return participle
    if helper.verb == "do":
        return verb.lower not in DETERMINERS and (Form.PLAIN in verb.form or helper.end == verb.end)
    return helper.lower in AUXILIARIES


def _after_fronted(words: Words) -> int:
    plain = lowered(words)
    at = 0
    while at < len(words):
        if words[at].date or (plain[at] == "," and at):
            at += 1
        elif length := _FRONTED.length_at(plain, at):
            at += length
        elif plain[at] in _FRONTING:
            ends = (
                end
                for end in range(at + 2, min(len(words), at + 16))
                if plain[end] == ","
                or (plain[at] in PREPOSITIONS and _opens_subject(words, end) and "," not in plain)
            )
            end = next(ends, None)
            if end is None:
                return at
            at = end
        else:
            break
    return at


def _opens_subject(words: Words, at: int) -> bool:
    opener = words[at].lower in ("i", "we", "the", "my", "our")
    return opener and words[at - 1].lower not in PREPOSITIONS


def _find_verb(words: Words) -> int | None:
    first = words[0]
    if first.lower in _SUBJECT_PRONOUNS and lowered(words[1:2]) != ["and"]:
        at = skip_adverbs(words, 1)
        is_verb = at < len(words) and words[at].text.isalpha() and words[at].text.islower()
        return at if is_verb and not _is_small(words[at]) else None
    if (_is_small(first) and first.lower not in DETERMINERS) or _is_order(words):
        return None
    best: int | None = None
    commas = 0
    for at, word in enumerate(words[: LONGEST_SUBJECT + 1]):
        if at == 0:
            continue
        if word.text in AUXILIARIES and word.text != "am" and commas % 2 == 0:
            return at
        commas += word.text == ","
        if _ends_subject(words, at, best is not None):
            break
        if commas % 2 == 0 and _agrees(words, at) and (best is None or _outranks(words, at, best)):
            best = at
            if word.verb not in lexicon.NOUNLIKE_VERBS and not is_past(word):
                break
    return best if best is not None else _guess_verb(words)


def _is_small(word: Word) -> bool:
    return word.lower in lexicon.FUNCTION_WORDS and word.lower not in AUXILIARIES | {"like"}


def _is_order(words: Words) -> bool:
    first = words[0]
    adverb = first.lower.endswith("ly") and first.lower not in lexicon.FREQUENCIES
    if first.lower in ("always", "never", "please") or (
        adverb and words[1:] and words[1].form == Form.PLAIN
    ):
        return True
    if first.form != Form.PLAIN or first.lower in lexicon.NOUNLIKE_VERBS | {"support"}:
        return False
    # "Write access is", "Pull requests need": a verb that only qualifies a noun.
    if len(words) < 4 or _is_small(words[1]) or first.lower in _GOVERNING:
        return True
    plural = words[1].lower.endswith("s") and words[2].form == Form.PLAIN
    return not (
        words[2].text in AUXILIARIES or (plural and words[2].verb not in lexicon.NOUNLIKE_VERBS)
    )


def _ends_subject(words: Words, at: int, verb_seen: bool) -> bool:
    word, before = words[at].lower, words[at - 1].lower
    if words[at].text == "I" and before == "and" and not verb_seen:
        return False
    if word in DETERMINERS and words[at].text.islower():
        if at == 1 and words[0].form == Form.GERUND:
            return False
        opens_phrase = before not in PREPOSITIONS and before not in (",", "and", "all")
        return opens_phrase and lowered(words[at : at + 2]) != ["no", "longer"]
    if verb_seen and word in ("and", ",", "after", "before", "since", "until", "as", "to"):
        return word != "to" or is_past(words[at - 1])
    return (word in _ENDS_SUBJECT and words[at].text != word.upper()) or word in ("i", ":", "=")


def _agrees(words: Words, at: int) -> bool:
    """Whether the word could be a verb whose subject is all that comes before it."""
    word = words[at]
    if not word.form or not word.text.islower() or word.attached:
        return False
    at = _before_adverbs(words, at)
    before = words[at - 1]
    if before.lower in _BEFORE_NOUNS and not (at > 1 and before.text == "A"):
        return at == 1 and before.lower in ("this", "that") and Form.PLAIN not in word.form
    if is_past(word):
        return True
    if word.verb in lexicon.NOUNLIKE_VERBS and lowered(words[at + 1 : at + 2]) == ["of"]:
        return False
    plain = lowered(words[:at])
    head = next((words[n - 1] for n in range(1, at) if plain[n] in PREPOSITIONS), before)
    either = head.lower in _EITHER_NUMBER or head.lower.endswith("ics") or "and" in plain
    plural = head.lower.endswith("s") and not head.lower.endswith(("ss", "us", "is"))
    if Form.THIRD_PERSON in word.form:
        return either or not plural or head.is_name
    return Form.PLAIN in word.form and (plural or either)


def _outranks(words: Words, at: int, best: int) -> bool:
    """Whether the word is the verb, and the earlier candidate part of its subject."""
    word, after_best = words[at], words[best + 1]
    if is_past(words[best]):
        return after_best.lower == "by" and not is_past(word)
    adjacent = skip_adverbs(words, best + 1) == at
    if not adjacent and after_best.lower not in ("for", "of"):
        return False
    return is_past(word) or word.verb in _LIKELY or word.verb not in lexicon.NOUNLIKE_VERBS


def _guess_verb(words: Words) -> int | None:
    """A word that no list has, which stands and ends as a verb would."""
    if words[0].form and words[0].lower not in lexicon.NOUNLIKE_VERBS:
        return None
    for at in range(1, min(len(words) - 1, 6)):
        word, after = words[at], words[at + 1]
        if _is_small(word) or (word.is_mark and word.lower != "'s"):
            if word.lower != "'s":
                return None
        elif (
            word.text.isalpha()
            and word.text.islower()
            and word.lower.endswith(("s", "ed"))
            and words[at - 1].lower not in _BEFORE_NOUNS
            and (
                after.lower in DETERMINERS
                or after.is_name
                or after.text[0].isdigit()
                or ((words[0].lower == "the" or is_past(word)) and after.lower != "of")
            )
        ):
            return at
    return None
