import asyncio
import json

import pytest

from stash.domain.errors import ConflictError, InvalidInputError, NotFoundError
from stash.transfer.progress import BATCH_ITEMS
from tests.support.consolidation import drain
from tests.support.postgres import execute
from tests.transfer import samples
from tests.transfer.helpers import (
    contents,
    exported,
    import_path,
    learn,
    lines_of,
    snapshot,
    standing,
)
from tests.transfer.samples import json_lines


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write_file


def counts(entry):
    return entry["added"], entry["corrected"], entry["duplicates"]


async def test_what_is_imported_is_found_at_once_and_never_doubled(stash, write):
    rows = "date,text\n2019-05-03,Job failed with QX-4471\n2019-05-04,ok\n2019-05-04,ok\n"
    assert counts(await import_path(stash, write("a.csv", rows), namespace="/a")) == (3, 0, 0)
    [hit, *_] = await stash.call("recall", query="QX-4471", namespaces="/a")
    assert hit["occurred_at"] == "2019-05-03T00:00:00Z"

    grown = write("renamed.csv", rows.replace("text\n", "text\n2019-05-01,Earlier\n"))
    assert counts(await import_path(stash, grown, namespace="/a")) == (1, 0, 3)
    assert counts(await import_path(stash, grown, namespace="/b")) == (4, 0, 0)
    assert [e["added"] for e in await stash.call("list_imports", namespaces="/a")] == [1, 3]


async def test_an_import_counts_terms_as_remember_does(stash, write, database_url):
    texts = ["Odalys: bees swarm in May", "Bees make honey"]
    await import_path(stash, write("a.json", json.dumps(texts)), namespace="/a")
    await stash.call("remember_many", items=[{"content": text} for text in texts], namespace="/b")
    counted = """SELECT term, sum(passages) FROM stash.term_counts c
                 JOIN stash.namespaces n ON n.id = c.namespace_id AND slug = %s GROUP BY 1"""
    imported, remembered = (dict(execute(database_url, counted, [path])) for path in ("/a", "/b"))
    assert imported == remembered
    assert imported["bee"] == 2


async def test_a_dry_run_counts_and_leaves_no_trace(stash, write, database_url):
    before = snapshot(database_url)
    path = write("a.jsonl", json_lines({"content": "One"}, {"content": "Two"}))
    entry = await import_path(stash, path, namespace="/new/deep", dry_run=True)
    assert (entry["id"], entry["namespace"], entry["added"]) == (None, "/new/deep", 2)
    assert snapshot(database_url) == before
    assert await stash.call("list_imports") == []


async def test_a_late_failure_imports_nothing(stash, write, database_url):
    before = snapshot(database_url)
    rows = [{"content": f"Row {n}", "ref": f"r{n}"} for n in range(BATCH_ITEMS + 1)]
    with pytest.raises(InvalidInputError, match=f"line {len(rows) + 1}"):
        await import_path(stash, write("a.jsonl", json_lines(*rows, {})), namespace="/a/b")
    clash = write("a.jsonl", json_lines(*rows, {"content": "Other", "ref": "r0"}))
    with pytest.raises(ConflictError, match=f"line {len(rows) + 1}: the ref 'r0'"):
        await import_path(stash, clash, namespace="/a/b")
    assert snapshot(database_url) == before


async def test_a_row_corrects_its_ref_only_when_told_to(stash, write):
    await stash.remember("Old", ref="7")
    path = write("a.csv", "ref,text\n7,New\n")
    with pytest.raises(ConflictError, match="--correct"):
        await import_path(stash, path)
    assert counts(await import_path(stash, path, correct=True)) == (0, 1, 0)
    assert await contents(stash, "list_episodes") == ["New"]


