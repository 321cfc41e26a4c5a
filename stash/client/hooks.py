"""The hook events of Claude Code and Codex. Nothing here makes the agent wait long, or stops it."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from stash.capture.relevant import Relevant
from stash.capture.transcripts import TranscriptReader
from stash.client import local_server
from stash.client.bookmarks import Bookmark, capture, catch_up, owed_briefing
from stash.client.projects import plain_namespace, project_namespace
from stash.client.transport import Transport
from stash.domain import paths
from stash.domain.errors import StashError, UnavailableError
from stash.home import home_folder

Answer = TypeVar("Answer")

CAPTURE_EVENTS = ("PreCompact", "Stop", "SessionEnd")
HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", *CAPTURE_EVENTS)

_ANSWER_SECONDS = 1.0
_CAPTURE_SECONDS = 0.1
# A first start downloads PostgreSQL and a model.
_START_SECONDS = 300
# Claude Code moves context of over 10,000 characters to a file.
_BRIEFING_TOKENS = 1500
_CONTEXT_TOKENS = 2300


class Hook:
    def __init__(self, event: Mapping[str, Any], namespace: str | None = None) -> None:
        self._event = event
        self._session = self._field("session_id") or None
        if namespace:
            paths.normalise(namespace)
            self._namespaces = [namespace]
        else:
            # `cwd` follows the agent into other folders; the session stays with its project.
            folder = os.environ.get("CLAUDE_PROJECT_DIR") or self._field("cwd") or Path.cwd()
            project = project_namespace(folder)
            before_its_remote = project_namespace(folder, by_path=True)
            self._namespaces = [project, plain_namespace(project), before_its_remote]

    def respond(self) -> dict[str, Any] | None:
        """The hook's output, if it has any."""
        name = self._field("hook_event_name")
        if name == "SessionStart":
            return self._start()
        if name == "UserPromptSubmit":
            # A session that is killed has no stop event, but is caught up with later.
            self._bookmark()
            return _with_context(name, self._for_prompt())
        if name in CAPTURE_EVENTS and (bookmark := self._bookmark()):
            last_reply = self._field("last_assistant_message")
            try:
                _in_time(lambda: capture(_server(), bookmark, last_reply), _CAPTURE_SECONDS)
            except UnavailableError:
                self._hand_over()
        return None

    def finish(self) -> None:
        """Do what the agent was not kept waiting for, in a process of its own."""
        deadline = time.monotonic() + _START_SECONDS
        if not (os.environ.get("STASH_URL") or local_server.any_running_server()):
            time.sleep(3)  # Time for a server that was just started to take its lock.
            while local_server.server_process() and not local_server.running_server():
                if time.monotonic() > deadline:
                    return
                time.sleep(0.2)
        server = _server(start=False)
        if self._field("hook_event_name") == "SessionStart":
            catch_up(server)
        elif bookmark := self._bookmark():
            capture(server, bookmark, self._field("last_assistant_message"))

    def _start(self) -> dict[str, Any] | None:
        try:
            return _with_context("SessionStart", _in_time(self._briefing, _ANSWER_SECONDS))
        except StashError as error:
            with suppress(OSError):
                home_folder().mkdir(0o700, parents=True, exist_ok=True)
                owed_briefing(self._session).parent.mkdir(parents=True, exist_ok=True)
                owed_briefing(self._session).touch()
            # Said once a session, where the user sees it.
            return {"systemMessage": f"Stash memory is unavailable. {error}"}
        finally:
            self._hand_over()

    def _briefing(self) -> str:
        arguments = {
            "namespaces": [*self._namespaces, "/self"],
            "max_tokens": _BRIEFING_TOKENS,
            "session": self._session,
        }
        briefing = _server().call("briefing", arguments).result["text"]
        return f"This project's namespace in Stash is {self._namespaces[0]}.\n{briefing}"

    def _for_prompt(self) -> str:
        """What bears on the prompt, after the briefing if the session has not had it yet."""
        owed = owed_briefing(self._session)
        turns = TranscriptReader().read({"role": "user", "content": self._field("prompt")})

        def fetch() -> str:
            shown = [self._briefing()] if owed.exists() else []
            room = {"max_tokens": _CONTEXT_TOKENS - _BRIEFING_TOKENS} if shown else {}
            namespaces = [*self._namespaces, "/self"]
            relevant = Relevant(namespaces, turns, session=self._session, shown=shown, **room)
            block = relevant.fetch_blocks(_server().call, _ANSWER_SECONDS).relevant
            return "\n".join([*shown, block]).strip()

        context = _in_time(fetch, _ANSWER_SECONDS)
        with suppress(OSError):
            owed.unlink()
        return context

    def _hand_over(self) -> None:
        event = json.dumps(self._event).encode()
        local_server.detach("hook", "--finish", "--namespace", self._namespaces[0], given=event)

    def _bookmark(self) -> Bookmark | None:
        if not (transcript := self._field("transcript_path")):
            return None
        bookmark = Bookmark.of(Path(transcript).expanduser().absolute(), self._namespaces[0])
        bookmark.save()
        return bookmark

    def _field(self, name: str) -> str:
        value = self._event.get(name)
        return value if isinstance(value, str) else ""


def _server(*, start: bool = True) -> Transport:
    """Never the default address or a stale one: a developer's own program may listen there."""
    if url := os.environ.get("STASH_URL") or local_server.any_running_server():
        return Transport(url)
    if start:
        local_server.start_in_background()
    raise UnavailableError(
        "The server is starting, and memories will come with a later prompt. "
        f"If they do not, see {local_server.log_file()}."
    )


def _with_context(event: str, context: str) -> dict[str, Any] | None:
    output = {"hookEventName": event, "additionalContext": context}
    return {"hookSpecificOutput": output} if context else None


def _in_time(ask: Callable[[], Answer], seconds: float) -> Answer:
    """A socket's timeout bounds neither a name lookup nor a reply that trickles in."""
    outcomes: SimpleQueue[Answer | Exception] = SimpleQueue()

    def run() -> None:
        try:
            outcomes.put(ask())
        except Exception as error:
            outcomes.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=seconds)
    except Empty:
        raise UnavailableError(f"Stash did not answer within {seconds:g} s.") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
