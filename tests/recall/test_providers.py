"""Remote embedders and rerankers, scripted on loopback."""

import httpx2
import pytest

from stash.domain.errors import SetupError, UnavailableError
from stash.providers.local_embedder import LocalEmbedder
from tests.support.in_process import open_stash
from tests.support.scripted_model import Response, refusal

NOTES = [{"content": f"The {word} is in room {n}"} for n, word in enumerate(["kiln", "loom"] * 12)]


@pytest.fixture
def remote(database_url, model, monkeypatch):
    monkeypatch.setattr("stash.recall.index.PROMPT_SECONDS", 0.5)
    monkeypatch.setattr("stash.recall.search.REMOTE_SECONDS", 0.5)

    def opened(name="first", **settings):
        return open_stash(
            database_url, embedding_model=name, embedding_base_url=model.url, **settings
        )

    return opened


async def drain(index):
    for namespace_id in await index.backlog():
        while await index.catch_up(namespace_id):
            pass
    assert await index.backlog() == {}


async def waiting(index):
    return sum((await index.backlog()).values())


def multilingual(request):
    """A model that knows that both languages speak of the same two things."""
    data = [
        {"index": at, "embedding": [1, 0] if "倉庫" in text or "warehouse" in text else [0, 1]}
        for at, text in enumerate(request.body["input"])
    ]
    return Response(200, {"data": data})


async def test_the_remote_model_finds_what_the_local_one_cannot(remote, model):
    model.intercept = multilingual
    async with remote() as stash:
        await stash.remember("港の倉庫は月曜に閉まる")
        await stash.remember("The bakery shuts on Sundays")
        hits = await stash.call("recall", query="When does the warehouse shut?")
        assert "倉庫" in hits[0]["content"]


async def test_texts_are_batched_and_queries_cached(remote, model):
    async with remote() as stash:
        await stash.call("remember_many", items=NOTES)
        await stash.call("recall", query="kiln")
        await stash.call("recall", query="kiln")
        assert [len(request.body["input"]) for request in model.embeddings] == [len(NOTES), 1]
        assert await waiting(stash.runtime.index) == 0


@pytest.mark.parametrize("fault", [429, "hang", "garbage"])
async def test_an_outage_loses_nothing_and_is_caught_up(remote, model, fault):
    if fault == "hang":
        model.awake.clear()
    elif fault == "garbage":
        model.intercept = lambda request: Response(200, b"<html>Sign in</html>")
    else:
        model.status = fault
    async with remote(provider_timeout="1s") as stash:
        ids = [await stash.remember(f"Crate ZK-{n} holds lamps") for n in range(10)]
        reply = await stash.reply("recall", query="ZK-7")
        assert reply.result[0]["id"] == ids[7]
        assert "degraded" in reply.notices[0]
        assert len(model.requests) == 1
        with pytest.raises(UnavailableError, match="embedding model first"):
            await drain(stash.runtime.index)
    model.awake.set()
    model.status, model.intercept = None, lambda request: None
    async with remote() as stash:
        assert await waiting(stash.runtime.index) == 10
        await drain(stash.runtime.index)
        assert not (await stash.reply("recall", query="ZK-7")).notices


async def test_a_provider_that_refuses_dimensions_and_large_batches(remote, model):
    def fussy(request):
        if "dimensions" in request.body or len(request.body["input"]) > 10:
            return refusal(400, "Not supported.")
        return None

    model.intercept = fussy
    async with remote(vector_dim=32) as stash:
        await stash.call("remember_many", items=NOTES)
        assert await waiting(stash.runtime.index) == 0
        model.requests.clear()
        await stash.remember("One more note")
        assert len(model.requests) == 1


async def test_a_refused_text_holds_up_no_other(remote, model):
    model.intercept = lambda request: refusal(400, "No.") if "room 3" in request.text else None
    async with remote() as stash:
        await stash.call("remember_many", items=NOTES[:6])
        await drain(stash.runtime.index)
        assert "room 3" in (await stash.call("recall", query="room 3"))[0]["content"]


