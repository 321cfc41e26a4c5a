import pytest

from stash.domain.errors import ConflictError, InvalidInputError, NotFoundError


async def goal(stash, content, **arguments):
    return (await stash.call("create_goal", content=content, **arguments))["id"]


async def listed(stash, **arguments):
    return [goal["content"] for goal in await stash.call("list_goals", **arguments)]


async def test_goals_are_listed_by_priority_and_level(stash):
    low = await goal(stash, "low", namespace="/p", parent_id=0)
    await goal(stash, "high", priority="5", namespace="/p")
    await goal(stash, "step", parent_id=low)
    assert await listed(stash) == ["high", "low"]
    assert await listed(stash, parent_id=low, namespaces="/p") == ["step"]
    assert await listed(stash, status="Active") == ["high", "low", "step"]


async def test_ancestors_complete_once_nothing_below_is_open(stash):
    top = await goal(stash, "top")
    middle = await goal(stash, "middle", parent_id=top)
    done, dropped = [await goal(stash, name, parent_id=middle) for name in ("done", "dropped")]
    closed = await stash.call("complete_goal", id=done, notes="shipped")
    assert (closed["status"], closed["notes"]) == ("completed", "shipped")
    assert await listed(stash, status="completed") == ["done"]
    await stash.call("abandon_goal", id=dropped)
    assert await listed(stash, status="completed") == ["top", "middle", "done"]


async def test_a_parent_whose_children_were_all_abandoned_stays_active(stash):
    top = await goal(stash, "top")
    await stash.call("abandon_goal", id=await goal(stash, "only", parent_id=top))
    assert await listed(stash, status="active") == ["top"]


async def test_what_cannot_be_done_to_a_goal(stash):
    top = await goal(stash, "top", namespace="/a")
    with pytest.raises(InvalidInputError, match="are in /a"):
        await goal(stash, "elsewhere", parent_id=top, namespace="/b")
    await stash.call("abandon_goal", id=top)
    with pytest.raises(ConflictError, match="already abandoned"):
        await stash.call("complete_goal", id=top)
    with pytest.raises(ConflictError, match="active parent"):
        await goal(stash, "late", parent_id=top)
    with pytest.raises(NotFoundError, match="no goal"):
        await stash.call("complete_goal", id=await stash.remember("not a goal"))
