"""Changes that no rule can place, but that come near enough to an older statement to ask about."""

from stash.domain.english import meanings
from stash.domain.english.agreement import same_property, same_subject
from stash.domain.english.frames import OWNERS, Frame
from stash.domain.english.meanings import Values
from stash.domain.english.values import listed, opposite, unlike

_GENERIC = meanings.NEUTRAL | meanings.ATTRIBUTES | meanings.SELECTORS
_SWITCHING = meanings.senses("switch change")


def may_outdate(change: Frame, state: Frame) -> bool:
    """Whether a statement with a sign of change could be about the older one's value."""
    if state.event or state.negated or change.negated or not (state.parts and change.parts):
        return False
    if _gives_up(change, state):
        return True
    if change.event or _confined_apart(change, state) or change.value <= state.known:
        return False
    same = same_subject(state, change)
    if not (same or _about_an_attribute(change, state)):
        # "The team uses Flake8 for linting" against "Linting is now done with Ruff".
        return set(change.subject) <= state.value and _of_a_listed_kind(change, state)
    if any(opposite(was, now) for was in state.parts for now in change.parts):
        return True
    if change.values is Values.MANY and state.values is Values.MANY:
        return False
    # In "Kasper's goal is now ...", the subject names the property that has a new value.
    named = same and change.open and change.subject[-1] in meanings.ATTRIBUTES
    if named and same_property(state, change) and not unlike(state.parts[0], change.parts[0]):
        return True
    return any(
        was.head == now.head or (was.named and now.named and was.nouns & now.nouns)
        for was in state.parts
        for now in change.parts
    )


def names_a_property_of(change: Frame, state: Frame) -> bool:
    """ "Dario switched dentists" says what changed, and not to what."""
    told = change.event and change.verb in _SWITCHING and len(change.value) == 1
    own = set(change.subject) <= set(state.subject) and not (state.event or state.negated)
    return told and own and change.value <= state.known - state.value


def _gives_up(change: Frame, state: Frame) -> bool:
    """Whether "we" replaced a tool that the other frame's subject is said to use."""
    if not (change.former and change.changes and OWNERS.issuperset(change.subject)):
        return False
    uses = state.concept in meanings.TECHNICAL or not state.verb or state.passive
    return uses and state.parts[0].words == change.former


def _about_an_attribute(change: Frame, state: Frame) -> bool:
    """ "The app's minimum version" is a side of the app. "Zofia's sister" is somebody else."""
    extra = set(change.subject).difference(state.subject)
    return change.open and set(state.subject) < set(change.subject) and extra <= _GENERIC


def _confined_apart(change: Frame, state: Frame) -> bool:
    """Whether each holds on an occasion, or for a purpose, of its own."""
    one, other = ({p.words for p in frame.parts if p.confines} for frame in (change, state))
    return bool(one and other and one != other)


def _of_a_listed_kind(change: Frame, state: Frame) -> bool:
    return any(listed(was) & listed(now) for was in state.parts for now in change.parts)
