"""Two kinds of pattern that words alone can show: a shared trait, and recurring trouble."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from stash.domain.english.words import terms
from stash.domain.statements import MENTIONED
from stash_worker.reasoners.base import Conjecture, Fact, Pattern
from stash_worker.reasoners.builtin import cues
from stash_worker.reasoners.builtin.cues import Wording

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
    predicate = Wording(_predicate(fact) or "")
    return predicate.has(cues.TROUBLE) and not predicate.has(cues.RELIEF)


def _shared_trait(facts: Sequence[Fact]) -> Iterator[Pattern]:
    first = facts[0]
    value = Wording(f"is {first.value}")
    depends = not cues.DEPENDING.terms.isdisjoint(terms(first.property))
    # "Is great" and "has a plan" are true of too much to be worth saying.
    if not (value.names or (value.terms and depends) or is_trouble(first) or _is_habit(first)):
        return
    members = _listed([_named(fact) for fact in facts])
    if predicate := _predicate(first):
        content = f"Each of {members} {predicate}."
    else:
        content = (
            f"{members[0].upper()}{members[1:]} have the same {first.property}: {first.value}."
        )
    conjecture = None
    kinds = {fact.entity_key.rpartition(" ")[2] for fact in facts if " " in fact.entity_key}
    if is_trouble(first):
        conjecture = Conjecture(
            f"The trouble with {members} has one common cause.",
            "Compare the incidents' times and logs, and what the affected parts share.",
        )
    elif predicate and len(kinds) == 1 and all(_has_article(fact) for fact in facts):
        kind = kinds.pop()
        conjecture = Conjecture(
            f"Every {kind} {predicate}.",
            f"Find each {kind} other than {members}, and check whether it {predicate}.",
        )
    elif depends:
        conjecture = Conjecture(
            f"A fault in {first.value} would affect {members} at once.",
            f"Check whether they share one instance of {first.value}, and what each does "
            "when it is unavailable.",
        )
    yield Pattern(content, [fact.id for fact in facts], _confidence(facts), conjecture)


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


def _is_habit(fact: Fact) -> bool:
    """A verb of its own with an object, such as "prefers dark mode"."""
    return bool(terms(fact.property)) and len(terms(fact.value)) > 0


def _named(fact: Fact) -> str:
    return f"the {fact.entity}" if _has_article(fact) else fact.entity


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"
