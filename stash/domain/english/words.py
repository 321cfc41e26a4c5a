"""Cuts English into sentences, words and stems. This is its only tokeniser."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import Stemmer

from stash.domain.english import lexicon
from stash.domain.english.lexicon import GRAMMAR, VERB_FORMS, Form, Phrases, entries
from stash.domain.sentences import LONGEST, Sentence, split_sentences

_WORD = re.compile(
    r"""`[^`\n]{1,200}`                       # inline code
    | https?://[^\s<>"]*[^\s<>".,;:!?)]
    | (?:(?<![\w.])(?:~?/|\.{1,2}/?|--?|[@\#+]))?  # how paths, flags and handles begin
      \w+(?:(?:[-./:@'’=+&]{1,3}|(?<=\d),(?=\d{3}))\w+)*(?:\+\+|\#|/)?
    | \S""",
    re.VERBOSE,
)
_CONTRACTION = re.compile(r"(.+?)(n['’]t|['’](?:s|m|re|ve|ll|d))|(can)(not)", re.IGNORECASE)
_FULL_FORMS = {
    **{"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"},
    **{"ca": "can", "wo": "will", "sha": "shall", "ai": "is"},
}
_UNPUNCTUATED = re.compile(r"(do|does|did|is|are|was|has|have|ca|wo)(nt)|(i)(m|ve)", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"^[ \t]*+(?:(```|~~~)(?s:.*?)(?:\1|\Z)|(?:#[ #]|[|>]|\$ |//).*)", re.MULTILINE
)
_LETTER = re.compile(r"\b([a-z]++) [A-Z]\.\s+(?=(\w+))")
_STOP_WORDS = lexicon.FUNCTION_WORDS | entries(GRAMMAR["fillers"])
_UNSURE = Phrases(GRAMMAR["hedges"], GRAMMAR["plans"])
_CHANGE_VERBS = Phrases(*(lexicon.VERBS[name] for name in ("changing", "ending", "resulting")))
_AFTER_IS = entries("a an the not no now so too really still always in at on from going")
_FOREIGN = entries(GRAMMAR["foreign"])
_SHORT = 200
_STEMMER = Stemmer.Stemmer("english", 0)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    lower: str
    # Where it stands in its sentence.
    start: int = 0
    end: int = 0
    # No space comes before it.
    attached: bool = False
    # Set when it stands for a phrase such as "last week".
    date: datetime | None = None

    @property
    def form(self) -> Form:
        return lexicon.form_of(self.lower)

    @property
    def verb(self) -> str:
        """The plain form if it is a known verb, and otherwise the word itself."""
        return VERB_FORMS.get(self.lower, (self.lower,))[0]

    @property
    def is_mark(self) -> bool:
        return len(self.text) == 1 and not self.text.isalnum()

    @property
    def is_name(self) -> bool:
        """Capitalised, or spelt as only identifiers are."""
        if self.lower in lexicon.FUNCTION_WORDS or self.is_mark:
            return False
        if self.text[0].isdigit():
            return len(self.text) > 4 and self.text.istitle()  # "1Password"
        return self.text != self.lower or not self.text.replace("-", "").isalpha()

    def reworded(self, text: str) -> "Word":
        return Word(text, text.lower(), self.start, self.end, self.attached and text == "'s")


def split_words(text: str) -> list[Word]:
    """Return the words and marks, with contractions written out and identifiers whole."""
    return list(_split(text) if len(text) <= _SHORT else _split.__wrapped__(text))


# The reader, the gates and the comparison each split the same sentences and names.
@lru_cache(maxsize=1024)
def _split(text: str) -> Sequence[Word]:
    words: list[Word] = []
    for match in _WORD.finditer(text):
        token, (start, end) = match[0], match.span()
        if token == "*":
            continue
        attached = start > 0 and not text[start - 1].isspace() and text[start - 1] != "*"
        parts = len(token) < 40 and (
            _CONTRACTION.fullmatch(token) or (token != "IM" and _UNPUNCTUATED.fullmatch(token))
        )
        if not parts:
            if token in "'’" and attached and words and words[-1].lower.endswith("s"):
                opened = any(word.text in "'‘" for word in words[-12:])
                words.append(Word(token, token if opened else "'s", start, end, True))
            else:
                words.append(Word(token, token.lower(), start, end, attached))
            continue
        host, ending = filter(None, parts.groups())
        ending = {"nt": "n't", "m": "'m", "ve": "'ve"}.get(ending, ending.lower().replace("’", "'"))
        if ending == "n't":
            host = _FULL_FORMS.get(host.lower(), host)
        elif ending == "'s" and host.lower() in lexicon.FUNCTION_WORDS | {"let"}:
            ending = "us" if host.lower() == "let" else "is"
        ending = _FULL_FORMS.get(ending, ending)
        words.append(Word(host, host.lower(), start, end, attached))
        words.append(Word(ending, ending, start, end, ending == "'s" or host.lower() == "can"))
    return [_told_from_possessive(words, at) for at in range(len(words))]


