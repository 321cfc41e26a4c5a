"""Works out whose words each sentence is: the speaker's, a named person's, or pasted text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stash.domain.english import lexicon
from stash.domain.english.lexicon import GRAMMAR, MEANINGS, Phrases, entries
from stash.domain.english.words import lowered, prose, split_words, stem
from stash.domain.sentences import Sentence

ROLES = entries("user assistant agent system tool human")

_LISTS = GRAMMAR["pasting"]
_REPORTING, _HANDLING, _TEXTS, _POINTING, _KEEPING, _PRETENDING = (
    Phrases(_LISTS[name])
    for name in ("reporting", "handling", "texts", "pointing", "keeping", "pretending")
)
_HEADINGS = " ".join(
    [GRAMMAR["labels"], GRAMMAR["unsure_labels"], GRAMMAR["openers"], GRAMMAR["headings"]]
    + [MEANINGS[name] for name in ("attributes", "neutral", "periods", "settings")]
)
_NOT_NAMES = lexicon.FUNCTION_WORDS.union(lexicon.VERB_FORMS, lexicon.ADVERBS, entries(_HEADINGS))

_CLOCK = r"[\[(]?(?:[\d/.-]{6,10},? )?\d\d?:\d\d(?::\d\d)?(?: ?[APap][Mm])?[\])]?"
_NAME = r"[*_\[@]{0,2}(?P<name>[^\W\d][\w.'’-]{0,30}(?: [^\W\d][\w.'’-]{0,30}){0,2}?)[*_\]]{0,2}"
_COLON = r":[*_]{0,2}(?:\s+|$)"
_LABEL = re.compile(_NAME + _COLON)
# These can only be the turns of a chat log, or say who wrote a note.
_TURNS = [
    re.compile(pattern)
    for pattern in (
        rf"{_CLOCK} (?:- )?{_NAME}{_COLON}",
        rf"{_NAME},? +(?:— )?(?:Today at )?{_CLOCK}(?:{_COLON}|$)",
        rf"(?:{_CLOCK} )?<{_NAME}> (?!.*</)",
        rf"(?i:authors?:|by:|written by:?) [\"'\[]*{_NAME}[\"'\]]*$",
    )
]
_QUOTATION = re.compile(r"""(?<![^\s:(])["“](?=\S)[^"“”]{1,4000}["”]""")
_DELIMITED = re.compile(r"""\s*(?:["“>]|```)""")
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|me|mine|myself|we|our)\b", re.IGNORECASE)
_SALUTATION = re.compile(
    r"(?:Dear|Hi|Hello|Hey) (?!Claude|ChatGPT|Gemini|there)[\w .'-]{1,30}[,:]"
    r"|(?:From|Subject|Fwd?|Re): .*|.*(?i:forwarded|original) (?i:message).*"
)
# These come after the text that they show to be a letter or a sample.
_SIGNATURE = re.compile(
    r"^(?:\w+ )?(?:best|regards|wishes|cheers|thanks|sincerely|love),\s+(\w+)[\w .]{0,30}$"
    rf"|\b(?:{'|'.join(_LISTS['handling'].split())})\b[\w ]{{0,30}} above\b",
    re.IGNORECASE | re.MULTILINE,
)


class Attributed(NamedTuple):
    """A sentence, without the label that names its speaker."""

    start: int
    text: str
    speaker: str | None
    # It is the word of whoever stored the episode.
    own: bool


def own_sentences(text: str, speaker: str | None = None) -> Iterator[Sentence]:
    """Yield the sentences that are the speaker's own words, and not pasted, quoted or code."""
    return (Sentence(one.start, one.text) for one in attribute(text, speaker) if one.own)


def attribute(text: str, speaker: str | None) -> Iterator[Attributed]:
    """Yield each sentence with its speaker. Pasted text and an unknown "I" are left out."""
    selves = {"user", "human", "me", (speaker or "user").casefold()}
    signed = (m.end() for m in _SIGNATURE.finditer(text) if (m[1] or "").casefold() not in selves)
    unknown_until, pasted = max(signed, default=0), False
    voice, certain = speaker, True
    for start, sentence in _unquoted(text):
        if turn := _turn(sentence, selves):
            name, length, certain = turn
            voice = speaker if name.casefold() == "me" else name
            start, sentence = start + length, sentence[length:]
            if name.casefold() in selves:
                unknown_until, pasted = 0, False
        if pasted or not sentence:
            continue
        lead, colon, rest = re.sub(r":\**$", ": ", sentence).partition(": ")
        words = lowered(split_words(lead))
        if not _DELIMITED.match(text, start + len(lead) + 1):
            pasted = _brings_in_text(words, bool(colon))
            if _SALUTATION.fullmatch(sentence) or (colon and _points_ahead(words)):
                unknown_until = len(text)
        if start >= unknown_until and colon and len(words) == 1 and _is_name(lead):
            # "tobiah:" may be a person or a heading.
            unknown_until = text.find("\n\n", start + len(sentence) + 2 * (not rest))
            unknown_until %= len(text)
        personal = _FIRST_PERSON.search(sentence)
        own = (voice or "user").casefold() in selves
        if not pasted and not (personal and own and start < unknown_until):
            yield Attributed(start, sentence, voice, own or not (certain or personal))


def _unquoted(text: str) -> Iterator[Sentence]:
    """Leave out each sentence that lies in a quotation, or quotes somebody's "I"."""
    quotations = _QUOTATION.finditer(text)
    quoted = next(quotations, None)
    for sentence in prose(text):
        foreign = False
        while quoted and quoted.start() < sentence.end:
            whole = quoted.start() <= sentence.start and quoted.end() >= sentence.end - 1
            cut = quoted.start() < sentence.start < quoted.end() or quoted.end() > sentence.end
            foreign = foreign or whole or cut or bool(_FIRST_PERSON.search(quoted[0]))
            if quoted.end() > sentence.end:
                break
            quoted = next(quotations, None)
        if not foreign:
            yield sentence


def _turn(sentence: str, selves: set[str]) -> tuple[str, int, bool] | None:
    """Return the name that opens a turn, its label's length, and whether it is surely a person."""
    if label := _LABEL.match(sentence):
        name = label["name"]
        if name.casefold() in selves | ROLES:
            return name, label.end(), True
        if name.istitle() and name.count(" ") < 2 and _is_name(name):
            return name, label.end(), False
    for pattern in _TURNS:
        if (turn := pattern.match(sentence)) and _is_name(turn["name"]):
            return turn["name"], turn.end(), True
    return None


def _is_name(label: str) -> bool:
    words = label.lower().split()
    return not any({word, stem(word), word.removesuffix("s")} & _NOT_NAMES for word in words)


def _brings_in_text(words: list[str], colon: bool) -> bool:
    """Say whether these words ask for make-believe, or introduce a text that is not a claim."""
    if _PRETENDING.occur_in(words[:8]):
        return True
    pointed = _POINTING.occur_in(words)
    if not colon:
        asked = _HANDLING.length_at(words) or not {"you", "please", "help"}.isdisjoint(words[:3])
        return bool(asked) and pointed and _HANDLING.occur_in(words)
    sent = _TEXTS.occur_in(words) and (pointed or "from" in words or "'s" in words)
    return sent or _REPORTING.occur_in(words) or _HANDLING.occur_in(words)


def _points_ahead(words: list[str]) -> bool:
    """Say whether a lead-in such as "Look at this" leaves open whose words follow."""
    about_text = _POINTING.occur_in(words) or _TEXTS.occur_in(words[-1:]) or words[:1] == ["from"]
    return about_text and not _KEEPING.occur_in(words)
