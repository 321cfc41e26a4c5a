"""Finds the words of a statement in a text, and takes them out without changing the rest."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Set
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from stash.domain.english import terms
from stash.domain.sentences import LONGEST, split_sentences
from stash.domain.statements import MARK

THIRD_PERSON = re.compile(r"\b(?:s?he|hi[ms]|hers?|its?|the(?:y|m|irs?)|former|latter)\b", re.I)

# A cut grows to the end of its clause only if that is this near.
_REACH = 100
_JOINING = r"(?:and|but|so|because|while)"
_BREAK = re.compile(rf"(?:[;；，、]|,(?!\d))\s*(?:{_JOINING}\s+)?|\s(?:[-–—|]|{_JOINING})\s+(?=\w)")
_LABEL = re.compile(r"([^:\n]{1,30}):\s+")
_ONE_WORD = re.compile(r"[!-~À-ӿ]+")
_BULLET = re.compile(r"(?:\A|(?<=\n))[ \t]*(?:(?:[-*•+]|\d{1,3}[.)])\s+)?\Z")
_LEFTOVERS = re.compile(
    rf"\A[^:\n]{{1,30}}:|\b(?:[A-Z]\w{{0,30}} ){{1,3}}{re.escape(MARK)}|\b{_JOINING}\b"
)
# Letters and digits of the scripts that put spaces between words.
_SPACED = "[0-9A-Za-zÀ-ӿ]"


class Span(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Span | Cut") -> bool:
        return self.start < other.end and other.start < self.end


class Cut(NamedTuple):
    start: int
    end: int
    # What is shown in its place.
    mark: str = ""


class Quoted(NamedTuple):
    """What a record quotes. Only a fact or a claim has an entity and a value."""

    quote: str
    start: int | None = None
    content: str = ""
    entity: str = ""
    value: str = ""


@lru_cache(maxsize=256)
def whole_words(phrase: str) -> re.Pattern[str]:
    """A pattern for the phrase in any letter case and spacing, but not within longer words."""
    if not (words := phrase.split()):
        return re.compile("(?!)")
    before = f"(?<!{_SPACED})" if re.match(_SPACED, words[0]) else ""
    after = rf"(?!{_SPACED}|(?<=\d)[.,]\d)" if re.match(_SPACED, words[-1][-1]) else ""
    return re.compile(before + r"\s+".join(map(re.escape, words)) + after, re.I)


class Text:
    def __init__(self, content: str) -> None:
        self.content = content
        self.clauses = cache(self._clauses)

    def __getitem__(self, span: Span | Cut) -> str:
        return self.content[span.start : span.end]

    @cached_property
    def sentences(self) -> list[Span]:
        return [Span(one.start, one.end) for one in split_sentences(self.content)]

    def sentences_at(self, span: Span | Cut) -> list[Span]:
        first = bisect_right(self.sentences, span.start, key=lambda one: one.end)
        last = bisect_left(self.sentences, span.end, key=lambda one: one.start)
        return self.sentences[first:last]

    def sentence_before(self, position: int) -> str:
        at = bisect_right(self.sentences, position, key=lambda one: one.end)
        return self[self.sentences[at - 1]] if at else ""

    def _clauses(self, sentence: Span) -> list[Span]:
        breaks = (edge for gap in _BREAK.finditer(self.content, *sentence) for edge in gap.span())
        edges = [sentence.start, *breaks, sentence.end]
        return [
            Span(*ends) for ends in zip(edges[::2], edges[1::2], strict=True) if len({*ends}) > 1
        ]

    def find(self, phrase: str) -> Iterator[Span]:
        return (Span(*found.span()) for found in whole_words(phrase).finditer(self.content))

    def locate(self, quoted: Quoted) -> list[Span]:
        """The one place of a quote or, if it has several statements, of each line."""
        quote, start = quoted.quote, quoted.start
        mention = whole_words(quoted.entity)

        def distance(span: Span) -> tuple[int, bool, int]:
            """Of equal sentences, the one that follows the entity's name most closely is meant."""
            named = mention.finditer(self.content, max(span.start - LONGEST, 0), span.end)
            gap = min((max(span.start - name.end(), 0) for name in named), default=LONGEST)
            is_inside = all(one.start != span.start for one in self.sentences_at(span))
            return gap, is_inside, abs(span.start - (start or 0))

        if quote and start is not None and self.content.startswith(quote, start):
            span = Span(start, start + len(quote))
            if not quoted.entity or distance(span)[0] < LONGEST:
                return [span]
        if found := list(self.find(quote)):
            return [min(found, key=distance)]
        if len(lines := quote.splitlines()) > 1:
            return [span for line in lines for span in self.locate(quoted._replace(quote=line))]
        start = self.content.find(quote) if quote else -1
        return [Span(start, start + len(quote))] if start >= 0 else []

    def stating(self, quoted: Quoted, span: Span) -> list[Span]:
        """The clauses of a quote that hold the value, or all of them if none does."""
        around = (
            clause for sentence in self.sentences_at(span) for clause in self.clauses(sentence)
        )
        clauses = [clause for clause in around if clause.overlaps(span)] or [span]
        if len(clauses) == 1 or quoted.content == self[span]:
            return clauses
        found = whole_words(quoted.value).finditer(self.content, *span)
        values, words = [Span(*one.span()) for one in found], set(terms(quoted.value))
        return (
            [clause for clause in clauses if any(map(clause.overlaps, values))]
            or [clause for clause in clauses if words.intersection(terms(self[clause]))]
            or clauses
        )

    def extent(self, quoted: Quoted, span: Span, kept: Container[Span] = ()) -> Span:
        """The clauses that state it, with their neighbours that say nothing of their own."""
        stating = self.stating(quoted, span)
        start, end = stating[0].start, stating[-1].end
        around = [one for each in self.sentences_at(span) for one in self.clauses(each)]

        def belongs(clause: Span, gap: Span) -> bool:
            if clause in kept or {";", "；"}.intersection(self[gap]):
                return False
            alone = _ONE_WORD.fullmatch(self[clause])
            return bool(alone) or set(terms(self[clause])) <= set(terms(quoted.content))

        for one, other in pairwise(around):
            if one.end == end and belongs(other, Span(one.end, other.start)):
                end = other.end
        for other, one in pairwise(reversed(around)):
            if other.start == start and belongs(one, Span(one.end, other.start)):
                start = one.start
        # A speaker's label also belongs to the sentences that follow.
        label = _LABEL.match(self.content, start, end)
        if label and (label.end() <= span.start or label[1].lower() == quoted.entity.lower()):
            start = label.end()
        return Span(
            start if span.start - start <= _REACH else span.start,
            end if end - span.end <= _REACH else span.end,
        )

    def cut(self, span: Span, name: str = "") -> Cut:
        """A cut leaves a mark unless it ends the text, or opens it and nothing refers back.

        `name` is a subject that the rest of the text needs, and stays if the span opens with it.
        """
        sentences = self.sentences_at(span) or [span]
        opens, closes = span.start <= sentences[0].start, span.end >= sentences[-1].end
        referred = not closes or THIRD_PERSON.search(self.content, span.end, span.end + LONGEST)
        whole = self.sentences or [span]
        is_free = span.end >= whole[-1].end or (span.start <= whole[0].start and not referred)
        stop = self[span][-1] if self[span][-1] in ".!?。！？" else ""
        before = [clause.end for clause in self.clauses(sentences[0]) if clause.end <= span.start]
        if is_free and before and span in self.clauses(sentences[0]):
            return Cut(before[-1], span.end, stop)
        if is_free and opens:
            bullet = _BULLET.search(self.content, max(span.start - 12, 0), span.start)
            is_line = bullet and self.content[span.end : span.end + 1] in "\r\n"
            return Cut(bullet.start() if bullet and is_line else span.start, span.end)
        named = whole_words(name).match(self.content, *span)
        return Cut(*span, f"{named[0]} {MARK}{stop}" if named else MARK + stop)

    @cached_property
    def keys(self) -> dict[Span, tuple[str, str]]:
        """What each clause is known by in another version: alone, and after the one before it."""
        clauses = [clause for sentence in self.sentences for clause in self.clauses(sentence)]
        plain = ["", *(" ".join(self[one].casefold().split()).rstrip(".!。") for one in clauses)]
        return {
            clause: (own, f"{before}\n{own}")
            for clause, (before, own) in zip(clauses, pairwise(plain), strict=True)
        }

    def keys_of(self, cuts: Iterable[Cut]) -> set[str]:
        """Keys for the clauses that are cut, which tell them from equal ones that are not."""
        hits = Redacted(self.content, cuts).hits
        kept = {keys[0] for clause, keys in self.keys.items() if not hits(clause)}
        return {keys[keys[0] in kept] for clause, keys in self.keys.items() if hits(clause)}

    def cuts_for(self, wanted: Set[str]) -> list[Cut]:
        """The cuts that take out the clauses with these keys."""
        cuts: list[Cut] = []
        for sentence in self.sentences:
            clauses = self.clauses(sentence)
            found = [clause for clause in clauses if not wanted.isdisjoint(self.keys[clause])]
            cuts += map(self.cut, [sentence] if found == clauses else found)
        return cuts


