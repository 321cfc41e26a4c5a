"""Store a LoCoMo conversation over MCP, wait for the worker, and show what Stash made of it.

    STASH_CONSOLIDATION_INTERVAL=5s scripts/serve
    .venv-run/bin/python examples/locomo.py locomo10.json

LoCoMo: Maharana et al., "Evaluating Very Long-Term Conversational Memory of LLM Agents", ACL 2024.
"""

import argparse
import asyncio
import json
import os
import sys
from pathlib import Path

from mcp import Client
from mcp.client.sse import sse_client

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.datasets import Conversation, locomo
from benchmarks.service import Tools, bearer


async def show(tools: Tools, conversation: Conversation, shown: int) -> None:
    namespace = f"/locomo/{conversation.name}"
    for turn in conversation.turns:
        await tools.call("remember", namespace=namespace, **turn.item())
    print(f"Stored {len(conversation.turns)} turns in {namespace}. Waiting for the worker...")

    while (stats := await tools.call("stats", namespaces=namespace))["pending"]:
        await asyncio.sleep(1)
    print(json.dumps(stats, indent=2), "\n\nThe newest facts")
    for fact in await tools.call("query_facts", namespaces=namespace, limit=shown):
        print(f"  {fact['valid_from'][:10]}  {fact['content']}")

    for question in conversation.questions[:shown]:
        print(f"\n{question.text}\n  The published answer: {question.answer}")
        for hit in await tools.call("recall", query=question.text, namespaces=namespace, limit=3):
            print(f"  {hit['score']:.2f}  {hit['type']:7}  {hit['content'][:160]}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="a LoCoMo JSON file")
    parser.add_argument("--conversation", type=int, default=0, help="which one, from 0")
    parser.add_argument("--show", type=int, default=15, help="how many facts and questions")
    parser.add_argument("--url", default=os.environ.get("STASH_URL", "http://127.0.0.1:8080"))
    options = parser.parse_args()

    conversation = locomo(options.file)[options.conversation]
    stream = sse_client(f"{options.url}/sse", headers=bearer(os.environ.get("STASH_API_KEY")))
    async with Client(stream) as client:
        await show(Tools(client), conversation, options.show)


if __name__ == "__main__":
    asyncio.run(main())
