"""The checks that every proposal passes: a caller's, a model's or the built-in reader's."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from stash.domain import grounding
from stash.domain.confidence import Support
from stash.domain.echoes import own_words
from stash.domain.english.reading import is_chatter
from stash.domain.english.words import (
    entity_key,
    is_english,
    is_negated,
    is_question,
    is_tentative,
    signals_change,
    terms,
)
from stash.domain.grounding import Quote, Vocabulary
from stash.domain.roles import is_trusted as is_trusted
from stash.domain.statements import Statement

# A fact needs this much confidence, from one episode or from several independent ones.
PROMOTION = 0.5
# At most this much goes to a claim that was held back, and to a plan or a hedge.
_HELD, _TENTATIVE = 0.4, 0.6
# A model may confirm a paraphrase that quotes nothing, if the episode can stand as the quote.
_SHORT_EPISODE = 500
_LONGEST_LABEL = 45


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
    # It is the caller's claim, which is kept with the reason if it fails.
    claimed: bool = False
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Witness:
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

    @property
    def voice(self) -> str:
        """Whom "I" may mean: the speaker, or the name that labels the text."""
        label, colon, _ = self.content[:_LONGEST_LABEL].partition(":")
        return f"{self.speaker or ''} {label if colon else ''}"

    def support(self, weight: float) -> Support:
        return Support(self.session, self.occurred_at, weight, self.stored_at, self.expires_at)


class Promoted(NamedTuple):
    statement: Statement
    offset: int
    policy: Policy


class Held(NamedTuple):
    statement: Statement
    offset: int
    gate: Gate
    reason: str


def find_quote(quote: str, text: str) -> str | None:
    found = grounding.locate(quote, text)
    return found.text if found else None


def meaning(statement: Statement) -> str:
    """Equal for claims that say the same in the same terms."""
    parts = [entity_key(statement.entity), *terms(statement.property.replace("_", " "))]
    return " ".join([*parts, "≠" if statement.negated else "=", *terms(statement.value)])


def judge(proposal: Proposal, episode: Witness) -> Promoted | Held | None:
    """A reasoner's proposal that its episode does not bear out is dropped."""
    statement = proposal.statement
    quote = _quote(proposal, episode.words.text)
    statement = replace(statement, quote=quote.text if quote else "")
    offset = quote.start if quote else 0

    objection: tuple[Gate, str] | None = None
    if not is_trusted(episode.role):
        objection = Gate.SOURCE, "An assistant's or a tool's text makes no fact."
    elif proposal.verdict is Verdict.CONTRADICTED:
        objection = Gate.ENTAILMENT, "contradicted: the model found that the episode denies it."
    elif not quote:
        objection = Gate.QUOTE, "insufficient: none of the episode's own sentences supports it."
    elif reason := _unsupported(replace(proposal, statement=statement), quote, episode):
        objection = Gate.ENTAILMENT, reason
    else:
        statement = _tempered(statement, quote, episode, proposal.claimed)
        if statement.confidence >= PROMOTION:
            policies = {True: Policy.ONE_VALUE, False: Policy.MANY_VALUES, None: Policy.CONFIDENCE}
            return Promoted(statement, offset, policies[statement.exclusive])
        reason = f"Its confidence is below {PROMOTION}, and too little else supports it."
        return Held(statement, offset, Gate.CONFIDENCE, reason)
    if not proposal.claimed:
        return None
    return Held(replace(statement, confidence=min(statement.confidence, _HELD)), offset, *objection)


def _quote(proposal: Proposal, text: str) -> Quote | None:
    """A reasoner must give its quote. A caller gives none, so its value has to lead to one."""
    found = grounding.locate(proposal.statement.quote, text)
    if found or not proposal.claimed:
        return found
    if found := grounding.locate(proposal.statement.value, text):
        return found._replace(text=found.sentence)
    if proposal.verdict is Verdict.ENTAILED and len(text) < _SHORT_EPISODE:
        return grounding.locate(text, text)
    return None


def _unsupported(proposal: Proposal, quote: Quote, episode: Witness) -> str | None:
    statement, sentence = proposal.statement, quote.sentence
    clause = grounding.clause_of(statement, sentence)
    if proposal.verdict is Verdict.INSUFFICIENT:
        return "insufficient: the model found that the episode does not establish it."
    if proposal.verdict is Verdict.ENTAILED:
        # Two readers agree on the paraphrase, but a number cannot be paraphrased.
        figures = " ".join(word for word in statement.value.split() if not word.isalpha())
        if figures and not grounding.states_value(replace(statement, value=figures), sentence, ""):
            return "insufficient: the episode does not give this value."
    elif not grounding.states_value(statement, sentence, episode.voice):
        return "insufficient: the episode does not give this value."
    elif not grounding.names_entity(statement, episode.words, episode.voice):
        return "insufficient: the episode does not name this entity."
    elif grounding.is_about_another(statement, clause):
        return "insufficient: the episode says this of something else."
    if not proposal.claimed and is_chatter(sentence):
        return "insufficient: the sentence states nothing that lasts."
    return _misread(statement, sentence, clause)


def _misread(statement: Statement, sentence: str, clause: str) -> str | None:
    """The words are there, but the sentence asks, plans or denies what the statement affirms."""
    unsure = statement.tentative or is_tentative(clause)
    if is_question(sentence) or (unsure and not is_tentative(statement.content)):
        return "insufficient: the episode puts it as a plan, a guess or a question."
    off = statement.value.lower() == "false" and "false" not in sentence.lower()
    denial = off or statement.negated or is_negated(statement.content)
    if is_negated(clause) and not denial and statement.value.lower() not in ("false", "none"):
        return "contradicted: the episode denies it."
    if denial and is_english(sentence) and not (is_negated(sentence) or signals_change(sentence)):
        return "contradicted: the episode affirms it."
    return None


def _tempered(statement: Statement, quote: Quote, episode: Witness, claimed: bool) -> Statement:
    """The statement, claiming no more than its quote does."""
    sentence = quote.sentence
    # A claim is worded in English, which suits no other language.
    if not (
        is_english(sentence)
        if claimed
        else grounding.is_faithful(statement, episode.words, episode.voice)
    ):
        named = statement.entity.casefold() in sentence.casefold()
        statement = replace(
            statement, content=sentence if named else f"{statement.entity}: {sentence}"
        )
    if statement.tentative or is_tentative(grounding.clause_of(statement, statement.content)):
        confidence = min(statement.confidence, _TENTATIVE)
        statement = replace(statement, tentative=True, confidence=confidence)
    to_come = statement.date and statement.date > episode.occurred_at
    if (statement.changed or statement.former) and (
        to_come or (is_english(sentence) and not signals_change(sentence))
    ):
        statement = replace(statement, changed=False, former=None)
    return statement
