"""The words that keyword search matches on, the same for stored text and for queries."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

from stash.domain.english.search import CLITIC, STOPWORDS

LONGEST_TERM = 100
# The term of every passage that is not in English. No word gives a term in capitals.
FOREIGN = "FOREIGN"

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces do not mark their words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f"
)
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# Python's \w leaves out the vowel signs of Indic scripts. An emoji is a word by itself.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+|[\u2600-\u27bf\U0001f300-\U0001faff]")
# Latin accents but not the breve of й, which is a letter of its own; Hebrew and Arabic vowel signs.
_ACCENTS = re.compile("(?!(?<=и)\u0306)[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0655]")
# Written so, a stopword is a name: rack A, the IT desk, The Who.
_CAPITALISED = re.compile(r"(?<=\w )(?!I\b)[A-Z][a-z]{0,4}\b|\b[A-Z]{2,3}\b")
_CHUNK = re.compile(r"""[^\s,;"`()\[\]{}<>]+""")
_EDGE_PUNCTUATION = ".:!?'*_-“”‘…"

_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+\S*)")
_SHORT_HASHES = range(7, 13)

# A word's script chooses its stemmer. All Latin letters get that of English.
_SCRIPTS = {
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    **{name.upper(): name for name in ("arabic", "armenian", "greek", "tamil")},
}
_stemmers = {name: Stemmer.Stemmer(name, 0) for name in ("english", *_SCRIPTS.values())}
# What Snowball leaves: Arabic "and the", and the prefixes and plurals of Hebrew.
_AFFIXES = re.compile(r"^[وف](?=[بك]?ال|لل)|^[ובהכלמש]+(?=\w{3})|(?<=\w{3})(?:ים|ות)$")
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Without letter case, accents and typographic variants."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    script = "" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
    with _stemming:
        return (
            str(_stemmers[_SCRIPTS.get(script, "english")].stemWord(_AFFIXES.sub("", word))) or word
        )


def stem_all(words: Iterable[str]) -> list[str]:
    """For guesses, which would push real words out of `stem`'s cache."""
    with _stemming:
        return list(_stemmers["english"].stemWords(words))


def words(text: str) -> list[str]:
    return _WORD.findall(CLITIC.sub("", fold(text)))


def terms(text: str) -> list[str]:
    """Distinct terms: stems, whole identifiers, and pairs of characters in unspaced scripts."""
    folded = CLITIC.sub("", fold(text))
    spaced = UNSPACED_RUN.sub(" ", folded)
    plain = [word[:LONGEST_TERM] for word in _WORD.findall(spaced)]
    found = [stem(word) for word in plain if word not in STOPWORDS]
    found += sorted(STOPWORDS.intersection(map(str.lower, _CAPITALISED.findall(text))))
    found += _identifiers(spaced)
    for run in UNSPACED_RUN.findall(folded):
        found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
    return list(dict.fromkeys(found or plain))


def quoted(term: str) -> str:
    """A term in a text-search expression, where it is never read as syntax."""
    return "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"


def other_spellings(term: str) -> list[str]:
    """Expressions for a version with and without its "v", and for a hash at any length."""
    if version := _VERSION.fullmatch(term):
        return [quoted(version[1]), quoted(f"v{version[1]}")]
    if _HASH.fullmatch(term):
        return [f"{quoted(term)}:*", *(quoted(term[:n]) for n in _SHORT_HASHES if n < len(term))]
    return []


def _identifiers(text: str) -> list[str]:
    """`qx-4471`, `libfoo.so.3` and `c++` as written, besides the words in them."""
    chunks = (chunk.strip(_EDGE_PUNCTUATION) for chunk in _CHUNK.findall(text))
    return [
        chunk[-LONGEST_TERM:]
        for chunk in chunks
        if not chunk.isalnum() and any(map(str.isalnum, chunk))
    ]
