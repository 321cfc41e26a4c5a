"""One small request to each model that the settings name. None holds a memory."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from datetime import timedelta

from stash.domain.errors import SetupError
from stash.providers import local_embedder
from stash.providers.errors import BadReplyError
from stash.providers.judge import BASE, Judge
from stash.providers.remote_embedder import RemoteEmbedder
from stash.providers.rerankers import open_reranker
from stash.settings import Settings

PATIENCE = timedelta(seconds=30)
_SAMPLE = "Stash is checking that this model answers."


class _Unmetered:
    async def before_call(self) -> None:
        """The database, which keeps the day's count, may be what is broken."""

    async def after_call(self, prompt_tokens: int, completion_tokens: int) -> None:
        pass


def checks(settings: Settings) -> dict[str, Callable[[Settings], Awaitable[str]]]:
    uses_judge = settings.local_judge and not settings.has_language_model
    return {
        "local embedder": _local_embedder,
        **({"local judge": _judge} if uses_judge else {}),
        **({"remote embedder": _remote_embedder} if settings.embedding_model else {}),
        **({"reranker": _reranker} if settings.reranker else {}),
        "reasoner": _reasoner,
    }


async def _local_embedder(settings: Settings) -> str:
    vector = local_embedder.LocalEmbedder(settings.cache).encode(_SAMPLE).vector
    return f"{local_embedder.MODEL}, {len(vector)} dimensions."


async def _judge(settings: Settings) -> str:
    Judge(settings.cache).load()
    return f"{BASE.name}, with Stash's adapter."


async def _remote_embedder(settings: Settings) -> str:
    assert settings.embedding_model
    embedder = RemoteEmbedder(_impatient(settings), settings.embedding_model)
    [vector] = await embedder.embed([_SAMPLE])
    return f"{settings.embedding_model}, {len(vector)} dimensions."


async def _reranker(settings: Settings) -> str:
    reranker = open_reranker(settings)
    assert reranker
    await reranker.score(_SAMPLE, [_SAMPLE])
    return "It scores passages."


async def _reasoner(settings: Settings) -> str:
    """Have a sample read with the worker's own prompt, schema, time limit and parser."""
    if not settings.has_language_model:
        return "The built-in one. STASH_REASONER_MODEL or _COMMAND chooses a language model."
    from stash.providers.chat import Question
    from stash_worker.reasoners.model.access import open_chat
    from stash_worker.reasoners.model.extraction import TASK
    from stash_worker.reasoners.model.replies import read_reply, schema_of

    episodes = [{"id": 1, "date": "Mon 2025-03-03", "text": "Mara works at Fenwick."}]
    data = {"episodes": episodes, "claims": []}
    question = Question(TASK.name, TASK.instructions, data, schema_of(TASK.lists))
    try:
        async with aclosing(open_chat(settings)) as chat:
            read_reply(await chat.complete(question, _Unmetered()), TASK.lists)
    except BadReplyError as error:
        raise SetupError(f"{error} Consolidation would fail too: choose another model.") from None
    return f"{settings.reasoner_name} answers the worker's prompt."


def _impatient(settings: Settings) -> Settings:
    timeout = min(settings.provider_timeout, PATIENCE)
    return settings.model_copy(update={"provider_timeout": timeout})
