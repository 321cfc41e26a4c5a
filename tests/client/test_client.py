import asyncio
import inspect
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from scripts.generate_client import generated_files
from stash.client import AsyncStash, Stash
from stash.client.transport import Transport, UnreachableError
from stash.dispatch.registry import operations
from stash.domain import errors, limits
from tests.support.scripted_model import Response


def test_the_typed_layer_is_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text() != text]
    assert not stale, "Run `python -m scripts.generate_client`."


def test_both_clients_have_every_operation_with_its_arguments():
    for name, operation in operations().items():
        assert inspect.iscoroutinefunction(getattr(AsyncStash, name))
        for client in (Stash, AsyncStash):
            parameters = inspect.signature(getattr(client, name)).parameters
            user = ["user"] if operation.takes_user else []
            assert set(parameters) == {"self", *user, *operation.arguments.model_fields}


def test_importing_it_loads_none_of_the_servers_libraries():
    program = (
        "import sys; from stash.client import *; import stash.client.hooks; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "stash.client.wrappers" in loaded
    assert not {"asyncio", "asyncpg", "httpx2", "numpy", "openai", "pydantic"} & set(loaded)


def test_a_type_checker_follows_both_clients():
    program = """
from typing import assert_type
from stash.client import AsyncStash, Stash

async def main() -> None:
    assert_type(Stash().remember("text", tags=["a"])["id"], int)
    assert_type((await AsyncStash().list_episodes())[0]["content"], str)
    Stash().list_episodes(limit="many")
"""
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent"]
    command += ["--no-site-packages", "--cache-dir", os.devnull, "-c", program]
    checked = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    [problem] = [line for line in checked.stdout.splitlines() if ": error:" in line]
    assert '"limit"' in problem


def test_python_values_travel(memory, namespace):
    when = datetime(2024, 3, 1, 9, 30, tzinfo=UTC)
    made = memory.remember("Zürich 🦜", namespace=namespace, occurred_at=when, tags=("a", "b"))
    [episode] = memory.list_episodes(namespaces=[namespace], since=when.date())
    assert (episode["id"], episode["content"]) == (made["id"], "Zürich 🦜")
    assert datetime.fromisoformat(episode["occurred_at"]) == when
    memory.set_context("Shipping", namespace, ttl=timedelta(minutes=5))
    assert memory.call("get_context", namespace=namespace)["focus"] == "Shipping"


async def test_async_calls_run_side_by_side(service, namespace):
    async with AsyncStash(service.url) as memory:
        calls = (memory.remember(f"Note {n}", namespace=namespace) for n in range(8))
        ids = {made["id"] for made in await asyncio.gather(*calls)}
        assert {
            episode["id"] for episode in await memory.list_episodes(namespaces=namespace)
        } == ids


def test_threads_share_a_client(memory, namespace):
    def focus_of(number):
        memory.set_context(str(number), f"{namespace}/{number}")
        return memory.get_context(f"{namespace}/{number}")["focus"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(focus_of, range(16))) == [str(number) for number in range(16)]


def test_failures_are_raised_by_kind_with_the_servers_words(memory, namespace):
    with pytest.raises(errors.InvalidInputError, match="limit"):
        memory.list_goals(limit=0)
    with pytest.raises(errors.NotFoundError, match="no goal"):
        memory.complete_goal(2**60)
    with pytest.raises(errors.TooLargeError, match="16 MB"):
        memory.remember("x" * (2 * limits.REQUEST_BYTES))
    assert memory.list_episodes(namespaces=namespace) == []


def test_a_notice_is_logged(memory, namespace, caplog):
    memory.remember("Use postgres://svc:FAKEpass123@db.example/app", namespace=namespace)
    assert "masked" in caplog.text


def test_a_server_that_is_down_or_silent_is_named(reserved, refusing_url):
    with pytest.raises(UnreachableError, match="stash serve"):
        Stash(refusing_url).list_goals()
    reserved.listen()
    with pytest.raises(errors.UnavailableError, match="did not finish") as raised:
        Stash(refusing_url, timeout=0.05).list_goals()
    assert not isinstance(raised.value, UnreachableError)


def test_replies_from_a_gateway_or_another_program(model):
    memory = Stash(model.url, "key")
    model.chat = lambda request: Response(200, b"<html>")
    with pytest.raises(errors.UnavailableError, match="not as Stash does"):
        memory.list_goals()
    model.chat = lambda request: Response(307, b"", {"Location": f"{model.url}/elsewhere"})
    with pytest.raises(errors.StashError, match="307"):
        memory.list_goals()
    model.chat = lambda request: Response(429, {"detail": "Slow down."}, {"Retry-After": "7"})
    with pytest.raises(errors.RateLimitedError) as raised:
        memory.list_goals()
    assert raised.value.retry_after == 7
    assert [request.path for request in model.requests] == ["/v1/v1/list_goals"] * 3
    assert model.requests[0].headers["authorization"] == "Bearer key"


def test_the_address_comes_from_the_argument_the_setting_or_the_local_server(monkeypatch):
    home = Path(os.environ["STASH_HOME"])
    home.mkdir()
    (home / "server.url").write_text("http://127.0.0.1:1\n")
    assert Transport().url == "http://127.0.0.1:1"
    monkeypatch.setenv("STASH_URL", "http://127.0.0.1:2/stash/")
    assert Transport().url == "http://127.0.0.1:2/stash"
    assert Transport("http://127.0.0.1:3").url == "http://127.0.0.1:3"


@pytest.mark.parametrize("url", ["localhost:80", "http://", "http://h:port", "http://u:secret@h"])
def test_a_malformed_address_is_refused_without_being_repeated(url):
    with pytest.raises(errors.InvalidInputError, match="STASH_URL") as raised:
        Stash(url)
    assert "secret" not in str(raised.value)
