"""What a newer statement means for an older one. When unsure, both are kept."""

from stash.domain.english import meanings
from stash.domain.english.agreement import denies, repeats, same_subject
from stash.domain.english.frames import Frame, frames
from stash.domain.english.meanings import Values, sense
from stash.domain.english.rivalry import Rivalry, rivalry
from stash.domain.english.suspicion import may_outdate, names_a_property_of
from stash.domain.english.words import entity_key, terms
from stash.domain.statements import Relation, Statement

_PRECEDENCE = (Relation.SAME, Relation.REPLACES, Relation.CONFLICTS, Relation.COEXISTS)
_HAPPENINGS = meanings.senses("issue problem incident earlier recent yesterday today")
_OUTAGE = meanings.senses("down crash offline unavailable")


def relate(older: Statement, newer: Statement) -> Relation:
    """Only a statement with a sign of change replaces, and a tentative one changes nothing."""
    if older.tentative != newer.tentative or _separate_occasions(older, newer):
        return Relation.COEXISTS
    if _wording(older) == _wording(newer):
        return Relation.SAME
    if newer.tentative:
        return Relation.COEXISTS
    pairs = [(old, new) for old in frames(older) for new in frames(newer)]
    found = {_relate(older, newer, old, new) for old, new in pairs}
    if found == {Relation.COEXISTS} and newer.exclusive is not False:
        for old, new in pairs:
            if may_outdate(new, old) if newer.changed else names_a_property_of(new, old):
                return Relation.CONFLICTS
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


def _separate_occasions(older: Statement, newer: Statement) -> bool:
    """Whether both are events that can recur, on different dates."""
    if not (older.event and newer.event) or older.date == newer.date:
        return False
    if older.negated != newer.negated:
        return bool((older if older.negated else newer).date)
    return frames(older)[0].verb not in meanings.ONCE or older.value == newer.value


def _wording(statement: Statement) -> tuple[str, str, str, bool]:
    entity, name, value = map(entity_key, (statement.entity, statement.property, statement.value))
    return entity, name, value, statement.negated


def _relate(older: Statement, newer: Statement, old: Frame, new: Frame) -> Relation:
    clash = Relation.REPLACES if newer.changed and not old.event else Relation.CONFLICTS
    if not same_subject(old, new):
        return Relation.COEXISTS
    if old.negated != new.negated:
        denial, affirmed = (old, new) if old.negated else (new, old)
        if not denies(denial, affirmed):
            return Relation.COEXISTS
        return _spare_the_rest(clash, older, old, new.value) if new.negated else clash
    if repeats(old, new):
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
    if (change.concept and change.concept == state.concept) or change.verb == state.verb:
        return True
    if state.values is Values.MANY and state.concept not in meanings.HELD:
        return False  # Leaving a town does not end liking it.
    return state.open or bool(state.concept) or state.passive or bool(state.parts[0].preposition)


def _spare_the_rest(
    clash: Relation, older: Statement, old: Frame, ended: frozenset[str]
) -> Relation:
    """Ending one item of a list must not retire the others."""
    listed = " and " in older.value or ", " in older.value
    return Relation.CONFLICTS if listed and ended and not old.value <= ended else clash
