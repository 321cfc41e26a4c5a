"""Claude Code's hook events. Nothing here makes the agent wait long, or stops it."""

import os
import select
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NoReturn

from stash.capture.relevant import Relevant
from stash.capture.turns import TurnReader
from stash.client.bookmarks import Bookmark, capture, catch_up
from stash.client.configuration import HOOK_EVENTS
from stash.client.projects import plain_namespace, project_namespace
from stash.client.transport import Transport, UnreachableError, known_url
from stash.domain import paths
from stash.domain.errors import StashError, UnavailableError

_ANSWER_SECONDS = 1.0
_CAPTURE_SECONDS = 0.06
# Claude Code moves context of over 10,000 characters to a file.
_BRIEFING_TOKENS = 1500


class Hook:
    def __init__(self, event: Mapping[str, Any], namespace: str | None = None) -> None:
        self._event = event
        if namespace:
            self._namespaces = [paths.normalise(namespace)]
        else:
            # `cwd` follows the agent into other folders; the session stays with its project.
            folder = os.environ.get("CLAUDE_PROJECT_DIR") or self._field("cwd") or Path.cwd()
            project = project_namespace(folder)
            self._namespaces = [project, plain_namespace(project)]

    def respond(self) -> dict[str, Any] | None:
        """The hook's output, if it has any."""
        name = self._field("hook_event_name")
        if name == "SessionStart":
            try:
                return _with_context(name, self._start())
            except StashError as error:
                # Said once a session, where the user sees it.
                return {"systemMessage": f"Stash memory is unavailable. {error}"}
        if name == "UserPromptSubmit":
            return _with_context(name, self._relevant())
        if name in HOOK_EVENTS:
            self._capture()
        return None

    def _start(self) -> str:
        arguments = {"namespaces": [*self._namespaces, "/self"], "max_tokens": _BRIEFING_TOKENS}
        briefing = _in_time(lambda: _server().call("briefing", arguments).result["text"])
        _detached(lambda: catch_up(_server()), wait=0)
        return f"This project's namespace in Stash is {self._namespaces[0]}.\n{briefing}"

    def _relevant(self) -> str:
        # A session that is interrupted or killed has no stop event, but is caught up with later.
        self._bookmark()
        turns = TurnReader().read({"role": "user", "content": self._field("prompt")})
        return _in_time(
            lambda: Relevant(self._namespaces, turns).fetch(_server().call, _ANSWER_SECONDS)
        )

    def _capture(self) -> None:
        if bookmark := self._bookmark():
            server, last_reply = _server(), self._field("last_assistant_message")
            _detached(lambda: capture(server, bookmark, last_reply), wait=_CAPTURE_SECONDS)

    def _bookmark(self) -> Bookmark | None:
        if not (transcript := self._field("transcript_path")):
            return None
        bookmark = Bookmark.of(Path(transcript).expanduser().absolute(), self._namespaces[0])
        bookmark.save()
        return bookmark

    def _field(self, name: str) -> str:
        value = self._event.get(name)
        return value if isinstance(value, str) else ""


def _server() -> Transport:
    """Never the default address: a developer's own program may be listening there."""
    if url := known_url():
        return Transport(url)
    raise UnreachableError("No server is running. Start `stash serve`, or set STASH_URL.")


def _with_context(event: str, context: str) -> dict[str, Any] | None:
    output = {"hookEventName": event, "additionalContext": context}
    return {"hookSpecificOutput": output} if context else None


def _in_time(ask: Callable[[], str]) -> str:
    """A socket's timeout bounds neither a name lookup nor a reply that trickles in."""
    outcomes: SimpleQueue[str | Exception] = SimpleQueue()

    def run() -> None:
        try:
            outcomes.put(ask())
        except Exception as error:
            outcomes.put(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(_ANSWER_SECONDS)
    try:
        outcome = outcomes.get_nowait()
    except Empty:
        raise UnavailableError(f"Stash did not answer within {_ANSWER_SECONDS:g} s.") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _detached(work: Callable[[], None], wait: float) -> None:
    """Run in a process that outlives the hook. Work that is quick is done when this returns."""
    ended, alive = os.pipe()
    if os.fork() == 0:
        _run_alone(work)
    os.close(alive)
    select.select([ended], [], [], wait)
    os.close(ended)


def _run_alone(work: Callable[[], None]) -> NoReturn:
    try:
        os.setsid()
        # Claude Code waits until the hook's pipes are closed.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        work()
    finally:
        os._exit(0)  # After a failure, the bookmark has a later hook try again.