async def test_an_edited_note_is_a_correction_that_a_rollback_undoes(stash, write):
    folder = write("corwyn.md", "Corwyn lives in Ashby.").parent
    await import_path(stash, folder)
    await drain(stash)
    write("corwyn.md", "Corwyn lives in Dunmere.")
    edit = await import_path(stash, folder)
    await drain(stash)
    assert counts(edit) == (0, 1, 0)
    assert await contents(stash, "list_episodes") == ["Corwyn lives in Dunmere."]
    assert [fact["value"] for fact in await stash.call("query_facts")] == ["Dunmere"]
    assert len(await stash.call("list_episodes", include_history=True)) == 2
    again = await import_path(stash, folder / "corwyn.md")
    assert counts(again) == (0, 0, 1)

    await stash.call("rollback", id=again["id"])
    await stash.call("rollback", id=edit["id"])
    assert await standing(stash, "/") == {"Ashby": "current"}
    assert counts(await import_path(stash, folder)) == (0, 1, 0)
    write("corwyn.md", "Corwyn lives in Ashby.")
    assert counts(await import_path(stash, folder)) == (0, 1, 0)
    assert await contents(stash, "list_episodes") == ["Corwyn lives in Ashby."]


async def test_notes_of_one_name_stay_apart_and_a_moved_one_is_known(stash, write):
    await import_path(stash, write("a/README.md", "First"))
    assert counts(await import_path(stash, write("b/README.md", "Second"))) == (1, 0, 0)
    assert counts(await import_path(stash, write("moved/README.md", "First"))) == (0, 0, 1)


async def test_a_second_run_undoes_no_correction_and_no_forgetting(stash, write):
    write("a.md", "Corrected later")
    write("b.md", "Forgotten later")
    folder = write("c.csv", "text\nA row corrected later\n").parent
    await import_path(stash, folder)
    ids = {episode["content"]: episode["id"] for episode in await stash.call("list_episodes")}
    await stash.call("correct", id=ids["Corrected later"], content="By hand")
    await stash.call("correct", id=ids["A row corrected later"], content="By hand too")
    await stash.call("forget", id=ids["Forgotten later"])
    write("b.md", "Forgotten later, and edited")
    assert counts(await import_path(stash, folder)) == (0, 0, 3)
    assert await contents(stash, "list_episodes") == ["By hand", "By hand too"]


async def test_an_updated_mem0_memory_is_a_correction(stash, write):
    await import_path(stash, write("a.json", json.dumps(samples.mem0_dump())))
    updated = write("a.json", json.dumps(samples.mem0_dump("Is allergic to nickel")))
    assert counts(await import_path(stash, updated)) == (0, 1, 0)
    assert await contents(stash, "list_episodes") == ["Is allergic to nickel"]


async def test_a_rollback_undoes_what_the_worker_made_of_an_import(stash, write, database_url):
    await learn(
        stash,
        "/a",
        ("2024-01-01", "The Orrin database runs on kestrel."),
        ("2024-01-02", "Tessaly owns billing."),
        ("2024-01-03", "The Vantry quota is 40 GB."),
    )
    before = snapshot(database_url)
    rows = (
        "date,session,text\n2024-06-01,s,We migrated the Orrin database to merlin.\n"
        "2024-06-02,s,Tessaly owns billing.\n2024-06-03,s,The Vantry quota is 400 GB.\n"
    )
    entry = await import_path(stash, write("a.csv", rows), namespace="/a")
    await drain(stash)
    changed = await standing(stash, "/a")
    assert (changed["kestrel"], changed["40 GB"]) == ("superseded", "disputed")

    rolled_back = await stash.call("rollback", id=entry["id"])
    assert (rolled_back["status"], rolled_back["erased"] > 3) == ("rolled_back", True)
    await drain(stash)
    assert snapshot(database_url) == before
    assert (await stash.call("rollback", id=entry["id"]))["erased"] == 0


