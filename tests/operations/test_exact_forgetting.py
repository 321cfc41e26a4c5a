"""Forgetting takes out what was named, with its copies and earlier versions, and nothing else."""

import asyncio
import threading

import pytest

from stash.domain import redaction
from stash.domain.access import Scope
from stash.domain.errors import ConflictError
from tests.support.beliefs import execute, fact_with, history, learn, statuses
from tests.support.consolidation import contents, drain
from tests.support.leaks import shown_anywhere, tables_holding
from tests.transfer.helpers import import_path


async def episodes(stash, **arguments):
    return await contents(stash, "list_episodes", **arguments)


async def act_on(stash, operation, word):
    fact_id = (await fact_with(stash, word))["id"]
    return fact_id, await stash.call(operation, id=fact_id)


async def test_only_the_words_of_the_named_fact_go(stash):
    pair = "Ann keeps bees. She is allergic to nuts. Bea keeps goats. She is allergic to nuts."
    cases = [
        (
            "Ann is allergic to nuts. Joann is allergic to nuts.",
            "Ann is allergic",
            "Joann is allergic to nuts.",
        ),
        (pair, "Bea is allergic", "Ann keeps bees. She is allergic to nuts. Bea keeps goats."),
        (pair, "Ann is allergic", "Ann keeps bees. […]. Bea keeps goats. She is allergic to nuts."),
        (
            "Bruno lives in Leeds. Carl works at Tern. He is allergic to penicillin.",
            "Tern",
            "Bruno lives in Leeds. Carl […]. He is allergic to penicillin.",
        ),
        (
            "Ilse lives in Ashby; her insulin dose is 12 units; never give her aspirin",
            "Ashby",
            "Ilse […]; her insulin dose is 12 units; never give her aspirin",
        ),
        (
            "Bruno uses aspirin. Carl uses insulin. The dose is 12 units.",
            "insulin",
            "Bruno uses aspirin. […]. The dose is 12 units.",
        ),
        ("Ilse lives in Ashby and works at Tern.", "Ashby", "Ilse […] and works at Tern."),
        ("Ilse lives in Ashby and works at Tern.", "Tern", "Ilse lives in Ashby."),
        ("Atlas uses Redis, Kafka and Postgres.", "Kafka", "Atlas uses Redis, […] and Postgres."),
        (
            "- Ann keeps bees\n- Bea owns billing\n- Cy uses Vim",
            "billing",
            "- Ann keeps bees\n- […]\n- Cy uses Vim",
        ),
    ]
    for number, (text, _, _) in enumerate(cases):
        await stash.remember(text, namespace=f"/{number}")
    await drain(stash)
    others = {}
    for number, (text, named, left) in enumerate(cases):
        own = stash.as_tenant(f"/{number}")
        before = await contents(own)
        fact_id, _ = await act_on(own, "forget", named)
        others[own.caller] = [content for content in before if named not in content]
        assert (await episodes(own), await contents(own)) == ([left], others[own.caller])
        await own.call("restore", id=fact_id)
        assert (await episodes(own), await contents(own)) == ([text], before)
        await own.call("purge", id=fact_id)
        assert await episodes(own) == [left]
    await drain(stash, redo=True)
    for caller, facts in others.items():
        assert await contents(stash, namespaces=caller.root) == facts


async def test_a_quote_that_outlives_a_cut_does_not_keep_the_words(stash, database_url):
    await learn(stash, "Ilse lives in Ashby and works at Tern.")
    fact_id, _ = await act_on(stash, "forget", "Ashby")
    assert await shown_anywhere(stash, "Ashby") == []
    await stash.call("purge", id=fact_id)
    assert tables_holding(database_url, "Ashby") == []
    await act_on(stash, "forget", "Tern")
    assert await episodes(stash) == []


async def test_a_claim_that_quotes_a_whole_sentence_takes_only_its_clause(stash, database_url):
    claims = [
        {"entity": "Ilse", "property": "home", "value": "Ashby"},
        {"entity": "Ilse", "property": "dose", "value": "12 units"},
    ]
    await stash.remember("Ilse: home Ashby; dose 12 units; no aspirin", facts=claims)
    await drain(stash)
    await act_on(stash, "purge", "Ashby")
    assert await episodes(stash) == ["Ilse: […]; dose 12 units; no aspirin"]
    assert tables_holding(database_url, "Ashby") == []
    assert await statuses(stash, "12 units") == ["current"]


