"""What a newer statement means for an older one. When unsure, both are kept."""

from stash.domain.english import meanings
from stash.domain.english.frames import OWNERS, Frame, frames
from stash.domain.english.meanings import sense
from stash.domain.english.rivalry import Rivalry, rivalry, same_property
from stash.domain.english.words import entity_key, terms
from stash.domain.statements import Relation, Statement

_PRECEDENCE = (Relation.SAME, Relation.REPLACES, Relation.CONFLICTS, Relation.COEXISTS)


def relate(older: Statement, newer: Statement) -> Relation:
    """Only a statement with a sign of change replaces, and a tentative one changes nothing."""
    if older.tentative != newer.tentative:
        return Relation.COEXISTS
    if (
        older.event
        and newer.event
        and older.date != newer.date
        and older.value == newer.value
        and ((older.date and newer.date) or frames(older)[0].verb not in meanings.ONCE)
    ):
        return Relation.COEXISTS
    if _wording(older) == _wording(newer):
        return Relation.SAME
    if newer.tentative:
        return Relation.COEXISTS
    found = {_relate(older, newer, old, new) for old in frames(older) for new in frames(newer)}
    return next(relation for relation in _PRECEDENCE if relation in found)


def names(mention: Statement, statement: Statement) -> bool:
    """Whether a noun phrase such as "the expired certificate" is what the statement reports."""
    wanted = {sense(term) for term in terms(mention.content)} - _HAPPENINGS
    found = {sense(term) for term in terms(statement.content)}
    frame = frames(statement)[0]
    if frame.negated != frames(mention)[0].negated or not wanted:
        return False
    if sense("outage") in wanted and not _OUTAGE.isdisjoint(found):
        found.add(sense("outage"))
    # Naming only the subject is not naming what happened to it.
    reported = frame.event or statement.changed or not wanted <= set(frame.subject)
    return wanted <= found and reported and (len(wanted) > 1 or not wanted.isdisjoint(frame.known))


_HAPPENINGS = meanings.senses("issue problem incident earlier recent yesterday today")
_OUTAGE = meanings.senses("down crash offline unavailable")


def _wording(statement: Statement) -> tuple[str, str, str, bool]:
    entity, name, value = map(entity_key, (statement.entity, statement.property, statement.value))
    return entity, name, value, statement.negated


def _relate(older: Statement, newer: Statement, old: Frame, new: Frame) -> Relation:
    clash = Relation.REPLACES if newer.changed and not old.event else Relation.CONFLICTS
    if not _same_subject(old, new):
        return Relation.CONFLICTS if _gives_up(new, old) else Relation.COEXISTS
    if old.negated != new.negated:
        denial, affirmed = (old, new) if old.negated else (new, old)
        if not _denies(denial, affirmed):
            return Relation.COEXISTS
        return _spare_the_rest(clash, older, old, new.value) if new.negated else clash
    if _says_the_same(old, new):
        return Relation.SAME
    if new.negated:
        return Relation.COEXISTS
    if _was_formerly(new, old):
        return _spare_the_rest(clash, older, old, new.former)
    if _was_formerly(old, new):
        return clash
    if newer.exclusive is False or (older.exclusive is False and not newer.changed):
        return Relation.COEXISTS
    level = rivalry(old, new, exclusive=bool(older.exclusive or newer.exclusive))
    if level is Rivalry.CERTAIN or (level is Rivalry.LIKELY and newer.changed):
        return clash
    # A change in either is reason to ask, since the two may have been told out of order.
    changed = newer.changed or older.changed
    asked = level is Rivalry.DOUBTFUL or (level is not Rivalry.NONE and changed)
    return Relation.CONFLICTS if asked else Relation.COEXISTS


def _same_subject(old: Frame, new: Frame) -> bool:
    if set(old.subject).isdisjoint(new.subject):
        return False
    mine, theirs = _unexplained(old, new), _unexplained(new, old)
    if (mine and theirs) or not meanings.NEUTRAL.issuperset(mine | theirs):
        return False
    # "Andrea" and "Andreas" have one stem.
    return (
        not {*map(sense, old.names - new.names)}
        & {*map(sense, new.names - old.names)}
        & {*old.subject}
    )


def _unexplained(frame: Frame, other: Frame) -> set[str]:
    """The words of a subject that the other frame does not account for."""
    extra = set(frame.subject).difference(other.subject)
    if frame.open and frame.subject[0] in other.subject:
        return extra - other.known
    return extra - (other.known - other.value - {other.verb})


