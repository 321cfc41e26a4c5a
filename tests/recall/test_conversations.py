"""Speakers, dates, neighbouring turns and filters."""

from datetime import UTC, datetime, timedelta

CHAT = [
    ("Marit", "Morning! How was the weekend?"),
    ("Osei", "Quiet. Did you ever pick an instrument to learn?"),
    ("Marit", "Yes, finally"),
    ("Marit", "went with the one my aunt left me"),
    ("Osei", "I spent Sunday repainting the shed"),
    ("Marit", "I repainted my kitchen last spring"),
]


async def store(stash, items, **shared):
    return (await stash.call("remember_many", items=[item | shared for item in items]))["ids"]


async def contents(stash, query, **arguments):
    return [hit["content"] for hit in await stash.call("recall", query=query, **arguments)]


async def chat(stash):
    turns = [{"speaker": speaker, "content": text} for speaker, text in CHAT]
    await store(stash, turns, session="monday")
    await store(stash, [{"content": f"Invoice {n} was paid"} for n in range(10)])


async def test_the_named_speaker_is_preferred_even_when_misspelt(stash):
    await chat(stash)
    assert "shed" in (await contents(stash, "What did Osei repaint?"))[0]
    assert "kitchen" in (await contents(stash, "What did Marit repaint?"))[0]
    assert "kitchen" in (await contents(stash, "What did Mairt repaint?"))[0]


async def test_an_ordinary_word_is_not_taken_for_a_misspelt_speaker(stash):
    await stash.remember("The weather is grim", speaker="Jon")
    assert await contents(stash, "new job", min_score=0.3) == []


async def test_an_answer_is_found_through_its_question(stash):
    await chat(stash)
    found = await contents(stash, "Which instrument is Marit learning?", limit=3)
    assert "went with the one my aunt left me" in found


async def test_unrelated_notes_gain_nothing_from_their_neighbours(stash):
    notes = ["Lunch was soup", "The Orrin database runs on kestrel", "The lift is out of order"]
    for labels in ({}, {"speaker": "agent", "session": "one"}):
        namespace = f"/n{len(labels)}"
        await stash.call(
            "remember_many", items=[{"content": n} | labels for n in notes], namespace=namespace
        )
        query = "Where does the Orrin database run?"
        assert await contents(stash, query, namespaces=namespace, min_score=0.3) == [notes[1]]


async def test_a_date_in_the_query_picks_the_day(stash):
    dishes = {"2023-03-14": "risotto", "2023-05-03": "laksa", "2023-12-29": "pierogi"}
    await store(stash, [{"content": f"We ate {d}", "occurred_at": at} for at, d in dishes.items()])
    await stash.remember("We ate tacos", occurred_at=str(datetime.now(UTC) - timedelta(days=1)))
    for when, dish in {
        "on 3 May 2023": "laksa",
        "in March 2023": "risotto",
        "on 29.12.2023": "pierogi",
        "yesterday": "tacos",
    }.items():
        assert (await contents(stash, f"What did we eat {when}?"))[0] == f"We ate {dish}"
    assert (
        "risotto" in (await contents(stash, "What did we eat last March?", as_of="2024-01-05"))[0]
    )


async def test_the_newer_of_two_like_statements_comes_first(stash):
    await stash.remember("The deploy window is on Thursdays now", occurred_at="2024-06-01")
    await stash.remember("The deploy window is on Mondays", occurred_at="2024-01-01")
    assert "Thursdays" in (await contents(stash, "When is the deploy window?"))[0]
    assert "Mondays" in (await contents(stash, "Mondays"))[0]


async def test_every_filter_returns_a_full_page_of_what_it_names(stash):
    near = [{"content": f"The cache was flushed, take {n}"} for n in range(80)]
    await store(stash, near, speaker="bot", session="a", tags=["x"], occurred_at="2024-06-01")
    labels = {"speaker": "O'Neil \\", "session": "b c", "source": "mail", "tags": ["x", "y|z"]}
    far = [{"content": f"Lunch {n} was soup"} for n in range(12)]
    wanted = set(await store(stash, far, occurred_at="2023-01-01", **labels))
    filters = [{name: value} for name, value in labels.items()]
    filters += [{"until": "2023-01-01"}, {"as_of": "2023-06-01"}]
    for given in [*filters, {"since": "2022-01-01", "until": "2023-02-01"}]:
        hits = await stash.call("recall", query="cache flushed", **given)
        assert len(hits) == 10, given
        assert {hit["id"] for hit in hits} <= wanted, given
    assert wanted.isdisjoint(
        h["id"] for h in await stash.call("recall", query="soup", since="2024-01-01")
    )
    assert await contents(stash, "soup", since="2024-01-01", until="2023-01-01") == []
    assert await contents(stash, "soup", namespaces="/nowhere") == []


async def test_a_question_that_was_asked_before_does_not_lead(stash):
    await stash.remember("My flat is in Porto, near the river.", role="user", session="first")
    for session, question in enumerate(["Where do I live?", "where do i live"] * 2):
        turns = [("user", question), ("assistant", "Let me check my notes.")]
        await store(stash, [{"role": r, "content": text} for r, text in turns], session=session)
    assert "Porto" in (await contents(stash, "Where do I live?"))[0]