async def test_quotes_without_positions_and_forgettings_without_cuts_are_found(stash, database_url):
    text = "Ann keeps bees. She is allergic to nuts. Bea keeps goats. She is allergic to nuts."
    await learn(stash, text)
    bees, _ = await act_on(stash, "forget", "bees")
    await execute(stash, "UPDATE stash.sources SET start = NULL")
    await execute(stash, "DELETE FROM stash.cuts")
    await act_on(stash, "purge", "Bea is allergic")
    assert await episodes(stash) == ["Ann […]. She is allergic to nuts. Bea keeps goats."]
    await stash.call("restore", id=bees)
    assert await episodes(stash) == ["Ann keeps bees. She is allergic to nuts. Bea keeps goats."]


async def test_about_never_takes_more_than_its_words_name(stash):
    meeting = "We will address the budget. Old servers are retired. Home office is allowed."
    filler = "The minutes were read out and agreed once more. " * 400
    texts = [meeting, "gate code 4411", f"{filler}Der gate code ist 9932. {filler}"]
    for text in texts:
        await stash.remember(text)
    for about in ("my old home address", "gate code", "old servers"):
        reply = await stash.call("forget", about=about)
        assert (reply["ok"], reply["forgotten"]) == (False, [])
        assert reply["candidates"]
    assert len(await stash.call("list_forgotten")) == 0
    await learn(stash, "Odalys keeps bees. Corwyn lives in Ashby.")
    assert (await stash.call("forget", about="where Corwyn lives"))["ok"]
    assert await statuses(stash, "bees") == ["current"]


async def test_what_was_just_said_again_stays_forgotten(stash, database_url):
    await learn(stash, "Tessaly owns billing.")
    for text in ("Tessaly still owns billing. Odalys keeps bees.", "The billing owner is Tessaly."):
        await stash.remember(text)
    other = await stash.remember("Tessaly's sister audits billing.")
    fact_id, reply = await act_on(stash, "forget", "Tessaly")
    assert reply["still_held"] == [{"id": other, "type": "episode"}]
    await drain(stash)
    assert await episodes(stash) == ["Odalys keeps bees.", "Tessaly's sister audits billing."]
    await stash.call("restore", id=fact_id)
    await drain(stash)
    assert len((await fact_with(stash, "owns"))["episode_ids"]) == 3


@pytest.mark.parametrize("operation", ["forget", "purge"])
async def test_an_edited_note_does_not_bring_a_sentence_back(stash, tmp_path, operation):
    note = tmp_path / "home.md"
    note.write_text("Odalys keeps bees. Corwyn lives in Ashby. Tessaly owns billing.")
    await import_path(stash, note)
    await drain(stash)
    fact_id, _ = await act_on(stash, operation, "Ashby")
    for animals in ("goats", "hens"):
        note.write_text(f"Odalys keeps {animals}. Corwyn lives in Ashby. Tessaly owns billing.")
        assert (await import_path(stash, note))["corrected"] == 1
        await drain(stash)
        assert await shown_anywhere(stash, "Ashby") == []
        assert await statuses(stash, animals, "billing") == ["current", "current"]
    if operation == "forget":
        await stash.call("restore", id=fact_id)
        assert await statuses(stash, "Ashby") == ["current"]
        assert note.read_text() in (await episodes(stash))[0]


