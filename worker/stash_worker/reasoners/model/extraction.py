"""Asking for the facts in episodes, and for verdicts on their callers' claims."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

from rapidfuzz import fuzz
from semantic_text_splitter import TextSplitter

from stash.domain.english import absolute_date, relative_dates, terms
from stash.domain.episodes import Claim
from stash.domain.gates import Verdict
from stash.domain.grounding import Vocabulary, missing, words_of
from stash.domain.statements import Cause, Reading, Statement
from stash.domain.text import count_tokens, shorten
from stash.providers.errors import BadReplyError
from stash_worker.reasoners.base import Episode, Extraction
from stash_worker.reasoners.model.access import Ask
from stash_worker.reasoners.model.prompts import Task, pack, size, without_blanks
from stash_worker.reasoners.model.replies import AnyCase, Confidence, Item, Reply, Text, in_doubt

_CLAIM_FIELD_TOKENS = 60
_CLAIMS_A_PART = 10
_SAME_WORDING = 85
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


class _Fact(Item):
    episode: int
    quote: Text
    content: Text
    entity: Text
    property: Text
    value: Text
    negated: bool = False
    changed: bool = False
    exclusive: bool = False
    event: bool = False
    date: Text = ""
    caused_by: Text = ""
    confidence: Confidence = 0.8


class _Verdict(Item):
    claim: int
    verdict: Annotated[Literal["entailed", "contradicted", "insufficient"], AnyCase]


TASK = Task("facts", {"facts": _Fact, "verdicts": _Verdict})


async def extract(ask: Ask, episodes: Sequence[Episode], room: int) -> Extraction:
    facts: defaultdict[int, list[_Fact]] = defaultdict(list)
    verdicts: dict[tuple[int, Claim], Verdict] = {}
    unanswered: set[int] = set()
    parts = (part for episode in episodes for part in _parts(episode, room))
    calls = await asyncio.to_thread(list, pack(parts, lambda part: _data([part]), room))
    for shown in calls:
        try:
            reply = await ask(TASK, _data(shown))
        except BadReplyError:
            if len(calls) == 1 or len(episodes) > 1:
                raise
            # One bad part of a long episode need not cost the others.
            unanswered.add(shown[0].id)
            continue
        found = reply.of(_Fact)
        for fact in found:
            if 1 <= fact.episode <= len(shown):
                facts[shown[fact.episode - 1].id].append(fact)
        verdicts |= _verdicts(reply, shown)
        doubted = in_doubt(reply, "episode", len(shown), [fact.episode for fact in found])
        unanswered |= {shown[number - 1].id for number in doubted}
    unanswered |= {episode_id for episode_id, _ in set(_claims(episodes)) - set(verdicts)}
    readings = ((episode.id, _reading(episode, facts[episode.id])) for episode in episodes)
    return Extraction(await asyncio.to_thread(dict, readings), verdicts, frozenset(unanswered))


def _parts(episode: Episode, room: int) -> Iterator[Episode]:
    """A long episode is read in pieces, and each claim is checked against the likeliest."""
    space = room // 2 if episode.claims else room - 100
    texts = [episode.text]
    if count_tokens(episode.text) + size(_context(episode)) > space:
        episode = replace(episode, before=())
        texts = TextSplitter.from_callback(count_tokens, space).chunks(episode.text)
    claims_of: defaultdict[int, list[Claim]] = defaultdict(list)
    held = [set(terms(text)) for text in texts] if episode.claims else []
    for claim in episode.claims:
        wanted = set(terms(f"{claim.entity} {claim.property} {claim.value}"))
        shared = [len(wanted & each) for each in held]
        claims_of[shared.index(max(shared))].append(claim)
    for place, text in enumerate(texts):
        claims = claims_of[place]
        for start in range(0, max(len(claims), 1), _CLAIMS_A_PART):
            yield replace(episode, text=text, claims=claims[start : start + _CLAIMS_A_PART])


def _claims(episodes: Sequence[Episode]) -> list[tuple[int, Claim]]:
    return [(episode.id, claim) for episode in episodes for claim in episode.claims]


def _data(parts: Sequence[Episode]) -> dict[str, list[Any]]:
    episodes: list[Any] = []
    claims: list[Any] = []
    for number, part in enumerate(parts, 1):
        date = f"{part.occurred_at:%a %Y-%m-%d}"
        labels = {"id": number, "date": date, "speaker": part.speaker, "before": _context(part)}
        episodes.append(without_blanks({**labels, "text": part.text}))
        for claim in part.claims:
            triple = {
                name: shorten(getattr(claim, name), _CLAIM_FIELD_TOKENS)
                for name in ("entity", "property", "value")
            }
            claims.append({"id": len(claims) + 1, "episode": number, **triple})
    return {"episodes": episodes, "claims": claims}


def _context(episode: Episode) -> list[str]:
    return [f"{turn.speaker}: {turn.text}" for turn in episode.before]


def _verdicts(reply: Reply, shown: Sequence[Episode]) -> dict[tuple[int, Claim], Verdict]:
    claims = dict(enumerate(_claims(shown), 1))
    return {
        claims[given.claim]: Verdict(given.verdict)
        for given in reply.of(_Verdict)
        if given.claim in claims
    }


def _reading(episode: Episode, facts: Sequence[_Fact]) -> Reading:
    statements = {fact.content: _statement(fact, episode.occurred_at) for fact in facts}
    causes = []
    for fact in (fact for fact in facts if fact.caused_by):
        likeness = {content: fuzz.ratio(fact.caused_by, content) for content in statements}
        likeliest = max(likeness, key=likeness.__getitem__)
        if likeness[likeliest] >= _SAME_WORDING and likeliest != fact.content:
            causes.append(Cause(statements[likeliest], statements[fact.content], fact.quote))
    return Reading(list(statements.values()), causes)


def _statement(fact: _Fact, said_at: datetime) -> Statement:
    content = fact.content
    for dated in reversed(relative_dates(content, said_at)):
        content = (
            f"{content[: dated.start]}{dated.preposition} {dated.wording}{content[dated.end :]}"
        )
    return Statement(
        content,
        fact.entity,
        fact.property,
        fact.value,
        fact.quote,
        negated=fact.negated,
        changed=fact.changed,
        exclusive=fact.exclusive if "exclusive" in fact.model_fields_set else None,
        event=fact.event,
        date=_date(fact, said_at),
        confidence=fact.confidence,
    )


def _date(fact: _Fact, said_at: datetime) -> datetime | None:
    """Return the model's date if the quote could give it, since a date moves a fact in time."""
    proposed = None
    if written := _ISO_DATE.search(f"{fact.date} {fact.content}"):
        with suppress(ValueError):
            proposed = datetime.fromisoformat(written[0]).replace(tzinfo=said_at.tzinfo)
    # Code counts days better than a model does, where it can read the words.
    stated = [dated.date for dated in relative_dates(fact.quote, said_at)]
    if (proposed or fact.event) and (absolute := absolute_date(fact.quote)):
        stated.append(absolute.replace(tzinfo=said_at.tzinfo))
    if stated:
        return min(stated, key=lambda day: abs(day - (proposed or said_at)))
    years = _YEAR.findall(fact.quote)
    if not proposed or (years and str(proposed.year) not in years):
        return None
    # Beside its verbs and what the fact is made of, the quote must have some word to date it by.
    value = "" if str(proposed.year) in fact.content or years else fact.value
    rest = missing(words_of(fact.quote), Vocabulary(f"{fact.entity} {fact.property} {value}"))
    return proposed if any(not word.form for word in rest) else None
