"""What recall finds, whatever the words, the script or the length."""

import json
import random

import pytest

from stash.domain.text import count_tokens

TOPICS = ["scheduler", "cache", "load balancer", "billing export", "build farm", "log shipper"]
TROUBLES = ["timed out", "ran out of memory", "was restarted", "dropped requests", "was upgraded"]


def engineering_note(number, sentences):
    chance = random.Random(number)
    return " ".join(
        f"The {chance.choice(TOPICS)} {chance.choice(TROUBLES)} on host {chance.randrange(90)}."
        for _ in range(sentences)
    )


async def store(stash, contents, **shared):
    items = [{"content": content, **shared} for content in contents]
    return (await stash.call("remember_many", items=items))["ids"]


async def first(stash, query, **arguments):
    return (await stash.call("recall", query=query, **arguments))[0]


@pytest.mark.parametrize("labels", [{}, {"speaker": "ci", "session": "nightly"}])
async def test_an_exact_identifier_comes_before_its_lookalikes(stash, labels):
    await store(stash, [f"Job failed with QX-{n}" for n in range(4400, 4550)], **labels)
    for code in ("QX-4471", "qx-4417", "QX-4549"):
        hits = await stash.call("recall", query=code)
        assert hits[0]["content"].endswith(code.upper())
        assert hits[0]["score"] > hits[1]["score"] + 0.2


async def test_symbols_are_matched_and_never_parsed(stash):
    wanted = {
        "libfoo.so.3": "The crash is in libfoo.so.3",
        "a/b_c.py": "The parser lives in a/b_c.py",
        "C++": "The engine is written in C++",
        "it's (a|b) & !c": "The filter says it's (a|b) & !c",
        "'); DROP TABLE x; -- \\": "A user typed '); DROP TABLE x; -- \\",
        "备份": "青岚项目的备份保存在三号仓库",
        "倉庫": "港の倉庫は月曜に閉まる",
        "zurich": "The Zürich office has a roof garden",
        "склад": "Наш склад закрыт по пятницам",
        "🐝": "Odalys keeps 🐝",
        "The Who": "Brannoch saw The Who in Leeds",
    }
    lookalikes = ["The crash is in libfoo.so.2", "The parser lives in a/b_d.py", "三号会议室在二楼"]
    await store(stash, [*wanted.values(), *lookalikes, "The engine is written in C"])
    assert {query: (await first(stash, query))["content"] for query in wanted} == wanted


async def test_meaning_is_found_without_a_shared_word(stash):
    await store(stash, ["Ilvane adopted a beagle", *(engineering_note(n, 1) for n in range(20))])
    assert "beagle" in (await first(stash, "Who has a dog?"))["content"]


async def test_a_misspelt_word_finds_the_stored_one(stash):
    await store(stash, ["Kubernetes runs the shop", "Nomad runs the batch jobs", "Cuban coffee"])
    hit = await first(stash, "kuberentes")
    assert hit["content"] == "Kubernetes runs the shop"
    assert hit["score"] > 0.3


async def test_scores_tell_an_answer_from_nothing(stash):
    await store(stash, [engineering_note(n, 12) for n in range(30)], speaker="ops")
    await stash.remember("The staging database listens on port 6543")
    assert (await first(stash, "Which port does the staging database use?"))["score"] > 0.6
    assert (await first(stash, "sourdough starter"))["score"] < 0.2
    assert await stash.call("recall", query="sourdough starter", min_score=0.3) == []


async def test_a_long_note_is_found_by_its_end_and_shows_it(stash):
    ending = "\n\nMy grandmother's trick for keeping bread soft is a slice of apple. MARK-7731"
    long_id = await stash.remember(engineering_note(0, 700) + ending)
    await store(stash, [engineering_note(n, 3) for n in range(1, 15)])
    for query in ("MARK-7731", "how do I stop a loaf going stale?"):
        hit = await first(stash, query)
        assert hit["id"] == long_id
        assert hit["content"].startswith("…")
        assert hit["content"].endswith(ending)
    assert "MARK-7731" in (await first(stash, "MARK-7731", max_tokens=120))["content"]


async def test_one_long_note_does_not_fill_the_page(stash):
    await stash.remember("The scheduler timed out again. " * 1500)
    await store(stash, [f"Lunch number {n} was soup" for n in range(12)])
    hits = await stash.call("recall", query="scheduler timed out")
    assert len({hit["id"] for hit in hits}) == 10


async def test_hits_fit_the_budget_and_say_when_they_were_cut(stash):
    await store(stash, [engineering_note(n, 25) + ' "quoted"\n港' for n in range(12)])
    for budget in (150, 600, 2500):
        reply = await stash.reply("recall", query="the cache timed out", max_tokens=budget)
        hits = await stash.call("recall", query="the cache timed out", max_tokens=budget)
        assert hits
        assert count_tokens(json.dumps(hits, ensure_ascii=False, separators=(",", ":"))) <= budget
        assert "cut" in reply.notices[0]
    assert not (await stash.reply("recall", query="cache", max_tokens=20_000)).notices


async def test_text_past_the_prompt_share_is_found_by_keyword_then_embedded(stash, monkeypatch):
    monkeypatch.setattr("stash.recall.index.PROMPT_BYTES", 60)
    await store(stash, [engineering_note(1, 1), engineering_note(2, 1), "Ilvane adopted a beagle"])
    index = stash.runtime.index
    (namespace_id,) = await index.backlog()
    assert "beagle" in (await first(stash, "beagle"))["content"]
    before = (await first(stash, "puppy"))["score"]
    while await index.catch_up(namespace_id):
        pass
    assert await index.backlog() == {}
    after = await first(stash, "puppy")
    assert "beagle" in after["content"]
    assert after["score"] > before


async def test_the_longest_query_is_answered(stash):
    await store(stash, ["The wombat is called Quillon", "Lunch was soup"])
    filler = " ".join(f"w{n}x" for n in range(4500))
    assert "wombat" in (await first(stash, f"{filler} wombat"))["content"]


async def test_another_tenants_words_move_no_score(stash):
    ash, birch = stash.as_tenant("/ash"), stash.as_tenant("/birch")
    await store(ash, ["Atlas is the billing service", "Lunch was soup"])
    before = await ash.call("recall", query="What is Atlas for?")
    await store(birch, [f"Atlas note {n}" for n in range(30)], speaker="Atlas")
    assert await ash.call("recall", query="What is Atlas for?") == before


async def test_a_version_and_a_hash_are_found_however_they_are_written(stash):
    wanted = {
        "2.10.1": "We shipped v2.10.1",
        "v3.4.0": "Pinned the parser to 3.4.0",
        "9f3c2ab": "Reverted 9f3c2ab71d04e8c55b6a90f1de2233ac47b8e901",
        "c0ffee1234d04e8c55b6a90f1de2233ac47b8e90": "The leak began with c0ffee12",
    }
    others = ["The router is at 10.0.1.2", "We shipped v2.1.10", "Reverted 9f3c1ab", "Pinned 4.3.0"]
    await store(stash, [*wanted.values(), *others])
    for query, content in wanted.items():
        hit = await first(stash, query)
        assert (hit["content"], hit["score"] > 0.5) == (content, True)
