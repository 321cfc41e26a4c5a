"""The checks that every proposal passes: a caller's, a model's or the built-in reader's.

Code checks a model's quotes, names, numbers and dates. It leaves the meaning to the model, in
every language, so only a caller's claims and the rules' own readings meet English word lists.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from stash.domain import english
from stash.domain.confidence import Support
from stash.domain.echoes import own_words
from stash.domain.episodes import Claim, NewEpisode
from stash.domain.grounding import (
    Quote,
    SentenceIndex,
    Vocabulary,
    is_unspaced,
    locate,
    missing,
    words_of,
)
from stash.domain.roles import is_trusted
from stash.domain.statements import MARK, Statement, entity_key

# A fact needs this much confidence, from one episode or from several independent ones.
PROMOTION = 0.5
# At most this much goes to a claim that was held back, and to a plan or a hedge.
_HELD, _TENTATIVE = 0.4, 0.6
# A model may confirm a paraphrase that quotes nothing, if the episode can stand as the quote.
_SHORT_EPISODE = 500

_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?")
# Values that only say whether the property applies.
_SWITCHES = frozenset({"true", "false", "yes", "no", "none"})
# What a fact calls whoever is speaking, or their work, when the episode gives no name.
_UNNAMED = Vocabulary(
    "user team project others benutzer nutzer projekt usuario proyecto utilisateur projet utente "
    "gebruiker пользователь проект 用户 项目 ユーザー 사용자"
)


class Verdict(StrEnum):
    ENTAILED = "entailed"
    CONTRADICTED = "contradicted"
    INSUFFICIENT = "insufficient"


class Policy(StrEnum):
    """Why a statement became a fact."""

    ONE_VALUE = "one_value"
    MANY_VALUES = "many_values"
    CONFIDENCE = "confidence"
    SUPPORT = "support"
    ASSERTED = "asserted"
    IMPORTED = "imported"


class Gate(StrEnum):
    SOURCE = "source"
    QUOTE = "quote"
    ENTAILMENT = "entailment"
    CONFIDENCE = "confidence"


@dataclass(frozen=True, slots=True)
class Proposal:
    episode_id: int
    statement: Statement
    # It is the caller's claim, and perhaps a model has given a verdict on it.
    claimed: bool = False
    verdict: Verdict | None = None
    # The built-in rules read it, and so it is made of the episode's words.
    by_rule: bool = False
    # The turns before the episode, if a model was shown any.
    context: str = ""


@dataclass(frozen=True)
class SourceEpisode:
    """An episode, as the gates see it."""

    id: int
    content: str = field(repr=False)
    occurred_at: datetime
    stored_at: datetime
    speaker: str | None = None
    role: str | None = None
    session: str | None = None
    expires_at: datetime | None = None
    # The episode that this one corrects.
    corrects_id: int | None = None

    @cached_property
    def words(self) -> Vocabulary:
        return Vocabulary(own_words(self.content))

    def position(self, quote: Quote) -> int | None:
        """Return where a quote from the episode's own words begins in its whole text."""
        removed = len(self.content) - len(self.words.text)
        starts = (quote.start, quote.start + removed)
        return next((at for at in starts if self.content.startswith(quote.text, at)), None)

    def support(self, weight: float) -> Support:
        return Support(self.session, self.occurred_at, weight, self.stored_at, self.expires_at)


class Promoted(NamedTuple):
    statement: Statement
    # Where the quote begins in the episode, if that is known.
    start: int | None
    policy: Policy


class Held(NamedTuple):
    statement: Statement
    start: int | None
    gate: Gate
    reason: str


def meaning(statement: Statement) -> str:
    """Return a key that is equal for claims which may say the same."""
    parts = [entity_key(statement.entity), *english.terms(statement.property.replace("_", " "))]
    return " ".join([*parts, "≠" if statement.negated else "=", *english.terms(statement.value)])


def read_claims(
    claims: Sequence[Claim], text: str, speaker: str | None, occurred_at: datetime
) -> list[Statement]:
    """Put each claim into words, quoting the sentence that has most of its value. This blocks."""
    index = SentenceIndex(text if claims else "")
    statements = []
    for claim in claims:
        start, quote = index.best(claim.value, claim.entity, claim.property) or (None, "")
        statement = english.read_claim(claim, quote, speaker, occurred_at)
        statements.append(replace(statement, start=start))
    return statements