def _told_from_possessive(words: Sequence[Word], at: int) -> Word:
    """ "Nadia's been away" and "the build's not green" hold verbs."""
    word, following = words[at], words[at + 1].text if at + 1 < len(words) else ""
    contracted = word.text == "'s" or (word.text == "is" and at and word.end == words[at - 1].end)
    if contracted and following in ("been", "got"):
        return word.reworded("has")
    return word.reworded("is") if contracted and following in _AFTER_IS else word


def join_words(words: Sequence[Word]) -> str:
    return "".join(word.text if word.attached else " " + word.text for word in words).strip()


def lowered(words: Sequence[Word]) -> list[str]:
    return [word.lower for word in words]


def sentences(text: str) -> Iterator[str]:
    """Yield the text of each sentence of prose."""
    return (sentence.text for sentence in prose(text))


def prose(text: str) -> Iterator[Sentence]:
    """Yield the sentences of prose. Code, headings, tables and run-on lines are left out."""
    skipped = _NOT_PROSE.finditer(text)
    block = next(skipped, None)
    runs_on = False
    for sentence in split_sentences(text):
        while block and block.end() <= sentence.start:
            block = next(skipped, None)
        was_cut, runs_on = runs_on, len(sentence.text) >= LONGEST - 2
        if not (was_cut or runs_on or (block and block.start() <= sentence.start)):
            yield from _after_letters(sentence)


def _after_letters(sentence: Sentence) -> Iterator[Sentence]:
    """Cut after the "A." of "in rack A.", which only English tells from an initial."""
    start = 0
    for letter in _LETTER.finditer(sentence.text):
        small = letter[1] in lexicon.FUNCTION_WORDS or letter[1] in VERB_FORMS
        if not small or letter[2].lower() in lexicon.FUNCTION_WORDS:
            yield Sentence(sentence.start + start, sentence.text[start : letter.end()].rstrip())
            start = letter.end()
    yield Sentence(sentence.start + start, sentence.text[start:])


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The stem of a lower-case word. Numbers become digits, and identifiers stay whole."""
    word = word.strip("`")
    if word in lexicon.NUMBERS:
        return str(lexicon.NUMBERS[word])
    if not word.isalpha():
        return word.replace(",", "") if word[:1].isdigit() else word
    return str(_STEMMER.stemWord(VERB_FORMS.get(word, (word,))[0]))


def content_words(words: Sequence[Word]) -> list[Word]:
    """The words that carry meaning. A capital makes a label of a small word: "rack A", "in May"."""
    return [
        word
        for index, word in enumerate(words)
        if not word.is_mark
        and (
            word.lower not in _STOP_WORDS
            or word.text in ("US", "IT")
            or (word.text[0].isupper() and word.text != "I" and (index > 0 or len(words) == 1))
        )
    ]


def terms(text: str) -> list[str]:
    """The stems of a text's content words, in order."""
    return [stem(word.lower) for word in content_words(split_words(text))]


def denies(words: Sequence[str]) -> bool:
    return any(
        word in lexicon.NEGATIONS and following not in ("only", "just", ",")
        for word, following in zip(words, [*words[1:], ""], strict=False)
    )


def is_negated(text: str) -> bool:
    return denies(lowered(split_words(text)))


def is_unsure(words: Sequence[Word]) -> bool:
    """Whether the words hold a plan, a wish or a hedge, or open with a condition."""
    plain = lowered(words)
    return (
        any(word.text in lexicon.MODALS for word in words)
        or _UNSURE.occur_in(plain)
        or plain[:1] in (["if"], ["unless"])
    )


def is_tentative(text: str) -> bool:
    """Whether the text is a plan, a hedge, a condition or a question."""
    return is_question(text) or is_unsure(split_words(text))


def is_question(text: str) -> bool:
    return text.rstrip(" \n!\"'”’)*").endswith(("?", "？"))


def signals_change(text: str) -> bool:
    """Say whether the text has a word or a verb of change."""
    words = split_words(text)
    verbs = [word.verb if lexicon.is_past_form(word.lower) else word.lower + "?" for word in words]
    return lexicon.CHANGES.occur_in(lowered(words)) or _CHANGE_VERBS.occur_in(verbs)


def is_english(text: str) -> bool:
    return in_english(split_words(text))


def in_english(words: Sequence[Word]) -> bool:
    """False when more of the words belong to another language than to English."""
    plain = [word.lower for at, word in enumerate(words) if at == 0 or word.text == word.lower]
    english = sum(word in _STOP_WORDS or word in VERB_FORMS for word in plain)
    foreign = sum(word in _FOREIGN or (word.isalpha() and not word.isascii()) for word in plain[1:])
    # "Uma works" opens with a name, and "De server" with an article.
    first, second, *_ = *plain, "", ""
    opens_foreign = first in _FOREIGN and not (second in VERB_FORMS or second in _STOP_WORDS)
    latin = any(word.isascii() and word.isalnum() for word in plain)
    return english > foreign + opens_foreign or (latin and not (foreign or opens_foreign))
