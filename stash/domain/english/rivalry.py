"""Whether two different values of one subject can hold together."""

from enum import IntEnum

from stash.domain.english import meanings
from stash.domain.english.agreement import same_property
from stash.domain.english.frames import OWNERS, Frame, concept_of
from stash.domain.english.meanings import Values
from stash.domain.english.values import (
    TIMES,
    Part,
    alike,
    comparable,
    listed,
    of_a_kind,
    opposite,
    unlike,
)

# Nothing is two of these at once.
_EXCLUSIVE_KINDS = frozenset({"colour", "faith", "floor", "street", "license"})
_PLACES = frozenset({"country", "street", "floor"})
_ROLES = frozenset(meanings.ROLES.values())
_WHERE = frozenset({"in", "at", "on"})


class Rivalry(IntEnum):
    NONE = 0
    # With a sign of change, worth a question.
    POSSIBLE = 1
    # Worth a question even without one.
    DOUBTFUL = 2
    # With a sign of change, the newer value replaces the older.
    LIKELY = 3
    # They cannot both hold.
    CERTAIN = 4


def rivalry(old: Frame, new: Frame, exclusive: bool) -> Rivalry:
    """How far the values exclude each other. Both frames are affirmed, of the same subject."""
    if _opposite_verbs(old, new) or _reversed_preference(old, new):
        return Rivalry.CERTAIN
    olds, news = _contrasts(old, new), _contrasts(new, old)
    if not olds or not news:
        return Rivalry.NONE
    was, now = olds[0], news[0]
    if _separate_changes(old, new) and not of_a_kind(was, now):
        return Rivalry.NONE
    if old.open != new.open or old.changes or new.changes:
        # "Keeps logs for 30 days" against "was raised to 90 days".
        was, now = next(((a, b) for a in olds for b in news if a.kinds & b.kinds), (was, now))
    concept = _concept(old, was) or _concept(new, now)
    if concept == "place" and was.indefinite | now.indefinite:
        # "A flat in Graz" is where its last part says.
        was, now = (
            parts[-1] if parts[-1].preposition == "in" else parts[0] for parts in (olds, news)
        )
    if exclusive and same_property(old, new):
        level = Rivalry.CERTAIN
    elif old.event or new.event:
        return _of_events(old, new, was, now) if len(olds) == len(news) == 1 else Rivalry.NONE
    elif same_property(old, new) and _same_slot(old, new, was, now):
        level = _of_one_property(old, new, was, now, concept)
    else:
        level = max(_across(old, new, was, now), _across(new, old, now, was))
    others = [(a, b) for a in olds for b in news if a is not was and b is not now]
    twice = any(a.preposition == b.preposition or a.kinds & b.kinds for a, b in others)
    if (was.confines and now.confines) or (
        twice and meanings.VALUES.get(concept) is not Values.ONE
    ):
        timed = bool(was.kinds & now.kinds & TIMES)
        return min(level, Rivalry.POSSIBLE) if timed else Rivalry.NONE
    old_limit = any(part.confines and part is not was for part in olds)
    # A time after a verb of change says when it changed.
    lasting = [part for part in news if not (new.changes and part.words <= meanings.PERIODS)]
    moved = new.changes and concept == "place"
    new_limit = not moved and any(part.confines and part is not now for part in lasting)
    if old_limit and new_limit:
        return Rivalry.NONE
    if new_limit and level <= Rivalry.DOUBTFUL:
        return Rivalry.NONE
    return min(level, Rivalry.POSSIBLE) if old_limit or new_limit else level


def _separate_changes(old: Frame, new: Frame) -> bool:
    """People use many things, and a change that names what it replaced is about that alone."""
    return any(
        change.changes
        and change.former
        and (change.personal or OWNERS.issuperset(change.subject))
        and not change.concept
        and other.concept not in meanings.REACH.get(change.verb, ())
        for change, other in ((old, new), (new, old))
    )


def _contrasts(frame: Frame, other: Frame) -> list[Part]:
    """The parts that the other frame does not say."""
    unsaid = frame.unsaid_by(other)
    return [part for part in frame.parts if part.words & unsaid]


def _concept(frame: Frame, part: Part) -> str:
    if part is frame.parts[0] or frame.open or frame.concept == "place":
        return frame.concept
    concept = concept_of(frame.verb, part.preposition)
    return "" if meanings.VALUES.get(concept) is Values.ONE and part.confines else concept


