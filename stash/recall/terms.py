"""The words that keyword search matches on, the same for stored text and for queries."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files

import Stemmer

STOPWORDS = frozenset((files("stash.recall") / "stopwords.txt").read_text("utf-8").split())
LONGEST_TERM = 100

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces do not mark their words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# Python's \w leaves out the vowel signs of Indic scripts. An emoji is a word by itself.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+|[\u2600-\u27bf\U0001f300-\U0001faff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_CLITIC = re.compile(r"(?:\b(?:ca|wo)n't|(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll)))\b")
# Written so, a stopword is a name: rack A, the IT desk, The Who.
_CAPITALISED = re.compile(r"(?<=\w )(?!I\b)[A-Z][a-z]{0,4}\b|\b[A-Z]{2,3}\b")
_CHUNK = re.compile(r"""[^\s,;"`()\[\]{}<>]+""")
_EDGE_PUNCTUATION = ".:!?'*_-“”‘…"

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Without letter case, accents and typographic variants."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def stem_all(words: Iterable[str]) -> list[str]:
    """For guesses, which would push real words out of `stem`'s cache."""
    with _stemming:
        return list(_stemmer.stemWords(words))


def words(text: str) -> list[str]:
    return _WORD.findall(_CLITIC.sub("", fold(text)))


def terms(text: str) -> list[str]:
    """Distinct terms: stems, whole identifiers, and pairs of characters in unspaced scripts."""
    folded = _CLITIC.sub("", fold(text))
    spaced = _UNSPACED_RUN.sub(" ", folded)
    plain = [word[:LONGEST_TERM] for word in _WORD.findall(spaced)]
    found = [stem(word) for word in plain if word not in STOPWORDS]
    found += sorted(STOPWORDS.intersection(map(str.lower, _CAPITALISED.findall(text))))
    found += _identifiers(spaced)
    for run in _UNSPACED_RUN.findall(folded):
        found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
    return list(dict.fromkeys(found or plain))


def _identifiers(text: str) -> list[str]:
    """`qx-4471`, `libfoo.so.3` and `c++` as written, besides the words in them."""
    chunks = (chunk.strip(_EDGE_PUNCTUATION) for chunk in _CHUNK.findall(text))
    return [
        chunk[-LONGEST_TERM:]
        for chunk in chunks
        if not chunk.isalnum() and any(map(str.isalnum, chunk))
    ]
