"""What search knows of English: its small words, the shape of a question, and what is not it."""

import re
import tomllib
from enum import IntFlag, auto
from importlib.resources import files

_LISTS = tomllib.loads((files(__package__) / "lists/search.toml").read_text("utf-8"))

STOPWORDS = frozenset(_LISTS["stopwords"].split())
FILLER = frozenset(_LISTS["filler"].split())
FIRST_PERSON = frozenset({"i", "me", "my"})
_ONLY_ENGLISH = STOPWORDS.difference(_LISTS["foreign"]["shared"].split()) | {"not", "no", "yes"}
# How far each word shows that a text is in another language. A text needs 1, and 1 more for
# each English stopword in it.
FOREIGN_WORDS = dict.fromkeys(_LISTS["foreign"]["weak"].split(), 0.5)
FOREIGN_WORDS |= dict.fromkeys(_LISTS["foreign"]["telling"].split(), 1.0)
_ACCENTED_WORD, _ACCENTED_NAME = 0.75, 0.25

CLITIC = re.compile(r"(?:\b(?:ca|wo)n't|(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll)))\b")
ASKS_WHY = re.compile(r"\b(?:why|how come|reasons?|caused?)\b", re.IGNORECASE)
# These name a time with no date: the newest notes, and what lies ahead.
RECENT = re.compile(
    r"\b(?:recent(?:ly)?|lately|latest|newest|(?:last|previous) (?:time|session|conversation|notes)"
    r"|(?:left|leave) off|where were we|catch me up|what(?:['’]?s| is) new)\b",
    re.IGNORECASE,
)
AHEAD = re.compile(r"\b(?:upcoming|coming up)\b", re.IGNORECASE)


class Trait(IntFlag):
    """What ranking knows of a passage's wording. The values are stored."""

    ASKS = auto()
    TELLS_TIME = auto()
    NAMES = auto()
    PERSONAL = auto()
    RECOUNTS = auto()
    FOREIGN = auto()
    ONLY_ASKS = auto()


_SHOWN_BY = {
    Trait.ASKS: re.compile("[?？؟]"),
    Trait.TELLS_TIME: re.compile(
        r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|weekend|(?:week|month|year)s?"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july"
        r"|august|september|october|november|december|20\d\d)\b",
        re.IGNORECASE,
    ),
    # A capital in mid-sentence or a quoted title, but not "Thanks, Ada!" or "Hey Ada".
    Trait.NAMES: re.compile(r'\b[a-z]+ [A-Z][a-z]|"\w'),
    Trait.PERSONAL: re.compile(r"\b(?:i|im|ive|my|me|we|our)\b", re.IGNORECASE),
    Trait.RECOUNTS: re.compile(
        r"\b(?:i|we)(?:['’]?ve| have| just| recently| finally| also)* "
        r"(?:[a-z]+ed|got|went|had|made|took|bought|saw|met|won|found|been|did|lost|began)\b",
        re.IGNORECASE,
    ),
}
_SOUGHT_BY = {
    Trait.TELLS_TIME: re.compile(
        r"^\W*when\b|\bhow (?:long|many (?:day|week|month|year))"
        r"|\b(?:what|which) (?:year|month|day|date)\b"
    ),
    Trait.NAMES: re.compile(
        r"^\W*(?:who|where|which)\b"
        r"|\b(?:names?|called|titles?|cit(?:y|ies)|countr(?:y|ies)|books?|movies?|films?)\b"
    ),
}
# One sentence that ends in a question mark, or that opens as only a question does. A long one
# usually tells something on the way: "I moved to Porto in May, so which office is nearest?"
_BARE_QUESTION = re.compile(
    r"(?!.*[.!。！]\s|.*[。！\n])(?:\w+: )?(?:(?!.*\b(?:i['’]m|i['’]ve|so|but)\b).{1,100}[?？؟]"
    r"|(?:wh(?:at|ere|en|o|ich|y)|how)(?:['’]?s| (?:do|does|did|is|are|was|were|am))\b"
    r"[^.!:=]{1,100})",
    re.IGNORECASE,
)
_PROSE_WORD = re.compile(r"(?<![^\s(¿¡«“])[^\W\d_]+(?:'[^\W\d_]+)?(?=[,.;:!?)»”]*(?:\s|$))")
# Greek and every script after it, without the Latin of Vietnamese, symbols and emoji.
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1cff\u1f00-\u1fff\u3040-\ud7af]{2,}")


def traits_of(text: str) -> int:
    if is_foreign(text):  # The other signs are those of English.
        traits = Trait.FOREIGN + Trait.ASKS * bool(_SHOWN_BY[Trait.ASKS].search(text))
    else:
        traits = sum(trait for trait, sign in _SHOWN_BY.items() if sign.search(text))
    if len(text) < 150 and _BARE_QUESTION.fullmatch(text.strip()):
        traits |= Trait.ASKS | Trait.ONLY_ASKS
    return int(traits)


def traits_sought(query: str) -> int:
    """The traits of a likely answer: a time if the query asks when, a name if it asks who."""
    return sum(trait for trait, sign in _SOUGHT_BY.items() if sign.search(query.lower()))


def is_foreign(text: str) -> bool:
    """Whether a text is in another language. Code, names and a borrowed word do not make it so."""
    if not text.isascii() and 10 * sum(map(len, _OTHER_SCRIPT.findall(text))) >= len(text):
        return True
    evidence = 0.0
    for word in set(_PROSE_WORD.findall(text.replace("’", "'"))):
        lower = word.lower()
        if lower in _ONLY_ENGLISH:
            evidence -= 1
        elif lower in FOREIGN_WORDS and not word.isupper() and f"{word} " in text:
            evidence += FOREIGN_WORDS[lower] if word == lower or text.startswith(word) else 0.25
        elif not word.isascii() and len(word) > 2:
            evidence += _ACCENTED_WORD if word == lower else _ACCENTED_NAME
    return evidence >= 1


def in_first_person(text: str, name: str) -> str:
    """People say "I" of themselves, so "Where is Ada's car?" is nearest as "Where is my car?"."""
    pattern = rf"\b{re.escape(name.title())}(['’]s)?\b"
    return re.sub(pattern, lambda found: "my" if found[1] else "I", text)
