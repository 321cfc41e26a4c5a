"""An episode with its cuts and citations, and what each forgetting makes of them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stash.domain.records import Kind
from stash.domain.redaction import THIRD_PERSON, Cut, Quoted, Redacted, Span, Text, whole_words
from stash.domain.repetitions import Place, Sought, repetitions

# Forgetting a record of these kinds takes its words out of its episodes.
STATEMENTS = (Kind.FACT, Kind.CLAIM, Kind.STANDING)

_CARRIED = (Kind.FACT, Kind.UPDATE)

Claims = list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Citation:
    record_id: int
    kind: str
    # It is neither forgotten nor superseded.
    holds: bool
    # The record was forgotten by name.
    is_named: bool
    quote: str | None
    start: int | None
    content: str
    entity: str
    value: str

    @property
    def quoted(self) -> Quoted:
        """A fact that came without a quote is found by its value."""
        quote = self.quote or (self.value if self.kind == Kind.FACT else "")
        return Quoted(quote, self.start, self.content, self.entity, self.value)


class Shown(NamedTuple):
    """A citation under some cuts."""

    citation: Citation
    # The forgetting that took away what it rests on, if one did.
    root: int | None
    quote: str | None
    start: int | None


@dataclass(slots=True)
class Original:
    """An episode as it would be with everything restored. Positions are in this text."""

    text: Text
    claims: Claims
    citations: list[Citation]
    # What each forgetting keeps out, by its root.
    cuts: dict[int, list[Cut]] = field(default_factory=dict)
    cut_claims: dict[int, Claims] = field(default_factory=dict)

    def take_out(self, sought: Sequence[Sought], place: Place | None) -> None:
        """Add cuts for these statements, and for cited ones that are forgotten and have none."""
        text = self.text
        roots = {
            one.record_id: one.record_id
            for one in self.citations
            if one.is_named and one.kind in STATEMENTS and one.record_id not in self.cuts
        } | {one.record_id: one.root for one in sought}
        if not roots:
            return
        is_earlier = place and place.corrected_to is not None
        wordings = {one.quoted.content for one in sought}
        kept: set[Span] = set()
        # The subjects of facts whose own words do not name them.
        leaned_on: set[str] = set()
        found: list[tuple[int, Quoted, Span]] = []
        for one in self.citations:
            # A past copy, and what only an earlier version said, are no other fact to protect.
            is_past = not one.holds and (is_earlier or one.content in wordings)
            for span in text.locate(one.quoted):
                if one.record_id in roots:
                    found.append((roots[one.record_id], one.quoted, span))
                elif one.kind == Kind.FACT and not is_past:
                    stating = text.stating(one.quoted, span)
                    kept.update(stating)
                    if not whole_words(one.entity).search(text[stating[0]]):
                        leaned_on.add(one.entity)
        if place:
            found += [
                (wanted.root, wanted.quoted, span)
                for wanted in sought
                for span in repetitions(text, place, wanted)
                if kept.isdisjoint(text.stating(wanted.quoted, span))
            ]
        for root, quoted, span in found:
            name = quoted.entity if quoted.entity in leaned_on else ""
            cut = text.cut(text.extent(quoted, span, kept), name)
            self.cuts.setdefault(root, []).append(cut)
        for root, content in {(root, quoted.content) for root, quoted, _ in found}:
            self.cut_claims.setdefault(root, []).extend(
                claim
                for claim in self.claims
                if all(whole_words(claim[part]).search(content) for part in ("entity", "value"))
            )

    def redacted(self, roots: Iterable[int]) -> Redacted:
        return Redacted(self.text.content, (cut for root in roots for cut in self.cuts[root]))

    def under(self, roots: Collection[int]) -> tuple[Redacted, Claims, list[Shown]]:
        """The text, the claims and the citations that these forgettings leave."""
        redacted = self.redacted(roots)
        dropped = [claim for root in roots for claim in self.cut_claims.get(root, ())]
        before, after = self.text.content.casefold(), redacted.text.casefold()
        claims = [
            claim
            for claim in self.claims
            if claim not in dropped
            and (claim["value"].casefold() in after or claim["value"].casefold() not in before)
        ]
        return redacted, claims, [self._show(one, redacted, roots) for one in self.citations]

    def _show(self, one: Citation, redacted: Redacted, roots: Collection[int]) -> Shown:
        # What cites the episode without a quote, a summary say, may hold any part of it.
        spans = self.text.locate(one.quoted)
        start = spans[0].start if spans else None
        hits = [cut for span in spans for cut in redacted.hits(span)] if spans else redacted.cuts
        if not hits:
            return Shown(one, None, one.quote, start and redacted.shown_at(start))
        # A fact outlives a cut in its quote that touches neither its value nor its wording.
        stating = [clause for span in spans for clause in self.text.stating(one.quoted, span)]
        is_apart = one.value and stating and not any(map(redacted.hits, stating))
        if is_apart and not any(self.text[cut].rstrip(". ") in one.content for cut in hits):
            ends = [(redacted.shown_at(span.start), redacted.shown_at(span.end)) for span in spans]
            quote = "\n".join(redacted.text[first:last] for first, last in ends)
            return Shown(one, None, quote, ends[0][0])
        blamed = (
            root
            for root in roots
            for cut in self.cuts[root]
            if not spans or any(span.overlaps(cut) for span in spans)
        )
        return Shown(one, next(blamed), one.quote, start)

    def erase(self, roots: Collection[int]) -> list[int]:
        """Make these cuts for good. Returns the records that thereby lose this source."""
        redacted, self.claims, shown = self.under(roots)
        self.text, at = Text(redacted.text), redacted.shown_at
        self.citations = [
            replace(one.citation, quote=one.quote, start=one.start) for one in shown if not one.root
        ]
        moved = {
            root: [Cut(at(cut.start), at(cut.end), cut.mark) for cut in cuts]
            for root, cuts in self.cuts.items()
            if root not in roots
        }
        self.cuts = {
            root: [cut for cut in cuts if cut.start < cut.end] for root, cuts in moved.items()
        }
        self.cut_claims = {
            root: [claim for claim in claims if claim in self.claims]
            for root, claims in self.cut_claims.items()
        }
        return [one.citation.record_id for one in shown if one.root]

    def pass_on(self, new: "Original", is_typed: bool) -> list[int]:
        """Add to another version what it shares with this one. Returns the records that cite it.

        A file may still have forgotten words, which are then cut. A person who types a correction
        has not seen them, so they are appended and cut, for a restoring to bring back.
        """
        self.take_out((), None)
        cited = {one.record_id for one in new.citations}
        _, claims, shown = self.under(self.cuts)
        carried: list[Citation] = []
        unseen: list[Shown] = []
        for each in shown:
            one = each.citation
            # Standing statements that are shown are handed down by their own rules.
            kinds = (*_CARRIED, Kind.STANDING) if each.root else _CARRIED
            if one.kind not in kinds or one.record_id in cited:
                continue
            if each.root and is_typed:
                unseen += [each] * (one.kind in STATEMENTS)
            elif there := self._found_in(new.text, one):
                carried.append(replace(one, quote=there.quote, start=there.start))
        if is_typed:
            values = {one.value for one in carried}
            new.claims = [claim for claim in claims if claim["value"] in values]
            carried += new.append(unseen)
        else:
            for root in self.cuts.keys() - new.cuts.keys():
                new.cuts[root] = new.text.cuts_for(self.text.keys_of(self.cuts[root]))
        new.citations += carried
        return [one.record_id for one in carried]

    def append(self, unseen: Sequence[Shown]) -> list[Citation]:
        """Add forgotten statements at the end, cut, in words that need nothing before them."""
        content, appended = self.text.content, []
        typed = len(content)
        for one, root, quote, _ in unseen:
            is_whole = quote and quote[-1] in ".!。" and not quote[0].islower()
            said = quote if quote and is_whole and not THIRD_PERSON.search(quote) else one.content
            found = whole_words(said).search(content)
            if root is None or (found and found.start() < typed):
                continue
            start = found.start() if found else len(content) + 1
            content += "" if found else (" " if content[-1] in ".!?" else "\n") + said
            self.cuts.setdefault(root, []).append(Cut(start - 1, start + len(said)))
            appended.append(replace(one, quote=said, start=start))
        self.text = Text(content)
        return appended

    def _found_in(self, other: Text, one: Citation) -> Quoted | None:
        """The quote in another version, if that has the same clauses about the same subject."""
        text, quoted, name = self.text, one.quoted, whole_words(one.entity)
        for span in text.locate(quoted):
            stating = text.stating(quoted, span)
            said = [text[clause].rstrip(".!。") for clause in stating]
            before = text.sentence_before(span.start)
            leans = name.search(before) and not name.search(text[span])
            for quote in (text[span], text[Span(stating[0].start, stating[-1].end)]):
                for there in other.locate(quoted._replace(quote=quote, start=span.start)):
                    same = said == [other[c].rstrip(".!。") for c in other.stating(quoted, there)]
                    if same and (not leans or name.search(other.sentence_before(there.start))):
                        return Quoted(other[there], there.start)
        return None
