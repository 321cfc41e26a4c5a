"""Finds the link between two entities that a statement makes."""

from stash.domain.english import lexicon, meanings
from stash.domain.english.normal_form import normal_forms, property_words
from stash.domain.english.reading import STATES
from stash.domain.english.triples import entity_name
from stash.domain.english.words import content_words, split_words
from stash.domain.statements import Statement

_ENDS_NAME = lexicon.FUNCTION_WORDS - lexicon.DETERMINERS - {"'s"} | {",", "("}


def relationship(statement: Statement) -> tuple[str, str, str] | None:
    """Return the entity, the relation and the value, if the value names an entity."""
    form, words = normal_forms(statement)[0], split_words(statement.value)
    if form.negated or statement.tentative or statement.property in ("is", "was", STATES):
        return None
    end = next((at for at, word in enumerate(words) if word.text in _ENDS_NAME), len(words))
    named = content_words(words[:end])
    if not (form.phrases and 0 < len(named) <= 4) or words[0].lower in lexicon.PARTICLES:
        return None
    links = form.listed or form.verb in meanings.MANY | meanings.LINKING
    definite = words[0].lower == "the" or len(words) == 1
    is_entity = named[-1].is_name or named[0].is_name or (links and definite)
    target = entity_name(words[:end])
    if form.phrases[0].kind == "#" or form.phrases[0].is_time or not is_entity:
        return None
    relation = "_".join(property_words(statement.property))
    return None if target == statement.entity else (statement.entity, relation, target)
