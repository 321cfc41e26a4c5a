"""Decides what a newer statement means for an older one, where that is certain.

Everything else coexists here, and is left to the judge, a language model or the caller.
"""

from functools import lru_cache

from stash.domain.english import lexicon, meanings
from stash.domain.english.meanings import are_opposites, sense
from stash.domain.english.normal_form import LONGEST_FIELD, NormalForm, gist, normal_forms
from stash.domain.english.values import WHERE, Phrase, read_value
from stash.domain.english.words import split_words, terms
from stash.domain.statements import Relation, Statement

_QUALIFIERS = lexicon.entries(lexicon.GRAMMAR["qualifiers"])
_SINGLE = frozenset(meanings.PROPERTIES.values())
_UNITS = frozenset(meanings.UNITS.values())
_HAPPENINGS = meanings.senses("issue problem incident earlier recent yesterday today")
_OUTAGE = meanings.senses("down crash offline unavailable")


def relate(older: Statement, newer: Statement) -> Relation:
    """Only a statement with a sign of change replaces, and a tentative one changes nothing."""
    if older.tentative != newer.tentative or _separate_occasions(older, newer):
        return Relation.COEXISTS
    pairs = [
        (old, new)
        for old in normal_forms(older)
        for new in normal_forms(newer)
        if _same_subject(old, new)
    ]
    plain = bool(pairs) and _qualifiers(older.content) == _qualifiers(newer.content)
    if plain and any(_equal(old, new) for old, new in pairs):
        mine, theirs = _unfiled(older), _unfiled(newer)
        return Relation.COEXISTS if mine - theirs and theirs - mine else Relation.SAME
    if newer.tentative:
        return Relation.COEXISTS
    for old, new in pairs:
        if _declared(older, newer, old, new) or (plain and _clash(older, newer, old, new)):
            return Relation.REPLACES if newer.changed and not old.event else Relation.CONFLICTS
    return Relation.CONFLICTS if _renamed_property(older, newer) else Relation.COEXISTS


def _separate_occasions(older: Statement, newer: Statement) -> bool:
    """Say whether both are events that can recur, on different dates."""
    if not (older.event and newer.event) or older.date == newer.date:
        return False
    if newer.changed and newer.exclusive and older.value != newer.value:
        return False
    return normal_forms(older)[0].verb not in meanings.ONCE or older.value == newer.value


@lru_cache(maxsize=4096)
def _qualifiers(content: str) -> frozenset[str]:
    """Return the words such as "rarely" and "must", which a statement's fields leave out."""
    return _QUALIFIERS.intersection(word.lower for word in split_words(content[:LONGEST_FIELD]))


def _unfiled(statement: Statement) -> set[str]:
    """Return the names and dates that only its wording has, as in "Vim, not Emacs"."""
    filed = f"{statement.entity} {statement.value}"
    words = split_words(statement.content[:LONGEST_FIELD])[1:]
    return {w.text for w in words if (w.is_name or w.text[0].isdigit()) and w.text not in filed}


def _same_subject(old: NormalForm, new: NormalForm) -> bool:
    shorter, longer = sorted((old.subject, new.subject), key=len)
    return longer == shorter or (longer[:-1] == shorter and sense(longer[-1]) in meanings.OPTIONAL)


def _shared(old: NormalForm, new: NormalForm) -> frozenset[str]:
    """Return the properties that both could be about."""
    shared = old.properties & new.properties
    if not (old.phrases and new.phrases):
        return shared or frozenset({old.verb} & {new.verb} - {""})
    was, now = old.phrases[0], new.phrases[0]
    if old.changes or new.changes:
        state, phrase = (new, now) if old.changes else (old, was)
        if was.measure and was.measure == now.measure and not was.measure <= _UNITS:
            return state.properties  # "Has 6 engineers", "grew to 9 engineers".
        if state.properties == {""} and phrase.preposition:
            placed = "place" in old.properties | new.properties and not (was.is_time or now.is_time)
            placed = placed and (phrase.preposition == "in" or bool(phrase.kind))
            return frozenset({"place" if placed else ""} if phrase.preposition in WHERE else ())
        return shared
    alike = was.preposition == now.preposition or {was.preposition, now.preposition} <= WHERE
    return shared if alike or old.listed else frozenset()


