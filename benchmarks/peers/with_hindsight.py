"""Hindsight, through its HTTP server."""

import os
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx2

from benchmarks.peers.export_reranker import MODEL

CONFIGURATIONS = {
    "no reranker, no graph": {"enable_reranking": False, "enable_graph_retrieval": False},
    "reranker": {"enable_reranking": True, "enable_graph_retrieval": True},
}
_BATCH = 100


class Hindsight:
    configurations = tuple(CONFIGURATIONS)

    def __init__(self, url):
        self.url = url
        self.banks = set()

    async def configure(self, configuration):
        async with self.client() as client:
            for bank in self.banks:
                updates = {"updates": CONFIGURATIONS[configuration]}
                (await client.http.patch(f"/{bank}/config", json=updates)).raise_for_status()

    async def background(self):
        pass

    @asynccontextmanager
    async def client(self):
        async with httpx2.AsyncClient(base_url=f"{self.url}/v1/default/banks", timeout=600) as http:
            yield _Client(http, self.banks)


class _Client:
    def __init__(self, http, banks):
        self.http = http
        self.banks = banks

    async def _post(self, path, **body):
        return (await self.http.post(path, json=body)).raise_for_status().json()

    async def write(self, name, turn):
        await self.load(name, [turn])

    async def load(self, name, turns):
        self.banks.add(name)
        items = [
            {"content": t.content, "timestamp": t.occurred_at.isoformat(), "document_id": t.ref}
            for t in turns
        ]
        for start in range(0, len(items), _BATCH):
            await self._post(f"/{name}/memories", items=items[start : start + _BATCH])

    async def search(self, name, query):
        found = await self._post(f"/{name}/memories/recall", query=query, max_tokens=20_000)
        return [hit["document_id"] for hit in found["results"]]


@contextmanager
def running_hindsight(programs, dsn, log):
    """Yields the server's address and its process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "DATABASE_URL": dsn,
        "LOG_LEVEL": "warning",
        "LLM_PROVIDER": "none",
        "EMBEDDINGS_LOCAL_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
        "RERANKER_PROVIDER": "onnx",
        "RERANKER_ONNX_MODEL_ID": MODEL,
        "RERANKER_ONNX_MODEL_PATH": str(programs.parent / "reranker.onnx"),
    }
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    environment |= {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
    with log.open("w") as output:
        process = subprocess.Popen(
            [programs / "hindsight-api"], env=environment, stdout=output, stderr=output
        )
    try:
        while not _is_healthy(url := f"http://127.0.0.1:{port}"):
            if process.poll() is not None:
                raise RuntimeError(f"Hindsight exited:\n{log.read_text()[-3000:]}")
            time.sleep(0.1)
        yield url, process
    finally:
        process.terminate()
        process.wait()


def _is_healthy(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health").is_success
    return False