def claims_held_back(episode: NewEpisode) -> list[str]:
    """Name each of an episode's claims that its text does not bear out, and why. This blocks."""
    if not episode.claims:
        return []
    said_at = episode.occurred_at or datetime.now(UTC)
    source_episode = SourceEpisode(
        0, episode.content, said_at, said_at, episode.speaker, episode.role
    )
    statements = read_claims(episode.claims, source_episode.words.text, episode.speaker, said_at)
    results = (
        check(Proposal(0, statement, claimed=True), source_episode) for statement in statements
    )
    return [
        f'The fact "{claim.entity} {claim.property} {claim.value}" is held back. '
        + held.reason.rpartition(": ")[2].capitalize()
        for claim, held in zip(episode.claims, results, strict=True)
        if isinstance(held, Held)
    ]


def check(proposal: Proposal, episode: SourceEpisode) -> Promoted | Held | None:
    """Promote a proposal or hold it. Misreadings by the rules, and of cut text, are dropped."""
    if not proposal.claimed and MARK in proposal.statement.content + proposal.statement.value:
        return None
    quote = _quote(proposal, episode.words.text)
    statement = replace(proposal.statement, quote=quote.text if quote else "", start=None)
    start = episode.position(quote) if quote else None

    if not is_trusted(episode.role):
        objection = Gate.SOURCE, "An assistant's or a tool's text makes no fact."
    elif proposal.verdict is Verdict.CONTRADICTED:
        objection = Gate.ENTAILMENT, "contradicted: the model found that the episode denies it."
    elif not quote:
        objection = Gate.QUOTE, "insufficient: none of the episode's own sentences supports it."
    elif reason := _unsupported(proposal, quote.sentence, episode):
        objection = Gate.ENTAILMENT, reason
    else:
        statement = _tempered(replace(proposal, statement=statement), quote.sentence, episode)
        if statement.confidence >= PROMOTION:
            policies = {True: Policy.ONE_VALUE, False: Policy.MANY_VALUES, None: Policy.CONFIDENCE}
            return Promoted(statement, start, policies[statement.exclusive])
        reason = f"Its confidence is below {PROMOTION}, and too little else supports it."
        return Held(statement, start, Gate.CONFIDENCE, reason)
    if proposal.by_rule:
        return None
    return Held(replace(statement, confidence=min(statement.confidence, _HELD)), start, *objection)


def _quote(proposal: Proposal, text: str) -> Quote | None:
    statement, since = proposal.statement, proposal.statement.start
    if since is None and statement.quote:
        # Of two equal sentences, the one meant is the first to reach past the entity's name.
        since = max(text.find(statement.entity) - len(statement.quote), 0)
    found = locate(statement.quote, text, since or 0)
    if not found and proposal.verdict is Verdict.ENTAILED and len(text) < _SHORT_EPISODE:
        return locate(text, text)
    return found


def _unsupported(proposal: Proposal, sentence: str, episode: SourceEpisode) -> str | None:
    statement = proposal.statement
    if proposal.verdict is Verdict.INSUFFICIENT:
        return "insufficient: the model found that the episode does not establish it."
    if not proposal.by_rule and not _gives_value(proposal, sentence, episode):
        return "insufficient: the episode does not give this value."
    if proposal.verdict is Verdict.ENTAILED:
        return None
    if not proposal.by_rule and not _names_entity(proposal, episode):
        return "insufficient: the episode does not name this entity."
    if not (proposal.claimed or proposal.by_rule):
        return None
    return english.objection(statement, sentence, check_subject=proposal.claimed)