def _equal(old: NormalForm, new: NormalForm) -> bool:
    if old == new:
        return True
    if (old.subject, old.negated, old.event) != (new.subject, new.negated, new.event):
        return False
    olds, news = ([(p.preposition, p.words) for p in form.phrases] for form in (old, new))
    if olds[1:] != news[1:] or [words for _, words in olds] != [words for _, words in news]:
        return False
    if not (old.changes or new.changes):
        spoken = olds == news or (bool(old.listed) and (old.verb or new.verb) != "")
        return old.properties == new.properties and spoken
    # "Moved to Ghent" says what "lives in Ghent" does.
    if old.changes and new.changes and (old.verb, old.listed) != (new.verb, new.listed):
        return False
    return not old.negated and bool(_shared(old, new) & (_SINGLE | {""}))


def _differ(old: NormalForm, new: NormalForm) -> bool:
    """Say whether two values differ in more than a capital letter or an ending."""
    olds, news = (
        [
            sense(word) if word.isalpha() and word[1:].islower() else word
            for phrase in form.phrases
            for word in phrase.words
        ]
        for form in (old, new)
    )
    return bool(olds and news) and olds != news


def _declared(older: Statement, newer: Statement, old: NormalForm, new: NormalForm) -> bool:
    """Say whether a caller or a model said that the property of both has one value."""
    if old.negated or new.negated or newer.exclusive is False:
        return False
    if not (newer.exclusive or older.exclusive) or (older.exclusive is False and not newer.changed):
        return False
    if not newer.changed and _conditions(old) and _conditions(old) != _conditions(new):
        return False
    named = old.subject == new.subject and old.properties == new.properties and not new.changes
    same = older.property == newer.property or bool(old.listed) or bool(_shared(old, new))
    return named and same and _differ(old, new)


def _renamed_property(older: Statement, newer: Statement) -> bool:
    """Say whether an exclusive claim names an older one's property in other words."""
    if not (older.exclusive and newer.exclusive) or older.negated or newer.negated:
        return False
    old, new = normal_forms(older)[0], normal_forms(newer)[0]
    if old.properties == new.properties and old.subject == new.subject:
        return False
    return gist(older) == gist(newer) and _differ(old, new)


def _conditions(form: NormalForm) -> set[tuple[str, ...]]:
    return {phrase.senses for phrase in form.phrases[1:] if phrase.confines}


def _clash(older: Statement, newer: Statement, old: NormalForm, new: NormalForm) -> bool:
    if old.event != new.event:
        return False
    if old.negated != new.negated:
        return _denies(old, new) if old.negated else _denies(new, old)
    olds, news = ([phrase.senses for phrase in form.phrases] for form in (old, new))
    if olds == news or old.negated:
        return not (old.negated or old.event) and are_opposites(old.verb, new.verb)
    shared = _shared(old, new)
    if not (shared and olds and news) or _conditions(old) != _conditions(new):
        return False
    former = [phrase.senses for phrase in read_value((newer.former or "")[:LONGEST_FIELD])]
    if former[:1] == olds[:1] != news[:1]:
        return True
    if newer.exclusive is False or (older.exclusive is False and not newer.changed):
        return False
    # "Moved from Outlook to Gmail" is about whatever Outlook was.
    elsewhere = bool(former) and new.changes and not old.changes and "" not in shared
    return not elsewhere and _compete(old, new, shared, newer.changed)


