"""Messages, transcript lines and what Stash holds of them."""

import json
from uuid import uuid4


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def line(message, **fields):
    """A line of a Claude Code transcript."""
    envelope = {"uuid": str(uuid4()), "sessionId": "session-1", "isSidechain": False}
    return {"type": message["role"], "message": message, **envelope, **fields}


def append(path, *lines):
    with path.open("a") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in lines)


def stored(service, namespace, key=None):
    """Each episode's role and content, oldest first."""
    episodes = service.call("list_episodes", key, namespaces=namespace, limit=1000)
    return [(episode.get("role"), episode["content"]) for episode in reversed(episodes)]
