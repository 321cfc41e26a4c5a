"""A worker's use of the chat model: one call at a time, each counted, and none in an outage."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from stash.providers.chat import Chat, Question
from stash.providers.command import Command
from stash.providers.errors import BadReplyError, ModelOutageError
from stash.settings import Settings
from stash_worker.lease import Lease
from stash_worker.outages import Outage
from stash_worker.reasoners.model.prompts import Task
from stash_worker.reasoners.model.replies import Reply, read_reply, schema_of

Ask = Callable[[Task, Mapping[str, list[Any]]], Awaitable[Reply]]

# Finding one bad episode takes about seven failures in a row. This many mean a bad model.
_MOST_BAD_REPLIES = 20


@dataclass(frozen=True, slots=True)
class _Meter:
    lease: Lease
    daily_calls: int

    async def before_call(self) -> None:
        """Counted first and apart from any effects, because a call costs money whatever follows."""
        async with self.lease.database.transaction() as connection:
            if not await connection.value("leases.spend_call", cap=self.daily_calls):
                raise ModelOutageError(
                    f"Today's {self.daily_calls} chat calls are used up. Consolidation resumes "
                    "after midnight UTC, or when STASH_REASONER_DAILY_CALLS is raised."
                )
            await self.lease.tally(connection, {"llm_calls": 1})
            await self.lease.renew(connection)

    async def after_call(self, prompt_tokens: int, completion_tokens: int) -> None:
        counts = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
        async with self.lease.database.connect() as connection:
            await self.lease.tally(connection, counts)


def open_chat(settings: Settings) -> Chat | Command:
    if settings.reasoner_command:
        return Command(settings, settings.reasoner_command)
    assert settings.reasoner_model
    return Chat(settings, settings.reasoner_model)


class Model:
    def __init__(self, settings: Settings) -> None:
        self._chat = open_chat(settings)
        self._daily_calls = settings.reasoner_daily_calls
        self._queue = asyncio.Lock()
        self._outage = Outage(ModelOutageError)
        self._bad_replies = 0

    async def aclose(self) -> None:
        await self._chat.aclose()

    def asker(self, lease: Lease) -> Ask:
        return partial(self._ask, lease)

    async def _ask(self, lease: Lease, task: Task, data: Mapping[str, list[Any]]) -> Reply:
        question = Question(task.name, task.instructions, data, schema_of(task.lists))
        async with self._queue:
            with self._outage.watch(lease.wanted_at):
                self._stop_a_bad_model()
                try:
                    completion = await self._chat.complete(
                        question, _Meter(lease, self._daily_calls)
                    )
                    reply = read_reply(completion, task.lists)
                except BadReplyError:
                    self._bad_replies += 1
                    raise
        self._bad_replies = 0
        return reply

    def _stop_a_bad_model(self) -> None:
        if self._bad_replies >= _MOST_BAD_REPLIES:
            self._bad_replies = 0
            raise ModelOutageError(
                f"The chat model gave {_MOST_BAD_REPLIES} unusable replies in a row, so the run "
                "was stopped. Check that STASH_REASONER_MODEL names a model that can write JSON."
            )
