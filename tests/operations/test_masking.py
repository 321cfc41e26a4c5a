"""Secrets and private passages, on each way in."""

import json

from stash.domain.credentials import MASK
from tests.transfer.helpers import exported, import_path, lines_of, resealed

NOTE = "Ann moved. <private>She lives in Ulverston.</private> Her cat is Miso."
MASKED = f"Ann moved. {MASK} Her cat is Miso."


async def test_a_private_passage_goes_with_the_claims_that_repeat_it(stash):
    facts = [
        {"entity": "Ann", "property": "lives_in", "value": "Ulverston"},
        {"entity": "Ann", "property": "cat", "value": "Miso"},
    ]
    await stash.remember(NOTE, facts=json.dumps(facts))
    await stash.call("remember_many", items=json.dumps([{"content": "<private>Ulverston"}]))
    await stash.call("create_goal", content=NOTE)
    pack = json.dumps(await stash.call("export_pack"))
    assert "Ulverston" not in pack
    assert MASKED in pack
    assert "Miso" in pack.replace(MASKED, "")


async def test_a_filter_finds_only_its_own_masked_label(stash):
    for name, label in (("Ann", "token:abc12345"), ("Bob", "token:def67890")):
        await stash.remember(f"I am {name}.", session=label, ref=label, tags=label)
    for filters in ({"session": "token:abc12345"}, {"tags": "token:abc12345"}):
        [episode] = await stash.call("list_episodes", **filters)
        assert episode["content"] == "I am Ann."
        assert "abc12345" not in str(episode)


async def test_files_and_packs_are_masked_like_calls(stash, tmp_path):
    rows = [{"content": NOTE, "session": f"token:{value}"} for value in ("abc12345", "def67890")]
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "in" / "note.md").write_text("Ann.\n<private>\n\n# Ulverston\n\n- a\n</private>")
    await import_path(stash, tmp_path / "in", namespace="/files")
    await stash.remember("Placeholder.", namespace="/source")
    lines = lines_of(await exported(stash, "/source"))
    leaky = [line | {"content": NOTE} if "content" in line else line for line in lines]
    await stash.call("import_pack", pack=resealed(leaky), namespace="/pack")

    pack = await exported(stash)
    assert pack.count(MASKED) == 3
    assert "Ulverston" not in pack
    assert "abc12345" not in pack
    assert len(await stash.call("list_episodes", session="token:abc12345")) == 1