async def test_a_provider_that_refuses_everything_leaves_the_backlog(remote, model):
    model.status = 400
    async with remote() as stash:
        await stash.remember("A note")
        with pytest.raises(UnavailableError, match="HTTP 400"):
            await drain(stash.runtime.index)
        assert await waiting(stash.runtime.index) == 1


@pytest.mark.parametrize("dimensions", [2, 4096])
async def test_a_new_model_resumes_and_never_meets_the_old_vectors(
    remote, model, monkeypatch, dimensions
):
    monkeypatch.setattr("stash.recall.index.PASSAGES_A_STEP", 10)
    model.intercept = multilingual
    async with remote() as stash:
        await stash.call("remember_many", items=[*NOTES, {"content": "港の倉庫"}])

    def like_the_old_warehouse(request):
        """Every query lands where the old model put the warehouse, and every note elsewhere."""
        axes = [int(text.startswith(("The", "港"))) for text in request.body["input"]]
        vectors = [[int(at == axis) for at in range(dimensions)] for axis in axes]
        return Response(200, {"data": [{"embedding": vector} for vector in vectors]})

    model.intercept = like_the_old_warehouse
    for left in (25, 15, 5):
        async with remote("second") as stash:
            index = stash.runtime.index
            assert await waiting(index) == left
            hits = await stash.call("recall", query="Which room has the kiln?")
            assert all("kiln" in hit["content"] for hit in hits[:5])
            await index.catch_up(*await index.backlog())
            assert await waiting(index) == max(left - 10, 0)


@pytest.mark.parametrize("field", ["documents", "texts"])
async def test_a_rerank_endpoint_reorders_when_asked(database_url, model, field):
    def rerank(request):
        if field not in request.body:
            return refusal(422, "Missing field.")
        scores = list(enumerate(float("shed" in text) for text in request.body[field]))
        if field == "texts":
            return Response(200, [{"index": at, "score": score} for at, score in scores])
        return Response(200, {"results": [{"index": a, "relevance_score": s} for a, s in scores]})

    model.intercept = rerank
    async with open_stash(database_url, reranker=f"{model.url}/rerank") as stash:
        await stash.remember("The spare key is under the mat")
        await stash.remember("A key hangs in the shed")
        plain = await stash.call("recall", query="spare key")
        assert "mat" in plain[0]["content"]
        assert not model.requests
        assert "shed" in (await stash.call("recall", query="spare key", rerank=True))[0]["content"]
        model.status = 503
        reply = await stash.reply("recall", query="spare key", rerank=True)
        assert reply.result[0]["id"] == plain[0]["id"]
        assert "not reranked" in reply.notices[0]


async def test_a_reranker_reads_a_short_turn_after_the_last_unless_that_is_forgotten(
    database_url, model
):
    model.intercept = lambda request: Response(503, {})
    async with open_stash(database_url, reranker=f"{model.url}/rerank") as stash:
        await stash.remember("Any pets?", speaker="Osei")
        await stash.remember("A beagle", speaker="Marit")
        secret = await stash.remember("Mine is Quillon", speaker="Osei")
        await stash.remember("Sweet name", speaker="Marit")
        await stash.call("forget", id=secret)
        await stash.call("recall", query="beagle", rerank=True)
    documents = model.requests[0].body["documents"]
    assert sorted(documents) == ["A beagle Sweet name", "Any pets?", "Any pets? A beagle"]


async def test_rerank_needs_no_setting(stash):
    await stash.remember("The spare key is under the mat")
    await stash.remember("Lunch was soup")
    reply = await stash.reply("recall", query="Where is the spare key?", rerank=True)
    assert not reply.notices
    assert "mat" in reply.result[0]["content"]
    opinions = await stash.runtime.index.reranker.score("spare key", ["Soup", "The spare key"])
    assert opinions[0] < 0.3 < 0.6 < opinions[1]


async def test_a_reranker_folder_without_a_model_is_named(database_url, tmp_path):
    async with open_stash(database_url, reranker=str(tmp_path)) as stash:
        with pytest.raises(SetupError, match="STASH_RERANKER"):
            await stash.runtime.index.load()


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    def unreachable(*arguments, **options):
        raise httpx2.ConnectError("No route.")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with pytest.raises(SetupError, match=r"check that huggingface\.co can be reached"):
        LocalEmbedder(tmp_path).load()
