"""Answers to the reasoner's prompts, for `ScriptedModel.chat`."""

import re

_STATEMENT = re.compile(
    r"(?:The )?(?P<entity>.+?) (?P<property>uses|owns|lives in) (?P<value>.+?)\.?"
)


def task_of(request):
    keys = request.data.keys()
    by_key = {"claims": "facts", "goals": "review", "new": "connections", "sessions": "summaries"}
    by_key |= {"compare": "updates", "sentences": "standing"}
    return next(task for key, task in by_key.items() if key in keys)


def fact(episode, entity, property, value, **fields):
    """A fact that an episode, as the prompt shows it, states in so many words."""
    text = episode["text"]
    about = {"entity": entity, "property": property, "value": value}
    return {"episode": episode["id"], "quote": text, "content": text, **about, **fields}


def plain_facts(data):
    """A fact for each "X uses Y", "X owns Y" and "X lives in Y", and every claim entailed."""
    return {
        "facts": [
            fact(episode, **match.groupdict())
            for episode in data["episodes"]
            if (match := _STATEMENT.fullmatch(episode["text"]))
        ],
        "verdicts": [{"claim": claim["id"], "verdict": "entailed"} for claim in data["claims"]],
    }


def first_turns(data):
    summaries = [{"session": each["id"], "summary": each["turns"][0]} for each in data["sessions"]]
    return {"summaries": summaries}


def answering(**answers):
    """`answering(review=lambda data: ...)`. A task left out gets a plain, well-formed answer."""
    plain = {
        "facts": plain_facts,
        "review": lambda data: {"findings": []},
        "connections": lambda data: {"causes": [], "patterns": []},
        "summaries": first_turns,
        "standing": lambda data: {"standing": []},
        "updates": lambda data: {"updates": []},
    }
    return lambda request: (plain | answers)[task_of(request)](request.data)


def asked(model, task):
    return [request for request in model.chats if task_of(request) == task]