async def test_a_rollback_gives_back_hypotheses_summaries_and_patterns(stash, write):
    async def beliefs():
        await drain(stash)
        pack = lines_of(await exported(stash))
        fields = ("type", "content", "status", "confidence")
        return sorted([str(line.get(name)) for name in fields] for line in pack)

    for name in ("Ilvane", "Odalys", "Tessaly"):
        await stash.remember(f"{name} lives in Ashby.", session="s", occurred_at="2024-01-01")
    for content in ("Corwyn speaks Welsh", "Brannoch owns billing"):
        await stash.call("create_hypothesis", content=content, verification_plan="Ask")
    before = await beliefs()
    assert {"summary", "pattern"} <= {kind for kind, *_ in before}

    rows = (
        "date,session,text\n2024-02-01,s,Corwyn lives in Ashby.\n"
        "2024-02-02,s,Corwyn speaks Welsh.\n"
        "2024-03-01,t,Corwyn speaks Welsh.\n2024-03-02,t,Brannoch owns billing.\n"
    )
    entry = await import_path(stash, write("a.csv", rows))
    await drain(stash)
    for status in ("confirmed", "testing"):
        assert await stash.call("list_hypotheses", status=status)
    await stash.call("rollback", id=entry["id"])
    assert await beliefs() == before


async def test_a_rollback_keeps_what_came_from_elsewhere(stash, write):
    path = write("a.csv", "date,text\n2024-01-01,Tessaly owns billing.\n")
    used = await import_path(stash, path, namespace="/used")
    unused = await import_path(stash, path, namespace="/unused/deep")
    await learn(stash, "/used", ("2024-02-01", "Tessaly owns billing."))
    for entry in (used, unused):
        await stash.call("rollback", id=entry["id"])
    [fact] = await stash.call("query_facts")
    assert len(fact["episode_ids"]) == 1
    assert [space["slug"] for space in await stash.call("list_namespaces")] == ["/", "/used"]
    assert [e["namespace"] for e in await stash.call("list_imports")] == ["/unused/deep", "/used"]


async def test_a_key_sees_and_undoes_only_its_own_imports(stash, write):
    ash, other = stash.as_tenant("/app_1"), stash.as_tenant("/app_10")
    entry = await import_path(other, write("a.md", "Theirs"), namespace="/notes")
    assert await ash.call("list_imports") == []
    with pytest.raises(NotFoundError):
        await ash.call("rollback", id=entry["id"])
    assert (await other.call("rollback", id=entry["id"]))["namespace"] == "/notes"


async def test_others_write_and_consolidate_in_the_middle_of_an_import(stash, write, monkeypatch):
    path = write("a.jsonl", json_lines(*({"content": f"Tessaly, row {n}"} for n in range(3))))
    index_add, paused, resume = stash.runtime.index.add, asyncio.Event(), asyncio.Event()

    async def add_and_wait(change, ids, prepared):
        await index_add(change, ids, prepared)
        if change.actor.operation == "import_pack":
            paused.set()
            await resume.wait()

    monkeypatch.setattr(stash.runtime.index, "add", add_and_wait)
    imports = asyncio.gather(*(import_path(stash, path, namespace="/new") for _ in range(2)))
    await paused.wait()
    await learn(stash, "/new", ("2024-01-01", "Tessaly owns billing."))
    assert await contents(stash, "list_episodes") == ["Tessaly owns billing."]
    assert len(await stash.call("query_facts")) == 1
    resume.set()
    assert sorted(map(counts, await imports)) == [(0, 0, 3), (3, 0, 0)]


async def test_the_same_files_are_read_again_only_if_something_has_changed(stash, write):
    async def run(path, **options):
        steps = []
        entry = await import_path(stash, path, progress=lambda *step: steps.append(step), **options)
        return counts(entry), bool(steps)

    path = write("a.csv", "text\nOne\nTwo\n")
    assert await run(path, dry_run=True) == await run(path) == ((2, 0, 0), True)
    assert await run(path) == await run(path, dry_run=True) == ((0, 0, 2), False)
    assert await run(path, namespace="/other") == ((2, 0, 0), True)
    await stash.call("purge", namespace="/")
    assert await run(path) == ((2, 0, 0), True)
    for entry in await stash.call("list_imports"):
        await stash.call("rollback", id=entry["id"])
    assert await run(path) == ((2, 0, 0), True)


@pytest.mark.parametrize("later", ["text\nOne\nTwo\n", "text\nTwo\nThree\n"])
async def test_a_row_stays_until_every_import_that_held_it_is_rolled_back(stash, write, later):
    first = await import_path(stash, write("a.csv", "text\nOne\nTwo\n"))
    second = await import_path(stash, write("a.csv", later))
    [notice] = (await stash.reply("rollback", id=first["id"])).notices
    assert f"import {second['id']} holds them" in notice
    assert await contents(stash, "list_episodes") == sorted(later.split()[1:])
    await stash.call("rollback", id=second["id"])
    assert await contents(stash, "list_episodes") == []


