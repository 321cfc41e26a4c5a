"""Recognises what an English sentence does in a conversation: thanks, offers, decides or asks."""

import re

from stash.domain.english import is_question

_THANKS = re.compile(r"\W*(?:\w+\W+)?(?:thanks|thank you|I appreciate)\b[^,.:;–—]*\W*", re.I)
_REACTION = re.compile(
    r"(?:\W*\b(?:hi|hello|hey|there|ok|okay|yes|yeah|no|sure|certainly|absolutely|of|course|got|it"
    r"|that|this|those|s|is|are|a|an|all|very|really|so|much|sounds?|looks?|good|great|perfect|nice"
    r"|cool|awesome|excellent|helpful|helps|ideas?|question|suggestions?|tips?|advice|point|makes"
    r"|sense|thanks?|you|again|done|noted|understood|bye|lgtm|go|ahead|on|continue|please)\b)*+\W*",
    re.I,
)
_SERVICE = re.compile(
    r"\b(?:you|your|let me|let's|I'll|I'd be|I can|I hope|here is|here are|here's)\b", re.I
)
# An order with a number in it tells something, and one for every time is a rule.
_TASK = re.compile(
    r"(?:(?:and|now|next|then|also|please|ok)\W+)*(?:add|build|change|check|create|delete|draft"
    r"|explain|find|fix|give|help|implement|look|move|refactor|remove|rename|run|set up|show"
    r"|summari[sz]e|tell|try|update|write) (?!.*(?:\d|\b(?:always|never|every|whenever|before"
    r"|only|from now)\b))",
    re.I,
)
_DECISION = re.compile(
    r"\b(?:decided|decision|agreed|chose|settled on|opted|go(?:ing)? with|went with"
    r"|(?:we'll|we will|let's) (?:use|keep|drop|switch|move|stick))\b",
    re.I,
)
_ABOUT_PROFILE = re.compile(
    r"\b(?:(?P<rule>conventions?|rules|guidelines|standing instructions)"
    r"|(?P<preference>preferences)|(?:about|of) (?:me|myself|us|the user)|who am i|profile)\b",
    re.I,
)
_GENERAL_WORD = re.compile(
    r"a|all|any|anything|are|code|coding|do|does|everything|far|follow|give|got|has|have|here|i"
    r"|important|in|is|know|known|learned|learnt|list|me|memory|my|of|on|our|please|project"
    r"|remember|repo|repository|s|should|show|so|stored|summari[sz]e|team|tell|the|there|this|told"
    r"|user|we|what|which|you|your|can|and|about"
)


def is_remark(sentence: str) -> bool:
    """Say whether a sentence is a question, a greeting, thanks or a short reaction."""
    return is_question(sentence) or any(each.fullmatch(sentence) for each in (_THANKS, _REACTION))


def is_boilerplate(sentence: str) -> bool:
    """Say whether an assistant's sentence is a remark, an offer or advice to its listener."""
    return is_remark(sentence) or _SERVICE.search(sentence.replace("’", "'")) is not None


def is_task(sentence: str) -> bool:
    """Say whether a user's sentence is a one-off order, which must not be given again."""
    return _TASK.match(sentence) is not None


def is_decision(sentence: str) -> bool:
    return _DECISION.search(sentence.replace("’", "'")) is not None and not is_question(sentence)


def profile_asked_for(query: str) -> set[str | None]:
    """Name the categories that a query with no subject asks for. None stands for all of them."""
    rest = re.findall(r"\w+", _ABOUT_PROFILE.sub(" ", query).lower())
    if all(map(_GENERAL_WORD.fullmatch, rest)):
        return {match.lastgroup for match in _ABOUT_PROFILE.finditer(query)}
    return set()