async def test_what_was_erased_stays_out_of_the_same_files_and_packs(stash, tmp_path, database_url):
    (tmp_path / "rows.csv").write_text("text\nCorwyn lives in Ashby.\nTessaly owns billing.\n")
    (tmp_path / "note.md").write_text("The vault phrase is ZEPHYR-PLUM.")
    await import_path(stash, tmp_path)
    await learn(stash, "Odalys keeps bees. Noor uses Vim.")
    pack = (await stash.call("export_pack"))["pack"]
    for episode in await stash.call("list_episodes"):
        if "ZEPHYR" in episode["content"]:
            await stash.call("purge", id=episode["id"])
    for word in ("Ashby", "bees"):
        await act_on(stash, "purge", word)
    await import_path(stash, tmp_path)
    await stash.call("import_pack", pack=pack)
    (tmp_path / "note.md").write_text("The vault phrase is ZEPHYR-PLUM. Ilse uses Emacs.")
    await import_path(stash, tmp_path)
    await drain(stash)
    assert [tables_holding(database_url, word) for word in ("Ashby", "bees", "ZEPHYR")] == [[]] * 3
    assert await contents(stash) == ["Ilse uses Emacs.", "Noor uses Vim.", "Tessaly owns billing."]
    await stash.call("purge", namespace="/")
    assert (await import_path(stash, tmp_path))["added"] == 3


async def test_a_purge_reaches_earlier_versions_and_their_earlier_values(stash, database_url):
    first = await stash.remember("The vault phrase is ZEPHYR-PLUM. Odalys keps bees.")
    second = await stash.call("correct", id=first, content="The vault phrase is ZEPHYR-PLUM. Hm.")
    await stash.call(
        "correct", id=second["id"], content="The vault phrase is OTTER-FIG. Odalys keeps bees."
    )
    await drain(stash)
    await act_on(stash, "purge", "OTTER-FIG")
    assert tables_holding(database_url, "OTTER") == tables_holding(database_url, "ZEPHYR") == []
    assert await episodes(stash, include_history=True) == [
        "Hm.",
        "Odalys keeps bees.",
        "Odalys keps bees.",
    ]


@pytest.mark.parametrize("corrected", ["fact", "episode"])
@pytest.mark.parametrize("forgotten", ["fact", "episode"])
async def test_a_corrected_value_goes_with_its_correction(
    stash, database_url, corrected, forgotten
):
    [episode] = await learn(stash, "My PIN is QX-1111.")
    old = episode if corrected == "episode" else (await fact_with(stash, "QX-1111"))["id"]
    new = await stash.call("correct", id=old, content="My PIN is QX-2222.")
    await drain(stash)
    before = await history(stash)
    fact = await fact_with(stash, "QX-2222")
    target = new["episode_id"] if forgotten == "episode" else fact["id"]
    await stash.call("forget", id=target)
    assert await shown_anywhere(stash, "QX-") == []
    await stash.call("restore", id=target)
    assert await history(stash) == before
    await stash.call("purge", id=target)
    assert tables_holding(database_url, "QX-") == []


@pytest.mark.parametrize("named", ["fact", "episode"])
async def test_repetitions_in_the_session_go_and_other_holders_are_named(stash, named):
    turns = [
        ("user", "My locker code is OTTER-4419."),
        ("assistant", "Got it, your locker code is OTTER-4419. Anything else?"),
        ("tool", '{"code": "OTTER-4419"}'),
        ("assistant", "Noted: OTTER-4419."),
        ("assistant", "Lockers are on the left."),
    ]
    ids = [await stash.remember(text, role=role, session="gym") for role, text in turns]
    goal = await stash.call("create_goal", content="Stop using OTTER-4419")
    await drain(stash)
    fact = await fact_with(stash, "OTTER")
    reply = await stash.call("forget", id=fact["id"] if named == "fact" else ids[0])
    await drain(stash)
    assert await episodes(stash) == ["Anything else?", "Lockers are on the left."]
    assert "OTTER" not in str(await stash.call("recall", query="locker code"))
    if named == "fact":
        assert reply["still_held"] == [{"id": goal["id"], "type": "goal"}]
        assert f"goal {goal['id']}" in reply["message"]


async def test_the_same_words_of_another_speaker_stay(stash):
    await stash.remember("I live in Leeds.", speaker="Ann", session="s")
    await drain(stash)
    others = {
        "Bob": "I live in Leeds.",
        "Cy": "Leeds has a good station.",
        "Ann": "My sister lives in Leeds.",
    }
    for speaker, text in others.items():
        await stash.remember(text, speaker=speaker, session="s")
    _, reply = await act_on(stash, "forget", "Leeds")
    assert await episodes(stash) == sorted(others.values())
    assert len(reply["still_held"]) == 3


