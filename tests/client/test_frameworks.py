"""The recipes of docs/frameworks.md, against the real packages.

Set FRAMEWORKS to a folder that holds the packages which that page lists: a virtual environment in
`py`, and an npm install, with `@types/node`, in `js`.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

from stash.domain import paths
from tests.client.conversations import stored
from tests.client.providers import answering
from tests.support.processes import eventually

pytestmark = pytest.mark.skipif("FRAMEWORKS" not in os.environ, reason="FRAMEWORKS is not set")

PAGE = (Path(__file__).parents[2] / "docs" / "frameworks.md").read_text()
FACT, QUESTION = "My locker is by the stairs.", "Where is my locker?"
ANA, BEN = "ana@example.com", "auth0|64F1"


@pytest.fixture
def proxy(serve, model):
    model.chat = answering("Noted.")
    return serve("--no-worker", proxy_base_url=model.url, proxy_api_key="made-up")


@pytest.fixture
def run(proxy, tmp_path):
    """Runs the recipe under a heading, and prints an expression that uses it."""
    packages = Path(os.environ["FRAMEWORKS"])
    (tmp_path / "node_modules").symlink_to(packages / "js" / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    environment = {
        "PATH": f"{tmp_path}/node_modules/.bin:{os.environ['PATH']}",
        "OPENAI_BASE_URL": f"{proxy.url}/proxy/helpdesk/v1",
        "OPENAI_API_KEY": "made-up",
        "STASH_URL": proxy.url,
    }

    def execute(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    def run(heading, expression):
        language, code = re.search(rf"## {heading}\n.*?```(py|ts)\n(.*?)```", PAGE, re.S).groups()
        if language == "py":
            return execute(packages / "py/bin/python", "-c", f"{code}\nprint({expression})")
        if not (tmp_path / "recipe.js").exists():
            generate = re.search(r"\$ npx (.*)", PAGE)[1].replace(
                "http://127.0.0.1:8080", proxy.url
            )
            execute(*generate.split())
            (tmp_path / "recipe.ts").write_text(code)
            execute("tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "recipe.ts")
        program = f"import * as r from './recipe.js'; console.log(await r.{expression})"
        return execute("node", "--input-type=module", "-e", program)

    return run


@pytest.mark.parametrize("heading", ["OpenAI Agents SDK", "LangGraph", "Vercel AI SDK"])
def test_each_user_is_remembered_and_kept_apart(heading, run, proxy, model):
    assert run(heading, f"answer({ANA!r}, {FACT!r})") == "Noted.\n"
    turns = eventually(lambda: stored(proxy, paths.for_user("/helpdesk", ANA)))
    assert turns == [("user", FACT), ("assistant", "Noted.")]
    for user in (ANA, BEN):
        run(heading, f"answer({user!r}, {QUESTION!r})")
    assert ["stairs" in request.text for request in model.requests[1:]] == [True, False]


def test_the_generated_client_compiles_and_keeps_users_apart(run):
    heading = "A typed TypeScript client"
    run(heading, f"remember({ANA!r}, {FACT!r})")
    found = [FACT in run(heading, f"recall({user!r}, {QUESTION!r})") for user in (ANA, BEN)]
    assert found == [True, False]
