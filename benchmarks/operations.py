"""Time every operation through MCP, REST, the Python client and the command line.

python -m benchmarks.operations [--sizes 500 100000] [--home FOLDER]
"""

import argparse
import asyncio
import json
import time
from statistics import median

from benchmarks.sample_calls import Samples
from benchmarks.service import running_stash
from benchmarks.workload import NAMESPACE, add_size_arguments, grow
from stash.client import Stash
from stash.dispatch.registry import operations

CALLS = 5
COMMANDS = 2
# It only queues work, and the rebuild would run under every figure after it.
UNTIMED = {"reconsolidate"}


def interfaces(service, tools, key):
    """Each way to call, with how often to time it."""
    client = Stash(service.url, key)

    async def rest(name, /, **arguments):
        return service.call(name, key, **arguments)

    async def python(name, /, **arguments):
        getattr(client, name)(**arguments)

    async def command(name, /, **arguments):
        options = [arguments.pop("id")] if name == "rollback" else []
        options += [
            f"--{option.replace('_', '-')}={value if isinstance(value, str) else json.dumps(value)}"
            for option, value in arguments.items()
        ]
        service.environment["STASH_API_KEY"] = key
        service.cli(name, *options, "--json", check=True)

    return {
        "MCP": (tools.call, CALLS),
        "REST": (rest, CALLS),
        "Client": (python, CALLS),
        "CLI": (command, COMMANDS),
    }


async def milliseconds(call, name, samples, repeats):
    times = []
    for _ in range(repeats):
        arguments = await samples.arguments(name)
        started = time.perf_counter()
        await call(name, **arguments)
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


async def time_all(service, key):
    figures = {}
    async with service.mcp("sse", key) as tools:
        ways = interfaces(service, tools, key)
        samples = Samples(ways["REST"][0], NAMESPACE)
        for name in sorted(set(operations()) - UNTIMED):
            figures[name] = {
                way: await milliseconds(call, name, samples, repeats)
                for way, (call, repeats) in ways.items()
                if way != "MCP" or operations()[name].audience != "people"
            }
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_size_arguments(parser, [500, 100_000])
    options = parser.parse_args()
    columns = {}
    with running_stash(home=options.home, consolidation_interval="24h") as service:
        key = service.cli("keys", "create", "timer", "--scope", "admin", check=True).stdout.strip()
        service.http.headers["Authorization"] = f"Bearer {key}"
        for size in sorted(options.sizes):
            grow(service, size)
            columns[size] = asyncio.run(time_all(service, key))

    ways = ("MCP", "REST", "Client", "CLI")
    header = [f"{way}, {size:,}" for size in columns for way in ways]
    print("| Median, ms |", " | ".join(header), "|\n" + "|---" * (len(header) + 1) + "|")
    for name in next(iter(columns.values())):
        cells = (figures[name].get(way) for figures in columns.values() for way in ways)
        print(f"| `{name}` |", " | ".join(f"{cell:.1f}" if cell else "" for cell in cells), "|")


if __name__ == "__main__":
    main()
