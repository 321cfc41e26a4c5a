"""Mem0 on pgvector, in process, as its users run it. This module runs in Mem0's environment."""

import asyncio
import os
import pickle
import resource
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.peers.workload import measure

# How many candidates each configuration takes, and whether it reranks them.
CONFIGURATIONS = {"no reranker": (20, False), "reranking 60": (60, True)}


class Mem0:
    configurations = tuple(CONFIGURATIONS)

    def __init__(self, dsn):
        from mem0 import Memory

        # With its default HNSW index, a search of one user among several comes up short.
        store = {"connection_string": dsn, "embedding_model_dims": 384, "hnsw": False}
        embedder = {"model": "sentence-transformers/all-MiniLM-L6-v2"}
        reranker = {"model": "cross-encoder/ms-marco-MiniLM-L6-v2"}
        # Mem0 insists on a language model, which `infer=False` never calls.
        unused = {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9/v1"}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "embedder": {"provider": "huggingface", "config": embedder},
                "reranker": {"provider": "sentence_transformer", "config": reranker},
                "llm": {"provider": "openai", "config": unused},
            }
        )

    async def configure(self, configuration):
        self.candidates, self.rerank = CONFIGURATIONS[configuration]

    async def background(self):
        pass

    def client(self):
        return nullcontext(self)

    async def write(self, name, turn):
        metadata = {"ref": turn.ref, "occurred_at": turn.occurred_at.isoformat()}
        await asyncio.to_thread(
            self.memory.add, turn.content, user_id=name, infer=False, metadata=metadata
        )

    async def load(self, name, turns):
        for turn in turns:
            await self.write(name, turn)

    async def search(self, name, query):
        found = await asyncio.to_thread(
            self.memory.search,
            query,
            filters={"user_id": name},
            top_k=self.candidates,
            rerank=self.rerank,
        )
        return [hit["metadata"]["ref"] for hit in found["results"]]


def main(folder, dsn):
    """Reads the job from the folder and writes the figures there."""
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder / "mem0")}
    started = time.perf_counter()
    system = Mem0(dsn)
    ready = time.perf_counter() - started
    figures = asyncio.run(measure(system, pickle.loads((folder / "job").read_bytes())))
    figures.ready_seconds = ready
    figures.memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    (folder / "figures").write_bytes(pickle.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
