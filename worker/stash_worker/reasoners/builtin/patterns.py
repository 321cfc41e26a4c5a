"""Two kinds of pattern that words alone can show: a shared trait, and recurring trouble."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from stash.domain.english import terms
from stash.domain.statements import MENTIONED
from stash_worker.reasoners.base import Conjecture, Fact, Pattern
from stash_worker.reasoners.builtin import cues
from stash_worker.reasoners.builtin.cues import AnalysedText, is_past

# Two of anything is a coincidence.
FEWEST = 3
_MOST = 6


def patterns(new: Sequence[Fact], known: Sequence[Fact]) -> Iterator[Pattern]:
    """Those that a new fact is part of."""
    traits: defaultdict[str, dict[str, Fact]] = defaultdict(dict)
    troubles: defaultdict[str, dict[str, Fact]] = defaultdict(dict)
    new_ids = {fact.id for fact in new}
    touched: set[str] = set()
    for fact in sorted({*new, *known}, key=lambda fact: fact.id):
        if fact.negated or fact.property == MENTIONED:
            continue
        trait = f"trait {' '.join(terms(fact.property))}={fact.value.lower()}"
        traits[trait].setdefault(fact.entity_key, fact)
        trouble = f"trouble {fact.entity_key}"
        if is_trouble(fact):
            troubles[trouble].setdefault(str(fact.occurred_at.date()), fact)
        if fact.id in new_ids:
            touched |= {trait, trouble}
    for groups, describe in ((traits, _shared_trait), (troubles, _recurring_trouble)):
        for theme, group in groups.items():
            facts = list(group.values())[:_MOST]
            separate = len({fact.episode_id for fact in facts}) > 1
            if theme in touched and len(facts) >= FEWEST and separate:
                yield from (pattern._replace(theme=theme) for pattern in describe(facts))


def is_trouble(fact: Fact) -> bool:
    predicate = AnalysedText(_predicate(fact) or "")
    return predicate.has(cues.TROUBLE) and not predicate.has(cues.RELIEF)


def _shared_trait(facts: Sequence[Fact]) -> Iterator[Pattern]:
    first = facts[0]
    has_own_verb = terms(first.property) and terms(first.value)
    # "Is great" and "has a plan" are true of too much to be worth saying.
    if not (has_own_verb or AnalysedText(f"is {first.value}").names or is_trouble(first)):
        return
    members = _listed([_named(fact) for fact in facts])
    if predicate := _predicate(first):
        content = f"Each of {members} {predicate}."
    else:
        content = (
            f"{members[0].upper()}{members[1:]} have the same {first.property}: {first.value}."
        )
    yield Pattern(content, [fact.id for fact in facts], _confidence(facts), _conjecture(facts))


def _conjecture(facts: Sequence[Fact]) -> Conjecture | None:
    first, members = facts[0], _listed([_named(fact) for fact in facts])
    if is_trouble(first):
        return Conjecture(
            f"The trouble with {members} has one common cause.",
            "Compare the incidents' times and logs, and what the affected parts share.",
        )
    predicate = _predicate(first)
    if not predicate or is_past(AnalysedText(predicate).words[0]):
        return None  # What happened to some says nothing of the rest.
    kind, *other_kinds = {fact.entity_key.rpartition(" ")[2] for fact in facts}
    if not other_kinds and all(map(_has_article, facts)):
        return Conjecture(
            f"Every {kind} {predicate}.",
            f"Find each {kind} other than {members}, and check whether it {predicate}.",
        )
    if cues.DEPENDING.terms.isdisjoint(terms(first.property)):
        return None
    return Conjecture(
        f"A fault in {first.value} would affect {members} at once.",
        f"Check whether they share one instance of {first.value}, and what each does without it.",
    )


def _recurring_trouble(facts: Sequence[Fact]) -> Iterator[Pattern]:
    name = _named(facts[0])
    days = _listed(sorted(str(fact.occurred_at.date()) for fact in facts))
    yield Pattern(
        f"Trouble with {name} keeps recurring, on {days}. For example: {facts[0].content}",
        [fact.id for fact in facts],
        _confidence(facts),
        Conjecture(
            f"The recurring trouble with {name} has one underlying cause.",
            f"Compare the incidents of {days}: what changed before each, and the errors logged.",
        ),
    )


def _confidence(facts: Sequence[Fact]) -> float:
    return round(len(facts) / (len(facts) + 2), 2)


def _subject(fact: Fact) -> re.Match[str] | None:
    return re.match(rf"(the |our )?{re.escape(fact.entity)}(?= )", fact.content, re.IGNORECASE)


def _predicate(fact: Fact) -> str | None:
    """What the fact's sentence says of its entity, if the entity is its subject."""
    subject = _subject(fact)
    return fact.content[subject.end() :].strip(" .!") if subject else None


def _has_article(fact: Fact) -> bool:
    subject = _subject(fact)
    return bool(subject and subject[1])


def _named(fact: Fact) -> str:
    return f"the {fact.entity}" if _has_article(fact) else fact.entity


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"
