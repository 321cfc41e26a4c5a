"""Notes and queries that are not in English, with the real multilingual model."""

import pytest

from stash.domain.english.search import is_foreign
from stash.domain.errors import UnavailableError
from stash.providers.conversion import WEIGHTS, converted
from stash.providers.local_embedder import MULTILINGUAL
from stash.providers.onnx import OnnxModel
from stash.providers.unigram import Unigram
from stash.settings import Settings
from tests.recall.test_providers import drain, waiting
from tests.support.in_process import open_stash
from tests.support.postgres import execute

INFLECTED = {
    "зелёная краска": "Купили зелёную краску для забора",
    "مستودع": "المفتاح بالمستودع",
    "מחסן": "המפתח נמצא במחסן",
    "alérgica": "Soy alérgico al látex",
}
ENGLISH = ["The bakery shuts on Sundays", "Lunch was soup", "Ilvane adopted a beagle"]


async def store(stash, contents):
    await stash.call("remember_many", items=[{"content": content} for content in contents])


async def best(stash, query):
    hits = await stash.call("recall", query=query, min_score=0.3)
    return hits and hits[0]["content"]


def test_names_code_and_borrowed_words_are_not_another_language():
    assert all(map(is_foreign, [*INFLECTED.values(), "Termin beim Zahnarzt", "房贷每月还8600。"]))
    english = [
        "José met Zoë in Zürich",
        "soy latte at the café",
        "locales: en, de, nl",
        "Δt = 3 µs",
    ]
    assert not any(map(is_foreign, english))


def test_the_small_tokenizer_splits_as_the_library_does():
    folder = converted(MULTILINGUAL, Settings().cache)
    library = OnnxModel(folder, WEIGHTS, 64).tokenizer
    unigram = Unigram.read(folder / "tokenizer.json")
    texts = [
        *INFLECTED.values(),
        "房贷每月还8600。",
        "मुझे मूंगफली से एलर्जी है",
        "ｆｕｌｌ  width\n🐝",
        "a " * 99,
    ]
    for text in texts:
        assert unigram.encode(text, 64)[0] == library.encode(text).ids


async def test_inflected_words_are_found_with_no_second_model(database_url):
    async with open_stash(database_url, multilingual_model="none") as stash:
        await store(stash, [*INFLECTED.values(), *ENGLISH, "Зелёный чай в шкафу"])
        assert await waiting(stash.runtime.index) == 0
        assert {query: await best(stash, query) for query in INFLECTED} == INFLECTED


async def test_any_language_finds_any_other_once_a_namespace_holds_one(stash):
    index = stash.runtime.index
    await store(stash, ENGLISH)
    assert await best(stash, "Who got a beagle?") == ENGLISH[2]
    assert (await waiting(index), index.multilingual.ready) == (0, False)
    await store(stash, INFLECTED.values())
    await drain(index)
    assert await best(stash, "What am I allergic to?") == "Soy alérgico al látex"
    assert await best(stash, "What colour is the paint?") == "Купили зелёную краску для забора"
    assert await best(stash, "Когда закрыта пекарня?") == ENGLISH[0]
    assert await best(stash, "Who got a beagle?") == ENGLISH[2]
    assert await best(stash, "How is the mortgage financed?") == []


async def test_a_model_that_cannot_be_had_loses_nothing(database_url, tmp_path):
    async with open_stash(database_url, multilingual_model=str(tmp_path)) as stash:
        await store(stash, ["Soy alérgico al látex", *(f"Crate {n}" for n in range(25))])
        # One note in 26 does not have the English ones embedded again.
        assert await waiting(stash.runtime.index) == 1
        with pytest.raises(UnavailableError, match="STASH_MULTILINGUAL_MODEL"):
            await drain(stash.runtime.index)
        reply = await stash.reply("recall", query="látex")
        assert "látex" in reply.result[0]["content"]
        assert "keyword alone" in reply.notices[0]


async def test_queued_records_get_new_terms_and_keep_their_vectors(stash, database_url):
    await stash.remember("Vet on 12 January", occurred_at="2026-12-10", tags="Pets")
    await stash.remember("The scheduler timed out again. " * 50)
    tables = (
        "passages ORDER BY 2, start",
        "vectors ORDER BY 2, start",
        "term_counts ORDER BY term",
    )
    before = [execute(database_url, f"TABLE stash.{table}") for table in tables]
    execute(database_url, "UPDATE stash.passages SET told = NULL, traits = 0")
    execute(
        database_url, "INSERT INTO stash.reindex_queue SELECT namespace_id, id FROM stash.records"
    )
    assert await waiting(stash.runtime.index) == 2
    await drain(stash.runtime.index)
    assert [execute(database_url, f"TABLE stash.{table}") for table in tables] == before
