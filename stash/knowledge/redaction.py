"""Keeps the sentences of forgotten facts out of their episodes, reversibly until erased."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from stash.domain.redaction import Span, occurrences, quoted_sentences, without
from stash.store.changes import Change


@dataclass(frozen=True, slots=True)
class _Citation:
    record_id: int
    quote: str | None
    content: str
    is_statement: bool
    is_named: bool


@dataclass(frozen=True, slots=True)
class _Text:
    content: str
    claims: list[dict[str, Any]] | None

    def sentences_of(self, fact: _Citation) -> list[Span]:
        return quoted_sentences(self.content, fact.quote or "")

    def less(self, facts: Sequence[_Citation]) -> "_Text":
        spans = [span for fact in facts for span in self.sentences_of(fact)]
        gone = [self.content[slice(*span)] for span in spans] + [fact.content for fact in facts]
        claims = [
            claim
            for claim in self.claims or ()
            if not any(occurrences(text, claim["value"]) for text in gone)
        ]
        return _Text(without(self.content, spans), claims or None)

    def undermined(
        self, citations: Sequence[_Citation], facts: Sequence[_Citation]
    ) -> dict[int, int]:
        """The records that rest on these facts' sentences, each with the fact to blame."""
        cuts = [(span, fact.record_id) for fact in facts for span in self.sentences_of(fact)]
        blamed = {}
        for citation in citations:
            # What cites the episode without a quote, a summary say, may hold any part of it.
            used = occurrences(self.content, citation.quote or "") or [Span(0, len(self.content))]
            for cut, fact_id in cuts:
                if any(cut.overlaps(span) for span in used):
                    blamed[citation.record_id] = fact_id
        return blamed


async def episodes_quoted_by(change: Change, ids: Sequence[int]) -> list[int]:
    found: list[int] = await change.value("redactions.episodes_quoted_by", ids=ids)
    return found


async def redact(
    change: Change, episode_id: int, erasing: Collection[int] = ()
) -> tuple[bool, list[int]]:
    """Bring an episode in line with the facts that are forgotten by name.

    The sentences of those in `erasing` go for good. Returns whether the text that is shown
    changed, and the records that lost this source for good.
    """
    row = await change.row("redactions.original", id=episode_id)
    original = _Text(row["content"], row["claims"])
    citations = [_Citation(**c) for c in await change.rows("redactions.citations", id=episode_id)]
    forgotten = [citation for citation in citations if citation.is_statement and citation.is_named]

    erased = [fact for fact in forgotten if fact.record_id in erasing]
    cut_off = list(original.undermined(citations, erased))
    if erased:
        await change.run("redactions.drop_citations", id=episode_id, record_ids=cut_off)
        original = original.less(erased)

    forgotten = [fact for fact in forgotten if fact not in erased]
    blamed = original.undermined(citations, forgotten)
    await change.run(
        "redactions.withhold",
        id=episode_id,
        record_ids=[citation.record_id for citation in citations],
        fact_ids=[blamed.get(citation.record_id) for citation in citations],
    )
    shown = original.less(forgotten)
    await change.run("redactions.show", id=episode_id, content=shown.content, claims=shown.claims)
    if shown != original:
        await change.run(
            "redactions.keep_original",
            id=episode_id,
            content=original.content,
            claims=original.claims,
        )
    return shown.content != row["shown"], cut_off
