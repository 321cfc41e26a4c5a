"""The reasoner that the settings choose."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager

from stash.runtime import Runtime
from stash_worker.lease import Lease
from stash_worker.reasoners.base import Reasoner
from stash_worker.reasoners.builtin.reasoner import BuiltinReasoner

# A model's calls are counted against the namespace whose turn it is.
Reasoners = Callable[[Lease], Reasoner]


@asynccontextmanager
async def open_reasoners(runtime: Runtime) -> AsyncIterator[Reasoners]:
    settings = runtime.settings
    if not (name := settings.reasoner_name):
        builtin = BuiltinReasoner(runtime.index.local)
        yield lambda lease: builtin
        return

    from stash_worker.reasoners.model.access import Model
    from stash_worker.reasoners.model.reasoner import ModelReasoner

    async with aclosing(Model(settings)) as model:
        yield lambda lease: ModelReasoner(model.asker(lease), name, settings.reasoner_prompt_tokens)