def _says_the_same(old: Frame, new: Frame) -> bool:
    if (
        old.names - new.names
        and new.names - old.names
        and old.value == new.value
        and {*map(sense, old.names - new.names)} & {*map(sense, new.names - old.names)}
    ):
        return False
    if not (old.value <= new.known | _kinds(new) and new.value <= old.known | _kinds(old)):
        # "Has a peanut allergy" says with its value what "is allergic to" says with its verb.
        return False
    if old.value - new.value - {new.verb, *new.subject} or new.value - old.value - {
        old.verb,
        *old.subject,
    }:
        return False
    if old.event != new.event or _order(old) != _order(new):
        return False
    if old.verb in new.value or new.verb in old.value:
        return not (old.ends or new.ends) or old.ends == new.ends or old.negated
    if old.ends or new.ends:
        return old.verb == new.verb
    if old.changes or new.changes:
        return _gives_value_of(old, new) or _gives_value_of(new, old)
    if same_property(old, new):
        if old.concept or old.open != new.open or not (old.parts and new.parts):
            return True
        mine, theirs = old.parts[0].preposition, new.parts[0].preposition
        return (mine == theirs or {mine, theirs} <= {"", "in", "at", "on"}) and (
            old.passive == new.passive
        )
    technical = meanings.TECHNICAL.issuperset([old.concept, new.concept])
    placed = {old.concept, new.concept} in ({"place", ""}, {"job", ""}, {"age", ""})
    return (technical and "use" in (old.concept, new.concept)) or (
        placed and not (old.verb if not old.concept else new.verb)
    )


def _kinds(frame: Frame) -> frozenset[str]:
    return frozenset()


def _order(frame: Frame) -> list[frozenset[str]]:
    """What must not swap places: "from A to B" is not "from B to A"."""
    directed = any(part.preposition in ("from", "over", "than") for part in frame.parts)
    return [part.words for part in frame.parts] if directed and len(frame.parts) > 1 else []


def _gives_value_of(change: Frame, state: Frame) -> bool:
    if not change.changes:
        return False
    reach = meanings.REACH.get(change.verb, frozenset())
    if state.changes:
        return True
    measured = bool(state.parts) and state.parts[0].measured
    hints = meanings.HINTS.get(change.verb, frozenset())
    return not state.verb or measured or state.concept in reach | hints - {"prefer"}


def _denies(denial: Frame, affirmed: Frame) -> bool:
    """Whether the denial covers what is affirmed: "eats no meat" covers "eats steak"."""
    if not denial.value <= affirmed.known:
        return False
    if denial.ends:
        if affirmed.event or not denial.value:
            return False
        if affirmed.verb in denial.value or sense(affirmed.concept) in denial.value:
            return True
        whole = bool(affirmed.parts) and affirmed.parts[0].words & denial.value
        if denial.verb in (sense("leave"), sense("move")):
            return bool(whole) and affirmed.concept in ("employer", "place", "member", "school")
        held = affirmed.concept in meanings.HELD or affirmed.open or affirmed.verb in _JOINING
        return held and bool(whole)
    if denial.event and not affirmed.event:
        return False
    if affirmed.event and not denial.event:
        return False
    if any(part.confines and not part.words <= denial.value for part in affirmed.parts) and any(
        part.confines for part in denial.parts
    ):
        return False
    if affirmed.changes:
        return _gives_value_of(affirmed, denial) and bool(denial.value)
    if not denial.value and denial.verb:
        return denial.verb == affirmed.verb or (denial.verb in affirmed.value and not affirmed.verb)
    if denial.verb and denial.verb == affirmed.verb and not denial.concept:
        return denial.parts[0].preposition in {part.preposition for part in affirmed.parts}
    if not denial.verb and not affirmed.verb and not denial.concept:
        return (
            bool(denial.value) and denial.parts[0].head == affirmed.parts[0].head
            if affirmed.parts
            else False
        )
    crossed = denial.verb in affirmed.value or affirmed.verb in denial.value
    technical = denial.concept == "use" and affirmed.concept in meanings.TECHNICAL
    return same_property(denial, affirmed) or crossed or technical


_JOINING = meanings.senses("join hire")


def _was_formerly(change: Frame, state: Frame) -> bool:
    """Whether the change names the state's value as the one it left."""
    if not change.former or state.event or not change.former <= state.value:
        return False
    if change.value and change.value <= state.value:
        return False
    if any(part.confines and not part.words <= change.known for part in state.parts) and any(
        part.confines for part in change.parts
    ):
        return False
    lasting = state.concept in ("like", "know", "speak", "visit", "origin", "allergic", "support")
    return not lasting or state.concept == change.concept


def _gives_up(change: Frame, state: Frame) -> bool:
    """Whether "we" replaced a tool that the other frame's subject is said to use."""
    if not (change.former and change.changes and OWNERS.issuperset(change.subject)):
        return False
    uses = (state.concept in meanings.TECHNICAL or not state.verb) and not (
        state.negated or state.event
    )
    return uses and bool(state.parts) and state.parts[0].words == change.former


def _spare_the_rest(
    clash: Relation, older: Statement, old: Frame, ended: frozenset[str]
) -> Relation:
    """Ending one item of a list must not retire the others."""
    listed = " and " in older.value or ", " in older.value
    return Relation.CONFLICTS if listed and ended and not old.value <= ended else clash
