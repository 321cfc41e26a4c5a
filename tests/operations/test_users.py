"""An application's users, and ids that are used as namespaces."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain import paths
from stash.domain.errors import InvalidInputError, NotFoundError
from tests.support.postgres import execute

ANA, BEN = "ana@example.com", "auth0|64F1"
NOTES = {ANA: "My locker is by the stairs.", BEN: "My locker is in the cellar."}
SHARED = "Lockers are emptied on Fridays."

ids = st.text(st.sampled_from("aA@.|/-_ 青\ud83d"), min_size=1, max_size=40).filter(str.strip)


@given(ids, ids)
def test_each_id_has_a_valid_namespace_of_its_own(one, other):
    path = paths.for_user("/app", one)
    assert paths.normalise(path) == path
    assert path.rpartition("/")[0] == "/app/_users"
    assert (path == paths.for_user("/app", other)) == (one == other)


@pytest.fixture
async def notes(stash):
    await stash.remember(SHARED, namespace="/app")
    await stash.remember("Staff lockers are upstairs.", namespace="/app/staff")
    return {u: await stash.remember(text, namespace="/app", user=u) for u, text in NOTES.items()}


async def recalled(stash, namespaces="/app", **arguments):
    hits = await stash.call("recall", query="locker", namespaces=namespaces, **arguments)
    return {hit["content"] for hit in hits}


async def test_a_user_reads_their_own_memory_and_what_the_application_shares(stash, notes):
    assert await recalled(stash, user=ANA) == {NOTES[ANA], SHARED}
    assert await recalled(stash, user=ANA.upper()) == {SHARED}
    assert await recalled(stash.as_tenant("/app"), "/", user=BEN) == {NOTES[BEN], SHARED}
    listed = await stash.call("list_episodes", namespaces="/app", user=ANA)
    assert [episode["content"] for episode in listed] == [NOTES[ANA]]


async def test_a_prompt_without_a_user_draws_on_no_users_memory(stash, notes):
    for namespaces in ("/", "/app"):
        assert await recalled(stash, namespaces) == {SHARED, "Staff lockers are upstairs."}
    assert "My locker" not in (await stash.call("briefing", query="locker"))["text"]
    assert await recalled(stash, "/app/.") == {SHARED}
    assert await recalled(stash, "/.") == set()
    assert await recalled(stash, "/app/_users") == set(NOTES.values())
    for unusable in ("", " ", True, ["ana"]):
        with pytest.raises(InvalidInputError, match="user"):
            await recalled(stash, user=unusable)


async def test_a_user_reaches_no_other_record_by_its_id(stash, notes):
    with pytest.raises(NotFoundError):
        await stash.call("forget", id=notes[BEN], namespaces="/app", user=ANA)
    assert (await stash.call("forget", id=notes[ANA], namespaces="/app", user=ANA))["ok"]


async def test_ids_that_look_like_credentials_stay_apart_in_a_batch(stash):
    users = [f"ghp_{letter * 36}" for letter in "aB"]
    for user in users:
        items = [{"content": "A locker."}, {"content": "Its key.", "namespace": "/other"}]
        await stash.call("remember_many", items=items, namespace="/app", user=user)
    for user in users:
        assert len(await stash.call("list_episodes", namespaces="/app,/other", user=user)) == 2
    assert (await stash.call("erase_user", user=users[0]))["erased"] == 2
    assert len(await stash.call("list_episodes")) == 2


async def test_erasing_a_user_leaves_nothing_of_them_and_all_of_the_rest(
    stash, notes, database_url
):
    for erased in (1, 0):
        assert (await stash.call("erase_user", user=ANA, namespace="/app"))["erased"] == erased
    assert len(await stash.call("list_episodes")) == 3
    assert "ana-" not in str(execute(database_url, "SELECT n::text FROM stash.namespaces n"))
    with pytest.raises(InvalidInputError, match="user"):
        await stash.call("erase_user", user="", namespace="/app")
    with pytest.raises(InvalidInputError, match="user"):
        await stash.call("purge", user=BEN, namespace="/app")


@pytest.mark.parametrize(
    ("first", "second"), [("user_2NxAbC", "user_2nXaBc"), ("ab12", "AB12"), ("xYz", "Xyz")]
)
async def test_ids_that_differ_in_letter_case_never_share_a_namespace(stash, first, second):
    for _ in range(2):
        await stash.remember(NOTES[ANA], namespace=f"/users/{first}/chat")
    with pytest.raises(InvalidInputError, match="letter case"):
        await recalled(stash, f"/app, /users/{second}")
    with pytest.raises(InvalidInputError, match="letter case"):
        await stash.call("remember_many", items=[{"content": "x", "namespace": f"users/{second}"}])
    for spelling in (first, first.lower()):
        assert await recalled(stash, f"/users/{spelling}") == {NOTES[ANA]}


async def test_plain_words_and_namespaces_from_before_open_in_any_letter_case(stash, database_url):
    await stash.remember(SHARED, namespace="/Projects/Lark-Spur")
    assert await recalled(stash, "/PROJECTS/lark-Spur") == {SHARED}
    await stash.remember(NOTES[ANA], namespace="/users/user_2NxAbC")
    execute(database_url, "UPDATE stash.namespaces SET in_any_case = true")
    reply = await stash.reply("recall", query="locker", namespaces="/users/user_2nXaBc")
    assert len(reply.result) == 1
    assert "one namespace" in reply.notices[0]