@pytest.mark.parametrize("knowledge_only", [False, True])
async def test_a_pack_that_came_twice_outlives_one_rollback(stash, knowledge_only):
    await learn(stash, "/a", ("2024-01-01", "Tessaly owns billing."))
    pack = await exported(stash, "/a", knowledge_only=knowledge_only)
    first, second = [await stash.call("import_pack", pack=pack, namespace="/b") for _ in range(2)]
    await stash.call("rollback", id=first["id"])
    assert await standing(stash, "/b") == {"billing": "current"}
    await stash.call("rollback", id=second["id"])
    assert await standing(stash, "/b") == {}


async def test_a_rollback_keeps_what_callers_built_on_the_import(stash):
    await learn(stash, "/a", ("2024-01-01", "Tessaly owns billing."))
    await stash.call("create_goal", content="Move billing", namespace="/a")
    entry = await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    [goal], [fact] = [await stash.call(n, namespaces="/b") for n in ("list_goals", "query_facts")]
    mine = await stash.call("create_goal", content="Mine", parent_id=goal["id"])
    below = await stash.call("create_goal", content="Below mine", parent_id=mine["id"])
    failure = {"content": "It stalled", "reason": "No disk", "lesson": "Check the disk"}
    await stash.call("create_failure", goal_id=goal["id"], **failure)
    plan = {"verification_plan": "Ask", "source_fact_ids": [fact["id"]], "namespace": "/b"}
    await stash.call("create_hypothesis", content="Tessaly is leaving", **plan)

    await stash.call("rollback", id=entry["id"])
    goals = await stash.call("list_goals", namespaces="/b", status="active")
    assert {g["id"]: g["parent_id"] for g in goals} == {mine["id"]: None, below["id"]: mine["id"]}
    assert [f["goal_id"] for f in await stash.call("list_failures", namespaces="/b")] == [None]
    [hypothesis] = await stash.call("list_hypotheses", namespaces="/b")
    assert (hypothesis["source_fact_ids"], await standing(stash, "/b")) == ([], {})


async def test_metadata_and_the_writers_clock_travel_from_a_file_through_a_pack(stash, write):
    row = {"content": "Hi", "date": "2026-06-10T20:30:00-07:00", "metadata": {"a": [1, None]}}
    await import_path(stash, write("a.jsonl", json_lines(row)), namespace="/a")
    await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    [episode] = await stash.call("list_episodes", namespaces="/b")
    shown = await stash.call("explain", id=episode["id"])
    assert (shown["metadata"], shown["utc_offset"]) == ({"a": [1, None]}, -420)


async def test_a_note_is_found_by_its_files_name(stash, write):
    write("Brannoch Vey.md", "Allergic to nothing.")
    await import_path(stash, write("Ottoline Brack.md", "Allergic to shellfish.").parent)
    [hit, *_] = await stash.call("recall", query="Ottoline Brack")
    assert hit["content"] == "Ottoline Brack\n\nAllergic to shellfish."


async def test_what_was_erased_comes_back_by_no_file_and_no_pack(stash, write):
    write("a.csv", "text\nThe vault phrase is ZEPHYR.\nTessaly owns billing.\n")
    folder = write("b.md", "The locker code is OTTER.").parent
    await import_path(stash, folder)
    pack = await exported(stash)
    for episode in await stash.call("list_episodes"):
        if "Tessaly" not in episode["content"]:
            await stash.call("purge", id=episode["id"])
    assert (await import_path(stash, folder))["added"] == 0
    assert "forgotten here: 2" in (await stash.reply("import_pack", pack=pack)).notices[0]
    write("b.md", "The locker code is OTTER. The hive swarmed.")
    for _ in range(2):
        await import_path(stash, folder)
        assert await contents(stash, "list_episodes") == [
            "Tessaly owns billing.",
            "The hive swarmed.",
        ]