def _denies(denial: NormalForm, affirmed: NormalForm) -> bool:
    """Say whether the denial covers what is affirmed, and nothing else that it lists."""
    if not _shared(denial, affirmed):
        return False
    if not denial.phrases:
        return bool(denial.verb) and not (denial.changes or (denial.event and affirmed.phrases))
    first, *others = denial.phrases
    rest = {(phrase.preposition, phrase.senses) for phrase in affirmed.phrases[1:]}
    return [first.senses] == [phrase.senses for phrase in affirmed.phrases[:1]] and all(
        (phrase.preposition, phrase.senses) in rest for phrase in others
    )


def _compete(old: NormalForm, new: NormalForm, shared: frozenset[str], changed: bool) -> bool:
    """Say whether two values of one property cannot both hold."""
    pairs = zip(old.phrases, new.phrases, strict=False)
    differing = [(was, now) for was, now in pairs if {*was.senses} != {*now.senses}]
    single = bool(shared & _SINGLE) or ("" in shared and _names_one_value(old, new))
    if not differing or (differing[1:] and not single):
        return False
    was, now = differing[0]
    if was is not old.phrases[0]:
        single = False
        if was.preposition != now.preposition:
            return False
    many = bool(shared & meanings.MANY)
    if old.event:
        placed = old.passive and was.preposition == "in" and was.named and now.named
        return old.verb in meanings.ONCE and was.kind == now.kind and (was.is_time or placed)
    if was.is_time or now.is_time:
        return was.kind == now.kind and not many and (changed or not old.verb)
    if "#" in (was.kind, now.kind):
        counts = was.senses[0][0].isdigit() and bool(was.measure)
        # In other units it may be the same amount: "60 seconds", "one minute".
        units = {word for word in {*was.senses} ^ {*now.senses} if word.isalpha() and word[1:]}
        alike = was.kind == now.kind and was.measure == now.measure and (changed or not units)
        return alike and (counts or not many)
    return not many and _are_alternatives(was, now, single, changed and bool(old.verb), old, new)


def _names_one_value(old: NormalForm, new: NormalForm) -> bool:
    """Say whether the subject is like "the API's timeout" or "the on-call engineer"."""
    subject = [sense(word) for word in max(old.subject, new.subject, key=len)]
    if subject[-1] in meanings.ATTRIBUTES or not meanings.SELECTORS.isdisjoint(subject):
        return True
    return meanings.THINGS.get(subject[-1]) == "profession" and old.phrases[0].named


def _are_alternatives(
    was: Phrase, now: Phrase, single: bool, changed: bool, old: NormalForm, new: NormalForm
) -> bool:
    mine, theirs = {*was.senses} - {*now.senses}, {*now.senses} - {*was.senses}
    if len(mine) == len(theirs) == 1 and are_opposites(*mine, *theirs):
        return True
    if not (mine and theirs) or was.describes or now.describes:
        return False
    if was.kind and was.kind == now.kind:
        return single or changed
    if old.changes or new.changes:
        # The verb does not name the property, so the values must look alike.
        capitals = {all(map(str.istitle, phrase.words)) for phrase in (was, now)}
        placed = _shared(old, new) == {"place"}
        return single and not (was.kind or now.kind) and capitals in ({True}, {placed})
    unlike = was.kind != now.kind and old.listed not in ("employer", "job", "name")
    return single and not unlike and (was.named, was.indefinite) == (now.named, now.indefinite)


def names(mention: Statement, statement: Statement) -> bool:
    """Say whether a noun phrase such as "the expired certificate" is what a statement reports."""
    wanted = {sense(term) for term in terms(mention.content)} - _HAPPENINGS
    found = {sense(term) for term in terms(statement.content)}
    form = normal_forms(statement)[0]
    if not _OUTAGE.isdisjoint(found):
        found.add(sense("outage"))
    # Naming only the subject is not naming what happened to it.
    reported = form.event or statement.changed or not wanted <= {*map(sense, form.subject)}
    return bool(wanted) and wanted <= found and reported and form.negated == mention.negated
