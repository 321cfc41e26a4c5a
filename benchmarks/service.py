"""A real `stash serve` on loopback, and the ways to call it. The tests use this too."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

STASH = [sys.executable, "-m", "stash"]


class ToolError(Exception):
    pass


@dataclass
class Tools:
    client: Client

    async def call(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        if result.is_error:
            raise ToolError(result.content[0].text)
        return json.loads(result.content[0].text)


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


@dataclass
class Service:
    process: subprocess.Popen
    url: str
    environment: dict
    log: Path
    http: httpx2.Client

    def post(self, operation, key=None, /, **arguments):
        return self.http.post(f"/v1/{operation}", json=arguments, headers=bearer(key))

    def call(self, operation, key=None, /, **arguments):
        response = self.post(operation, key, **arguments)
        assert response.is_success, response.text
        return response.json()

    @asynccontextmanager
    async def mcp(self, transport="sse", key=None, **options):
        """The official client, over `sse` or `http`."""
        async with httpx2.AsyncClient(headers=bearer(key), timeout=120) as http:
            connection = (
                sse_client(f"{self.url}/sse", headers=bearer(key))
                if transport == "sse"
                else streamable_http_client(f"{self.url}/mcp", http_client=http)
            )
            async with Client(connection, **options) as client:
                yield Tools(client)

    def cli(self, *arguments, **options):
        return run_cli(*arguments, environment=self.environment, **options)

    def consolidate(self, key=None, /, **arguments):
        """Wait until the backlog is drained."""
        while any(summary["pending"] for summary in self.call("consolidate", key, **arguments)):
            pass


def environment_with(**settings):
    """This process's environment, with `name=value` as `STASH_NAME`."""
    return os.environ | {f"STASH_{name.upper()}": str(value) for name, value in settings.items()}


def run_cli(*arguments, environment=None, **options):
    command = [*STASH, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


@contextmanager
def running_stash(*arguments, home=None, **settings):
    """Serve on a free port. Without `home` and `postgres_dsn`, the database is a new one."""
    with tempfile.TemporaryDirectory(prefix="stash-") as folder:
        environment = environment_with(home=home or Path(folder, "home"), **settings)
        log = Path(folder, "serve.log")
        with log.open("w") as output:
            command = [*STASH, "serve", "--port", "0", *map(str, arguments)]
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            url = _announced_url(process, log)
            with httpx2.Client(base_url=url, timeout=120) as http:
                yield Service(process, url, environment, log, http)
        finally:
            process.terminate()
            process.wait()


def _announced_url(process, log):
    while not (announced := re.search(r"is ready at (\S+)\n", log.read_text())):
        if process.poll() is not None:
            raise RuntimeError(f"stash serve exited:\n{log.read_text()}")
        time.sleep(0.02)
    return announced[1]
