"""The remote embedder against providers that each have a fault."""

import pytest

from stash.domain.errors import UnavailableError
from stash.providers.remote_embedder import RemoteEmbedder
from stash.settings import Settings
from tests.support.scripted_model import refusal

TEXTS = ["kiln", "loom", "poison", "anvil", "lathe"]


async def embedded(model):
    embedder = RemoteEmbedder(Settings(embedding_base_url=model.url), "vectors")
    return [vector is not None for vector in await embedder.embed_acceptable(TEXTS)]


async def test_a_text_that_always_crashes_the_provider_goes_without(model):
    model.intercept = lambda request: refusal(500, "NaN") if "poison" in request.text else None
    assert await embedded(model) == [text != "poison" for text in TEXTS]


async def test_a_provider_that_crashes_on_everything_is_an_outage(model):
    model.status = 500
    with pytest.raises(UnavailableError, match="HTTP 500"):
        await embedded(model)


async def test_a_passing_crash_costs_no_text_its_vector(model):
    faults = iter([refusal(500, "Restarting"), None] * 3)
    model.intercept = lambda request: next(faults, None)
    assert all(await embedded(model))


async def test_no_encoding_format_is_asked_for(model):
    model.intercept = lambda request: "encoding_format" in request.body and refusal(400, "No.")
    assert all(await embedded(model))