async def test_a_ref_that_is_forgotten_says_so(stash):
    first = await stash.remember("Corwyn lives in Ashby.", ref="r")
    await stash.call("forget", id=first)
    reply = await stash.call("remember", content="Corwyn lives in Ashby.", ref="r")
    assert f"stash restore {first}" in reply["message"]
    assert "Remembered" not in reply["message"]


async def test_a_fact_restored_after_a_correction_of_the_rest_is_current(stash):
    [episode] = await learn(stash, "Corwyn lives in Ashby. Odalys keeps bees.")
    fact_id, _ = await act_on(stash, "forget", "Ashby")
    await stash.call("correct", id=episode, content="Odalys keeps goats.")
    await drain(stash)
    assert await shown_anywhere(stash, "Ashby") == []
    await stash.call("restore", id=fact_id)
    await drain(stash, redo=True)
    assert await statuses(stash, "Ashby", "goats") == ["current", "current"]
    assert await episodes(stash) == ["Odalys keeps goats. Corwyn lives in Ashby."]


async def test_purging_one_fact_leaves_another_of_its_episode_restorable(stash):
    await learn(stash, "Corwyn lives in Ashby. Odalys keeps bees.")
    first, _ = await act_on(stash, "forget", "Ashby")
    await act_on(stash, "purge", "bees")
    await stash.call("restore", id=first)
    assert await episodes(stash) == await contents(stash) == ["Corwyn lives in Ashby."]


async def test_a_batch_that_fails_leaves_no_namespace(stash):
    await stash.remember("One", ref="r")
    items = [{"content": "New", "namespace": "/new/deep"}, {"content": "Two", "ref": "r"}]
    with pytest.raises(ConflictError):
        await stash.call("remember_many", items=items)
    assert [each["slug"] for each in await stash.call("list_namespaces")] == ["/"]


async def test_a_standing_statement_takes_its_sentence_and_goes_with_it(stash, database_url):
    [episode] = await learn(stash, "Never deploy on Fridays. Corwyn lives in Ashby. Be brief.")
    await stash.call("pin", id=episode)
    pins = await execute(stash, "SELECT content, id FROM stash.live WHERE kind = 'standing'")
    await stash.call("purge", id=dict(pins)["Never deploy on Fridays."])
    await act_on(stash, "purge", "Ashby")
    assert await episodes(stash) == ["Be brief."]
    assert tables_holding(database_url, "Fridays") == tables_holding(database_url, "Ashby") == []
    await stash.call("correct", id=dict(pins)["Be brief."], content="Be kind.")
    assert await episodes(stash) == ["Be kind."]


async def test_forgetting_twice_is_one_success_and_the_list_tells_records_apart(stash):
    episode = await stash.remember("Corwyn lives in Ashby.", namespace="/a", speaker="Ann")
    replies = await asyncio.gather(*(stash.call("forget", id=episode) for _ in range(2)))
    assert [reply["ok"] for reply in replies] == [True, True]
    assert sorted(len(reply["forgotten"]) for reply in replies) == [0, 1]
    for scope, shown in (
        (Scope.WRITE, ("Corwyn lives in Ashby.", "Ann")),
        (Scope.READ, (None,) * 2),
    ):
        [entry] = await stash.as_tenant("/a", scope).call("list_forgotten")
        assert (entry["content"], entry["speaker"]) == shown


async def test_a_log_that_repeats_a_fact_is_cut_away_from_the_event_loop(stash, monkeypatch):
    lines = (f"Atlas uses port 7311.\nJob {number} passed.\n" for number in range(300))
    await learn(stash, "".join(lines))
    threads = set()
    split = redaction.split_sentences
    monkeypatch.setattr(
        redaction, "split_sentences", lambda text: threads.add(threading.get_ident()) or split(text)
    )
    await act_on(stash, "purge", "7311")
    [(content,)] = await execute(stash, "SELECT content FROM stash.live WHERE kind = 'episode'")
    assert (content.count("7311"), content.count("passed")) == (0, 300)
    assert threads
    assert threading.get_ident() not in threads