def _gives_value(proposal: Proposal, sentence: str, episode: SourceEpisode) -> bool:
    """Say whether the value's numbers are in its sentence, and its names and most words nearby."""
    statement = proposal.statement
    value = _without_dates(statement.value, statement).strip()
    near = [Vocabulary(f"{sentence} {proposal.context}"), _calendar(statement)]
    if proposal.claimed and not proposal.verdict and value.lower() in _SWITCHES:
        wanted = words_of(statement.property.replace("_", " "))
        return not wanted or missing(wanted, *near) != wanted
    words = [] if value.lower() in _SWITCHES else words_of(value)
    absent = missing(words, *near)
    if any(map(_is_number, absent)):
        return False
    if proposal.verdict is Verdict.ENTAILED:
        return True  # Two readers agree on a paraphrase.
    # A model may have resolved a pronoun, and a caller's "me" is the speaker.
    further = [] if proposal.claimed else [episode.words]
    absent = missing(absent, Vocabulary(episode.speaker or ""), _UNNAMED, *further)
    return not any(word.is_name for word in absent) and 2 * len(absent) < max(len(words), 1)


def _names_entity(proposal: Proposal, episode: SourceEpisode) -> bool:
    """Say whether the entity is in the text. A model may add common nouns, as in "the project"."""
    words = words_of(proposal.statement.entity.replace("_", " "))
    around = Vocabulary(f"{episode.speaker or ''} {proposal.context}")
    absent = missing(words, around, _UNNAMED, episode.words)
    named = [word for word in absent if proposal.claimed or word.is_name or is_unspaced(word)]
    return 2 * len(named) <= len(words) and not any(map(_is_number, absent))


def _tempered(proposal: Proposal, sentence: str, episode: SourceEpisode) -> Statement:
    """Return the statement, claiming no more than its episode does."""
    statement = proposal.statement
    # A claim is worded in English, which suits no other language.
    if not proposal.by_rule and not (
        english.is_english(sentence)
        if proposal.claimed
        else _is_faithful(proposal, sentence, episode)
    ):
        named = statement.entity.casefold() in sentence.casefold()
        content = sentence if named else f"{statement.entity}: {sentence}"
        statement = replace(statement, content=content)
    if statement.tentative:
        sure = proposal.verdict is Verdict.ENTAILED
        confidence = statement.confidence if sure else min(statement.confidence, _TENTATIVE)
        statement = replace(statement, tentative=not sure, confidence=confidence)
    if statement.date and statement.date > episode.occurred_at:
        statement = replace(statement, changed=False, former=None)
    return statement


def _is_faithful(proposal: Proposal, sentence: str, episode: SourceEpisode) -> bool:
    """Say whether a model's wording adds no name or number, and other words only for a reason."""
    statement = proposal.statement
    content = _without_dates(statement.content, statement)
    words = words_of(content)
    new = missing(words, Vocabulary(sentence))
    own = f"{episode.speaker or ''} {statement.entity} {statement.property} {statement.value}"
    known = [Vocabulary(f"{own} {proposal.context}"), _calendar(statement), episode.words]
    added = [word for word in missing(new, *known) if not word.form]
    if statement.date:
        # The name of a month, in any language, stands before the year.
        dated = re.findall(rf"(\w+),? (?:de )?{statement.date.year}", content)
        added = [word for word in added if word.text not in dated]
    if any(_is_number(word) or (word.is_name and word.start) for word in missing(added, _UNNAMED)):
        return False
    referred = missing(words_of(f"{statement.entity} {statement.value}"), Vocabulary(sentence))
    named = any(word.is_name for word in new) or "the user" in content.lower()
    if statement.date or referred or named or any(map(is_unspaced, words)):
        return 2 * len(missing(added, _UNNAMED)) <= len(words)
    # The sentence stands alone, so nothing is lost by keeping it where the wording seems to stray.
    return not (added or english.objection(statement, sentence, check_subject=True))


def _without_dates(text: str, statement: Statement) -> str:
    return _ISO_DATE.sub("", text) if statement.date else text


def _calendar(statement: Statement) -> Vocabulary:
    """Return the words and numbers in which the statement's date may have been written out."""
    names = " ".join([*english.MONTHS, *english.WEEKDAYS, "day week weekend month year 年 月 日"])
    return Vocabulary(f"{names} {statement.date:%Y %m %d %d.%m.%Y}" if statement.date else "")


def _is_number(word: english.Word) -> bool:
    return any(map(str.isdigit, english.stem(word.lower)))
