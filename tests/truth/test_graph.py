from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from stash.domain.communities import LARGEST, Edge, cluster
from tests.support.beliefs import fact_with, learn
from tests.support.consolidation import drain

HARBOUR = ["Ada", "Bram", "Cleo", "Dov"]
HILLS = ["Wren", "Xan", "Yara", "Zed"]


def acquaintances(people):
    return [f"{one} mentors {other}" for at, one in enumerate(people) for other in people[at + 1 :]]


async def members(stash):
    return sorted(sorted(c["entities"]) for c in (await stash.call("query_graph"))["communities"])


edges = st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("abcdefgh"), st.booleans()))


@given(edges, st.randoms())
def test_each_edge_gets_one_community_whatever_the_order(ends, random):
    graph = [Edge(number, *edge) for number, edge in enumerate(ends)]
    found = sorted(cluster(graph))
    assert [member.id for member in found] == list(range(len(graph)))
    assert sorted(cluster(random.sample(graph, len(graph)))) == found


def test_a_hub_is_cut_into_communities_of_bounded_size():
    found = cluster(Edge(number, "user", str(number)) for number in range(2 * LARGEST + 1))
    assert sorted(Counter(member.community_id for member in found).values()) == [
        1,
        LARGEST,
        LARGEST,
    ]


async def test_communities_follow_what_is_learnt_and_forgotten(stash):
    await learn(stash, *acquaintances(HARBOUR))
    await learn(stash, *acquaintances(HILLS), "Ada mentors Wren")
    assert await members(stash) == [HARBOUR, HILLS]
    [secret] = await learn(stash, "Zed mentors Quillon")
    assert await members(stash) == [HARBOUR, ["Quillon", *HILLS]]
    summaries = [c["summary"] for c in (await stash.call("query_graph"))["communities"]]
    assert any("Zed mentors Quillon." in summary and "Bram" not in summary for summary in summaries)
    await stash.call("forget", id=secret)
    assert "Quillon" not in str(await stash.call("query_graph"))
    await stash.call("restore", id=secret)
    await drain(stash)
    assert await members(stash) == [HARBOUR, ["Quillon", *HILLS]]


async def test_a_neighbourhood_reaches_as_far_as_asked_in_both_directions(stash):
    await learn(stash, "Ada mentors Bram", "Cleo mentors Bram", "Cleo mentors Dov")
    for depth, names in enumerate([["Ada", "Bram"], ["Ada", "Bram", "Cleo"], HARBOUR], 1):
        graph = await stash.call("query_graph", entity="ada", depth=depth)
        assert [(e["name"], e["depth"]) for e in graph["entities"]] == [
            *zip(names, range(4), strict=False)
        ]
        assert len(graph["relationships"]) == depth
    assert (await stash.call("query_graph", entity="Nobody"))["relationships"] == []


async def test_resolving_a_contradiction_lowers_strain_at_once(stash):
    await learn(
        stash, "The Vantry quota is 40 GB", "The Vantry quota is 400 GB", "Odalys keeps bees"
    )
    before = (await stash.call("stats"))["coherence"]
    assert (before["stable"], before["high_tension"]) == (1, 2)
    assert len(await stash.call("list_strained")) == 2
    assert (await stash.call("recall", query="Vantry quota"))[0]["coherence"] == "high_tension"
    [contradiction] = await stash.call("list_contradictions")
    await stash.call(
        "resolve_contradiction", id=contradiction["id"], resolution="new_value_correct"
    )
    after = (await stash.call("stats"))["coherence"]
    assert after == {"stable": 2, "needs_review": 0, "high_tension": 0, "energy": 0}


async def test_similar_facts_link_by_themselves_and_a_link_between_strangers_strains(stash):
    await learn(stash, "Corwyn speaks Welsh", "Corwyn teaches Welsh", "Larkspur uses port 7311")
    speaks, port = await fact_with(stash, "speaks"), await fact_with(stash, "7311")
    resting = (await stash.call("explain", id=speaks["id"]))["dependants"]
    assert ["teaches" in each["content"] for each in resting if each["type"] == "link"] == [True]
    assert (speaks["coherence"], speaks["strain"] > 0, port["strain"]) == ("stable", True, 0)
    made = await stash.call(
        "link_facts", source_id=speaks["id"], target_id=port["id"], relation="related"
    )
    assert (await fact_with(stash, "7311"))["coherence"] == "needs_review"
    await stash.call("forget", id=made["id"])
    assert await stash.call("list_strained") == []