def _same_slot(old: Frame, new: Frame, was: Part, now: Part) -> bool:
    if was.preposition == now.preposition or {was.preposition, now.preposition} <= _WHERE:
        return True
    first = was is old.parts[0] and now is new.parts[0]
    return old.open != new.open or (first and bool(old.concept or was.kinds & now.kinds))


def _reversed_preference(old: Frame, new: Frame) -> bool:
    ranked = old.concept == new.concept == "prefer" and len(old.parts) == len(new.parts) == 2
    return ranked and [part.words for part in old.parts] == [part.words for part in new.parts[::-1]]


def _opposite_verbs(old: Frame, new: Frame) -> bool:
    # A build fails one day and passes the next; "passed the exam" is about one occasion.
    comparable = old.event == new.event and (not old.event or bool(old.value))
    return comparable and old.value == new.value and meanings.are_opposites(old.verb, new.verb)


def _same_measure(old: Frame, new: Frame, was: Part, now: Part) -> bool:
    """Whether both are numbers or times that measure the same thing."""
    if not (was.measured and now.measured):
        return False
    if not was.kinds & now.kinds:
        # A bare number takes the other's unit only if the property is known to be one.
        known = old.changes or new.changes or old.concept or old.subject[-1] in meanings.ATTRIBUTES
        kinds = was.kinds | now.kinds
        known = known and not (old.personal and new.personal and not (old.concept or new.concept))
        if "#number" not in kinds or kinds & TIMES or not (known or "#age" in kinds):
            return False
    return was.nouns <= new.known or now.nouns <= old.known


def _of_events(old: Frame, new: Frame, was: Part, now: Part) -> Rivalry:
    """Something that happens only once cannot have happened at two times or in two places."""
    if not (old.event and new.event and old.verb == new.verb and old.verb in meanings.ONCE):
        return Rivalry.NONE
    if was.kinds & now.kinds & TIMES and was.preposition:
        return Rivalry.CERTAIN
    placed = was.preposition == now.preposition and was.preposition in ("in", "by")
    return Rivalry.CERTAIN if placed and old.passive and alike(was, now) else Rivalry.NONE


def _of_one_property(old: Frame, new: Frame, was: Part, now: Part, concept: str) -> Rivalry:
    values = meanings.VALUES.get(concept)
    if _same_measure(old, new, was, now):
        if was.kinds & {"#label", "#number", "weekday", "date"} and not (old.open or new.open):
            if values is Values.MANY:
                return Rivalry.NONE
            return Rivalry.LIKELY if "weekday" in was.kinds else Rivalry.CERTAIN
        return Rivalry.CERTAIN
    if opposite(was, now):
        return Rivalry.CERTAIN if values is not Values.MANY else Rivalry.POSSIBLE
    if old.open and new.open and listed(was) & listed(now) & _EXCLUSIVE_KINDS:
        return Rivalry.CERTAIN
    if values is Values.MANY:
        return Rivalry.POSSIBLE if concept == "have" and was.head == now.head else Rivalry.NONE
    if unlike(was, now):
        recounted = comparable(was, now) and (values or TIMES & was.kinds)
        rehoused = concept == "place" and not was.measured
        return Rivalry.POSSIBLE if recounted or rehoused else Rivalry.NONE
    if values is Values.ONE:
        if concept == "owner" and was.indefinite:
            return Rivalry.NONE  # "Belongs to a club"
        if alike(was, now) or (concept == "job" and was.indefinite == now.indefinite):
            return Rivalry.CERTAIN
        if was.named and now.named and concept != "place":
            return Rivalry.LIKELY
        return Rivalry.POSSIBLE if was.indefinite or now.indefinite or now.named else Rivalry.NONE
    if values is Values.SLOT and (alike(was, now) or now.named or not old.open):
        return _of_slot(old, new, was, now, concept)
    if (old.open or new.open) and not values:
        return _of_copula(old if old.open else new, was, now)
    if not was.preposition and not listed(was) & listed(now):
        return Rivalry.POSSIBLE if was.named and now.named else Rivalry.NONE
    if listed(was) & listed(now) and was.preposition:
        return Rivalry.LIKELY
    # How a thing is made or set up, as in "is hashed with", is usually one way.
    arranged = was.preposition and not old.personal and (old.passive or was.named)
    return Rivalry.DOUBTFUL if arranged else Rivalry.POSSIBLE


