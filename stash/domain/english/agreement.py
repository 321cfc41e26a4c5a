"""Whether two frames are about one subject, and whether one repeats or denies the other."""

from stash.domain.english import meanings
from stash.domain.english.frames import Frame
from stash.domain.english.meanings import sense

_LEAVING = meanings.senses("leave move")
_JOINING = meanings.senses("join hire")
_LEFT = frozenset({"employer", "place", "member", "school"})
# "Is a teacher" says what "works as a teacher" does.
_SAID_WITH_IS = frozenset({"place", "job", "age"})


def same_subject(old: Frame, new: Frame) -> bool:
    if set(old.subject).isdisjoint(new.subject):
        return False
    mine, theirs = _unexplained(old, new), _unexplained(new, old)
    if (mine and theirs) or not meanings.NEUTRAL.issuperset(mine | theirs):
        return False
    return _confused_names(old, new).isdisjoint(old.subject)


def same_property(old: Frame, new: Frame) -> bool:
    if old.concept and new.concept:
        return old.concept == new.concept
    if old.open and new.open:
        return not (old.concept or new.concept or old.changes or new.changes)
    if old.open or new.open:
        # The subject names what the other says with its verb: "the port is", "listens on port".
        noun, verbal = (old, new) if old.open else (new, old)
        named = set(noun.subject) - set(verbal.subject)
        return bool(named & verbal.known) or (not noun.verb and verbal.verb in noun.value)
    return old.verb == new.verb and not (old.concept or new.concept)


def repeats(old: Frame, new: Frame) -> bool:
    """Whether two frames of one subject and polarity say the same."""
    if old.unsaid_by(new) or new.unsaid_by(old) or _confused_names(old, new):
        return False
    if old.event != new.event or _order(old) != _order(new):
        return False
    if old.verb in new.value or new.verb in old.value:
        return True  # "Plays the cello", "is a cello player".
    if old.ends or new.ends:
        return old.verb == new.verb
    if old.changes or new.changes:
        return _gives_value_of(old, new) or _gives_value_of(new, old)
    if same_property(old, new):
        if old.concept or old.open != new.open or not (old.parts and new.parts):
            return True
        prepositions = {old.parts[0].preposition, new.parts[0].preposition}
        alike = len(prepositions) == 1 or prepositions <= {"", "in", "at", "on"}
        return alike and old.passive == new.passive
    plain, other = sorted((old, new), key=lambda frame: frame.concept not in ("", "use"))
    if plain.concept == "use":
        return other.concept in meanings.TECHNICAL
    return not (plain.verb or plain.concept) and other.concept in _SAID_WITH_IS


def denies(denial: Frame, affirmed: Frame) -> bool:
    """Whether the denial covers what is affirmed: "eats no meat" covers "eats steak"."""
    if not denial.value <= affirmed.known or denial.event != affirmed.event:
        return False
    if denial.ends:
        return _ends(denial, affirmed)
    if affirmed.changes:
        return bool(denial.value) and _gives_value_of(affirmed, denial)
    if not denial.parts:
        return bool(denial.verb) and denial.verb in (affirmed.verb, *affirmed.value)
    if denial.verb == affirmed.verb and not (denial.concept or affirmed.concept):
        first = denial.parts[0]
        if denial.verb:
            return first.preposition in {part.preposition for part in affirmed.parts}
        return bool(affirmed.parts) and first.head == affirmed.parts[0].head
    crossed = denial.verb in affirmed.value or affirmed.verb in denial.value
    technical = denial.concept == "use" and affirmed.concept in meanings.TECHNICAL
    needless = denial.concept == "require" and affirmed.concept in ("use", "take")
    return same_property(denial, affirmed) or crossed or technical or needless


def _ends(ending: Frame, state: Frame) -> bool:
    """Whether stopping, selling or leaving something puts an end to the state."""
    if state.verb in ending.value or sense(state.concept) in ending.value:
        return True
    if not state.parts or state.parts[0].head not in ending.known | _heads_of_kind(ending, state):
        return False
    if ending.verb in _LEAVING:
        return state.concept in _LEFT or state.verb in _JOINING or _is_in(state)
    return state.concept in meanings.HELD or state.open


def _heads_of_kind(ending: Frame, state: Frame) -> set[str]:
    """ "The Skoda" is short for "a Skoda Octavia"; "coffee" is not for "a coffee machine"."""
    first = state.parts[0]
    short = (first.named and ending.value <= first.words) or ending.value <= first.kinds
    return {first.head} if ending.value and short else set()


def _is_in(state: Frame) -> bool:
    return state.open and state.parts[0].preposition in ("in", "at", "on", "to")


def _unexplained(frame: Frame, other: Frame) -> set[str]:
    """The words of a subject that the other frame does not account for."""
    extra = set(frame.subject).difference(other.subject)
    if frame.open and frame.subject[0] in other.subject:
        return extra - other.known
    return extra - (other.known - other.value - {other.verb})


def _confused_names(old: Frame, new: Frame) -> set[str]:
    """Stems that stand for a different name in each, as with Andrea and Andreas."""
    return {*map(sense, old.names - new.names)} & {*map(sense, new.names - old.names)}


def _order(frame: Frame) -> list[frozenset[str]]:
    """What must not swap places: "from A to B" is not "from B to A"."""
    directed = any(part.preposition in ("from", "over", "to") for part in frame.parts)
    return [part.words for part in frame.parts] if directed and len(frame.parts) > 1 else []


def _gives_value_of(change: Frame, state: Frame) -> bool:
    """Whether a verb of change could be about the state's property."""
    if not change.changes:
        return False
    if state.open or (state.parts and state.parts[0].measured):
        return True
    about = (table.get(change.verb, ()) for table in (meanings.REACH, meanings.HINTS))
    return any(state.concept in concepts for concepts in about)
