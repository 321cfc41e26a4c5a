async def test_the_tree_counts_what_is_below_and_not_what_is_forgotten(stash):
    for namespace in ("/a", "/a/b/c/d", "/a-z"):
        await stash.remember("A note.", namespace=namespace)
    await stash.call("forget", id=await stash.remember("Gone.", namespace="/a/b"))
    tree = await stash.call("namespace_tree")
    assert [(b["slug"], b["depth"], b["episodes"], b["unlisted"]) for b in tree] == [
        ("/", 0, 3, 0),
        ("/a", 1, 2, 0),
        ("/a/b", 2, 1, 1),
        ("/a-z", 1, 1, 0),
    ]


async def test_the_tree_pages_through_children_as_a_tenant_sees_them(stash):
    for name in "abc":
        await stash.remember("A note.", namespace=f"/team/{name}")
    tenant = stash.as_tenant("/team")
    top, child = await tenant.call("namespace_tree", limit=1, offset=1)
    assert (top["slug"], top["episodes"], top["unlisted"], child["slug"]) == ("/", 3, 1, "/b")
    assert await tenant.call("namespace_tree", namespace="/team") == []


async def test_goals_come_in_tree_order(stash):
    async def goal(content, **arguments):
        return (await stash.call("create_goal", content=content, **arguments))["id"]

    low, high = await goal("low"), await goal("high", priority=5)
    await goal("step of low", parent_id=low)
    done = await goal("done", parent_id=high, priority=9)
    await goal("detail", parent_id=await goal("open", parent_id=high))
    await stash.call("complete_goal", id=done)
    tree = [(row["content"], row["depth"]) for row in await stash.call("goal_tree")]
    assert tree == [
        ("high", 0),
        ("open", 1),
        ("detail", 2),
        ("done", 1),
        ("low", 0),
        ("step of low", 1),
    ]