def _of_slot(old: Frame, new: Frame, was: Part, now: Part, concept: str) -> Rivalry:
    purpose = any(part in new.parts for part in old.parts[1:])
    if purpose or of_a_kind(was, now):
        return Rivalry.CERTAIN if concept == "prefer" or purpose else Rivalry.LIKELY
    vague = concept in ("use", "prefer", "require") or (old.personal and old.verb == "go")
    if vague or (not was.preposition and concept != "drive"):
        similar = was.named and now.named and (alike(was, now) or not old.personal)
        return Rivalry.POSSIBLE if similar else Rivalry.NONE
    if not now.preposition and len(new.parts) > len(old.parts):
        return Rivalry.NONE  # "Sends metrics to" is not about where it "logs to".
    return Rivalry.CERTAIN if concept == "store" and old.passive else Rivalry.LIKELY


def _of_copula(frame: Frame, was: Part, now: Part) -> Rivalry:
    head = frame.subject[-1]
    selected = not meanings.SELECTORS.isdisjoint(frame.subject)
    if head in meanings.SEVERAL and not selected:
        return Rivalry.NONE
    if selected or head in meanings.ATTRIBUTES:
        if was.indefinite != now.indefinite:
            return Rivalry.POSSIBLE
        named = was.named and now.named
        if alike(was, now) or (named and "tongue" not in was.kinds | now.kinds):
            return Rivalry.CERTAIN
        return Rivalry.LIKELY if named or selected else Rivalry.POSSIBLE
    if was.indefinite or now.indefinite:
        if was.head == now.head and "profession" in was.kinds:
            return Rivalry.LIKELY
        career = "profession" in was.kinds and now.indefinite
        return Rivalry.POSSIBLE if career or of_a_kind(was, now) else Rivalry.NONE
    if was.preposition in _WHERE:
        if (was.named and now.named and alike(was, now)) or was.words & now.words:
            return Rivalry.CERTAIN
        return Rivalry.POSSIBLE
    if was.named and now.named and not was.preposition:
        # A person can be Nigerian and Catholic; a mother can be Rosa and French.
        several = frame.personal and listed(was) != {"tongue"}
        return Rivalry.POSSIBLE if several or "tongue" in was.kinds ^ now.kinds else Rivalry.CERTAIN
    if "-" in was.head and was.head.split("-")[0] == now.head.split("-")[0]:
        return Rivalry.DOUBTFUL  # "write-through", "write-back"
    return Rivalry.POSSIBLE if of_a_kind(was, now) else Rivalry.NONE


def _across(one: Frame, other: Frame, mine: Part, theirs: Part) -> Rivalry:
    """For frames that name the property differently, or leave it to a verb of change."""
    if other.event:
        return Rivalry.NONE
    concept = _concept(other, theirs)
    if one.changes:
        return _of_change(one, other, mine, theirs, concept)
    if concept in meanings.HINTS.get(one.verb, ()) and theirs.named and not unlike(mine, theirs):
        return Rivalry.POSSIBLE
    if {one.concept, concept} == {"place", ""} and not other.verb and theirs.preposition in _WHERE:
        level = Rivalry.POSSIBLE if one.personal or not mine.named else Rivalry.LIKELY
        return level if alike(mine, theirs) else Rivalry.NONE
    if {one.concept, concept} == {"job", ""} and not other.verb and of_a_kind(mine, theirs):
        # "The lead of Atlas" is a role that someone has beside their job.
        return Rivalry.LIKELY if theirs.indefinite else Rivalry.POSSIBLE
    if (
        concept in meanings.TECHNICAL
        and (one.concept in meanings.TECHNICAL or not one.verb)
        and listed(mine) & listed(theirs)
    ):
        return Rivalry.LIKELY
    # "The plan is $10" and "the plan costs $12"; "Hugo is 40" and "Hugo turned 41".
    measured = _same_measure(one, other, mine, theirs) and other.values is Values.ONE
    measured = measured and mine.nouns <= other.known
    same_unit = concept == "age" or bool(mine.kinds & theirs.kinds - {"#number"})
    return Rivalry.LIKELY if measured and same_unit and not one.verb else Rivalry.NONE


