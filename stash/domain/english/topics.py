"""Index keys that nominate the few statements worth comparing with a new one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from stash.domain.english import meanings
from stash.domain.english.frames import OWNERS, Frame, frames
from stash.domain.english.meanings import Values
from stash.domain.statements import Statement

MOST_WORDS = 5
LONGEST_KEY = 120
_GENERIC = meanings.NEUTRAL | meanings.ATTRIBUTES


def topics(statement: Statement) -> Sequence[str]:
    """Keys, the most selective first. Statements that share none are taken to coexist."""
    return _keys(frames(statement), bool(statement.exclusive))


@lru_cache(maxsize=1024)
def _keys(said: tuple[Frame, ...], exclusive: bool) -> Sequence[str]:
    keys: list[str] = []
    for frame in said:
        aspects = [*_words(frame), *_properties(frame, exclusive)] or [frame.verb]
        keys += [f"{anchor}|{aspect}" for anchor in _anchors(frame) for aspect in aspects]
        keys += _tools(frame)
    return tuple(dict.fromkeys(key[:LONGEST_KEY] for key in keys))


def _anchors(frame: Frame) -> list[str]:
    """Who it is about. The end of an open subject may be the property, so that is left off too."""
    core = [word for word in frame.subject if word not in _GENERIC] or [*frame.subject[:1]]
    named = {*map(meanings.sense, frame.names)}
    lengths = [len(core)]
    if frame.open:
        fixed = [at for at, word in enumerate(core) if word in named or not word.isalpha()]
        lengths += range(len(core) - 1, max(fixed, default=0), -1)
    return [" ".join(sorted(core[:length])) for length in lengths[:3]]


def _words(frame: Frame) -> list[str]:
    """For the same thing said again, denied, or named as a former value."""
    words: list[str] = sorted(frame.former)
    for part in frame.parts:
        words += sorted(part.words, key=lambda word: (word != part.head, word))
    if frame.event:
        labels = [word for word in words if not word.isalpha()]
        # Events recur, so only their numbers and names are selective.
        named = [word for word in words[:1] if word in map(meanings.sense, frame.names)]
        return [*labels, *named][:MOST_WORDS] or words[:MOST_WORDS]
    return words[:MOST_WORDS]


def _properties(frame: Frame, exclusive: bool) -> Iterator[str]:
    """For a rival value. Properties with many values have none, so they give few keys."""
    if frame.event:
        if frame.verb in meanings.ONCE:
            yield frame.verb
        return
    for word in sorted(frame.value | {frame.verb}):
        yield from (f"~{index}" for index in meanings.OPPOSITES.get(word, ()))
        if meanings.unprefixed(word) != word:
            yield meanings.unprefixed(word)
    for part in frame.parts[:3]:
        for kind in sorted(part.kinds):
            if kind[0] == "#" and (frame.values is not Values.MANY or kind != "#label"):
                yield "#"
            elif frame.values is not Values.MANY or frame.concept in meanings.HELD:
                yield meanings.sense(kind)
    if frame.values is not Values.MANY or exclusive or not frame.parts:
        yield frame.concept or frame.verb
    if frame.open or not (frame.personal or frame.values is Values.MANY):
        yield ""
    if frame.open:
        yield from frame.subject[1:][-1:]
    if not frame.verb and frame.parts and frame.parts[0].preposition in ("in", "at", "on"):
        yield "place"
    if frame.changes or frame.verb in meanings.HINTS:
        yield from sorted(meanings.REACH.get(frame.verb, ()))
        yield from sorted(meanings.HINTS.get(frame.verb, ()))


def _tools(frame: Frame) -> list[str]:
    """For "we moved from X to Y", which does not say whose X it was."""
    if frame.former and frame.changes and OWNERS.issuperset(frame.subject):
        return ["|" + " ".join(sorted(frame.former))]
    uses = frame.concept in meanings.TECHNICAL or not (frame.verb or frame.personal)
    if uses and frame.parts and frame.parts[0].named and not frame.parts[0].measured:
        return ["|" + " ".join(sorted(frame.parts[0].words))]
    return []