class Redacted:
    """A text with cuts made, and the way from a position in one to a position in the other."""

    def __init__(self, original: str, cuts: Iterable[Cut]) -> None:
        self.cuts: list[Cut] = []
        for cut in sorted(cuts):
            if self.cuts and cut.start < (last := self.cuts[-1]).end:
                self.cuts[-1] = Cut(last.start, max(last.end, cut.end), last.mark or cut.mark)
            else:
                self.cuts.append(cut)
        resumes = [0, *(cut.end for cut in self.cuts)]
        pieces = [
            original[at : cut.start] + cut.mark for at, cut in zip(resumes, self.cuts, strict=False)
        ]
        text = "".join(pieces) + original[resumes[-1] :]
        lead = len(text) - len(text.lstrip()) if pieces else 0
        # Where each stretch that is kept begins, in the original and in what is shown.
        self._from, self._to = resumes, list(accumulate(map(len, pieces), initial=-lead))
        has_words = not pieces or re.search(r"\w", _LEFTOVERS.sub("", text))
        self.text = (text.strip() if pieces else text) if has_words else ""

    def shown_at(self, position: int) -> int:
        return max(self._convert(position, self._from, self._to), 0)

    def original_at(self, position: int) -> int:
        return self._convert(position, self._to, self._from)

    @staticmethod
    def _convert(position: int, source: list[int], target: list[int]) -> int:
        at = bisect_right(source, position) - 1
        return min([target[at] + position - source[at], *target[at + 1 : at + 2]])

    def hits(self, span: Span) -> list[Cut]:
        first = bisect_right(self.cuts, span.start, key=lambda cut: cut.end)
        return self.cuts[first : bisect_left(self.cuts, span.end, key=lambda cut: cut.start)]