def _of_change(change: Frame, other: Frame, new: Part, old: Part, concept: str) -> Rivalry:
    values = meanings.VALUES.get(concept)
    if change.concept and concept and change.concept != concept:
        return Rivalry.NONE
    if _same_measure(change, other, new, old):
        several = values is Values.MANY and "#label" in old.kinds
        return Rivalry.NONE if several else Rivalry.CERTAIN
    if opposite(old, new) and concept not in ("like", "know"):
        return Rivalry.CERTAIN
    if values is Values.MANY:
        rivals = concept in meanings.HELD and of_a_kind(old, new)
        return Rivalry.POSSIBLE if rivals else Rivalry.NONE
    if not (other.verb or concept):
        named = change.concept or change.subject != other.subject
        if other.personal and named and not (old.preposition or of_a_kind(old, new)):
            return Rivalry.NONE  # What someone is has nothing to do with their bank.
        if old.head in meanings.OPPOSITES and not of_a_kind(old, new):
            return Rivalry.NONE  # Only its opposite ends a state such as "private".
        if change.subject[-1] in meanings.ATTRIBUTES and not (
            old.kinds or old.describes or new.measured or old.preposition
        ):
            return Rivalry.CERTAIN
        if old.preposition == "on" and change.personal and not (old.named or old.kinds & new.kinds):
            return Rivalry.NONE  # "On holiday" and "on the board" are not places.
        concept = "place" if old.preposition in _WHERE else "job" if old.indefinite else ""
        if concept == "job" and "profession" not in old.kinds:
            return Rivalry.NONE
    reach = meanings.REACH.get(change.verb, frozenset()) | {change.concept} - {""}
    if unlike(old, new):
        near = concept == "place" and concept in reach and (old.kinds | new.kinds) <= _PLACES
        vague = TIMES if change.personal else TIMES | {"#number"}
        retimed = comparable(old, new) and (old.kinds | new.kinds) & vague
        return Rivalry.POSSIBLE if near or retimed else Rivalry.NONE
    if of_a_kind(old, new):
        known = other.open or values or old.preposition or listed(old) & listed(new)
        return Rivalry.CERTAIN if known else Rivalry.POSSIBLE
    if concept in reach or (other.changes and other.verb == change.verb and reach):
        return _within_reach(new, old, concept)
    return _beyond_reach(change, other, new, old, concept)


def _within_reach(new: Part, old: Part, concept: str) -> Rivalry:
    """The verb is one that changes this property: "moved to" against "lives in"."""
    if concept == "job":
        return Rivalry.CERTAIN if "profession" in new.kinds else Rivalry.POSSIBLE
    if concept == "place" and not (new.named and new.kinds <= _PLACES):
        return Rivalry.POSSIBLE if alike(old, new) else Rivalry.NONE
    # "Goes to" and "keeps in" are said of so much that only names settle it.
    sure = alike(old, new) and (old.named or meanings.VALUES.get(concept) is not Values.SLOT)
    return Rivalry.CERTAIN if concept == "name" or sure else Rivalry.POSSIBLE


def _beyond_reach(change: Frame, other: Frame, new: Part, old: Part, concept: str) -> Rivalry:
    """The verb does not say what changed: "switched to", "was changed to"."""
    hints = meanings.HINTS.get(change.verb, frozenset())
    about_another = concept not in hints and change.verb in meanings.REACH and not other.open
    if about_another or concept in _ROLES - hints or (other.changes and change.concept in _ROLES):
        return Rivalry.NONE
    if other.changes or (other.open and not (old.preposition or old.indefinite)):
        named = old.named and new.named
        if change.concept or change.subject[-1] in meanings.ATTRIBUTES:
            return Rivalry.CERTAIN
        if change.personal:
            return Rivalry.POSSIBLE if named and alike(old, new) else Rivalry.NONE
        return Rivalry.CERTAIN if named and not other.changes else Rivalry.POSSIBLE
    if change.personal:
        # A person has many settled properties; a thing that changed has few to choose from.
        hinted = concept in hints or (not concept and old.preposition)
        similar = hinted and old.named and alike(old, new) and old.indefinite == new.indefinite
    else:
        similar = old.named == new.named and not (old.indefinite and new.indefinite)
        similar = similar and (concept in hints or (not concept and old.preposition != "by"))
    return Rivalry.POSSIBLE if similar else Rivalry.NONE
