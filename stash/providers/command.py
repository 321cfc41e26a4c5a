"""A program as the chat model: it reads a prompt on standard input and prints the reply."""

import asyncio
import json
import os
import shlex
import signal
import tomllib
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from stash.domain.text import clean_text
from stash.providers.chat import Completion, Meter, Question, as_json
from stash.providers.errors import BadReplyError, ModelOutageError
from stash.settings import Settings

_PRESETS = tomllib.loads((files("stash.providers") / "presets.toml").read_text("utf-8"))
# Agents read @path as a file to attach and $name as a skill to load. JSON can spell both otherwise.
_INERT = str.maketrans({"@": r"\u0040", "$": r"\u0024"})


class Command:
    def __init__(self, settings: Settings, line: str) -> None:
        program, *given = shlex.split(line)
        self._preset = _PRESETS.get(Path(program).stem, {})
        if self._preset:
            model = ["--model", settings.reasoner_model] if settings.reasoner_model else []
            given = [*self._preset["arguments"], *(a for a in given if a != "exec"), *model]
        # It runs in an empty folder, from where a relative path would lead nowhere.
        self._program = str(Path(program).expanduser().absolute()) if os.sep in program else program
        self._arguments = given
        self._seconds = settings.provider_timeout.total_seconds()

    async def aclose(self) -> None:
        """No process outlives its call, so there is nothing to close."""

    async def complete(self, question: Question, meter: Meter) -> Completion:
        """Raises `BadReplyError` if the same question about nothing is answered, as `Chat` does."""
        try:
            return await self._ask(question, meter)
        except BadReplyError as error:
            failure = error
        try:
            await self._ask(question.about_nothing(), meter)
        except BadReplyError:
            raise ModelOutageError(
                f"{failure} Run `{self._program}` yourself to see that it is signed in and "
                "up to date, or raise STASH_PROVIDER_TIMEOUT. The backlog is kept until it answers."
            ) from None
        raise failure

    async def _ask(self, question: Question, meter: Meter) -> Completion:
        await meter.before_call()
        data = as_json(question.data).translate(_INERT if self._preset else {})
        with TemporaryDirectory(prefix="stash-reasoner-") as folder:
            arguments = self._arguments
            if "model_with" in self._preset:
                arguments = [*arguments, await self._catalog_without_tools(folder)]
            reply = await self._run(arguments, folder, f"{question.instructions}\n\n{data}\n")
        return Completion(reply, cut_off=False)

    async def _catalog_without_tools(self, folder: str) -> str:
        """Write Codex's catalog of models anew, and return the option that points to it."""
        try:
            listed = json.loads(await self._run(["debug", "models", "--bundled"], folder))
            models = [
                {name: v for name, v in model.items() if name not in self._preset["model_without"]}
                | self._preset["model_with"]
                for model in listed["models"]
            ]
        except (ValueError, KeyError):
            raise BadReplyError("Codex did not list its models.") from None
        catalog = Path(folder, "models.json")
        catalog.write_text(json.dumps({"models": models}))
        return f"--config=model_catalog_json={catalog}"

    async def _run(self, arguments: list[str], folder: str, prompt: str = "") -> str:
        inherited = {name: v for name, v in os.environ.items() if not name.startswith("STASH_")}
        try:
            process = await asyncio.create_subprocess_exec(
                self._program,
                *arguments,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,  # It may repeat the prompt.
                cwd=folder,
                env=inherited | {"STASH_HOOKS": "off"},
                start_new_session=True,
            )
        except OSError as error:
            raise ModelOutageError(
                f"`{self._program}` cannot be run: {error.strerror}. Install it, or give its "
                "whole path in STASH_REASONER_COMMAND. The backlog is kept until it answers."
            ) from None
        try:
            printed, _ = await asyncio.wait_for(process.communicate(prompt.encode()), self._seconds)
        except TimeoutError:
            raise BadReplyError("The reasoner command did not answer in time.") from None
        finally:
            # Launchers such as npm's leave the work to a child, so the whole group is ended.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        if process.returncode:
            raise BadReplyError(f"The reasoner command exited with status {process.returncode}.")
        return clean_text(printed.decode(errors="replace"))
