"""Recognises memories that come back in a conversation as a tool's result.

They are never stored again, because the copy would outlive the forgetting of the original.
"""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

_MEMORY_TOOL = re.compile(
    r"^stash|^mcp__.*stash"
    r"|(?:^|__|\.)(?:recall|remember|briefing|forget)"
    r"|memor(?:y|ies)$|^memory_?(?:search|recall|lookup)",
    re.IGNORECASE,
)
# The `stash` command in a shell, which `git stash` is not, and a request for an MCP resource.
_CALLS_STASH = re.compile(
    r"""(?:["'(;&|] ?|\\n|bin/|scripts/|-m |uvx |uv run )stash [a-z]|"server": "stash\""""
)
# Every record that Stash returns has these two fields, here as JSON or as Python prints them.
_RECORD = re.compile(r"""namespace\\*["']: ?\\*["']/[\w/-]*\\*["'],\s*\\*["']namespace_id""")

_OPENING_CHARACTERS = 60
_SHORTEST_CHARACTERS = 15
_SEARCHED_CHARACTERS = 4000

_recently_read: deque[str] = deque(maxlen=500)


def reads_memory(tool: str, arguments: str = "") -> bool:
    """Whether a call, given by its tool's name and its arguments as JSON, goes to Stash."""
    # Claude Code moves a long result to a file there, which the agent then reads with other tools.
    reads_spilt_result = "tool-results" in arguments and "projects" in arguments
    return bool(_MEMORY_TOOL.search(tool[:200]) or _CALLS_STASH.search(arguments)) or (
        reads_spilt_result
    )


def holds_memory(result: str) -> bool:
    """Whether a tool's result repeats Stash's records, or text that this process read from it."""
    result = result[:_SEARCHED_CHARACTERS]
    return bool(_RECORD.search(result)) or any(text in result for text in _recently_read.copy())


def note_read(result: Any) -> None:
    """Note what an operation returned, so that a tool of any name can be seen to repeat it."""
    for content in _contents(result):
        if len(opening := content[:_OPENING_CHARACTERS]) >= _SHORTEST_CHARACTERS:
            _recently_read.extend({opening, json.dumps(opening)[1:-1], repr(opening)[1:-1]})


def _contents(result: Any) -> Iterator[str]:
    for record in result[:20] if isinstance(result, list) else [result]:
        if isinstance(record, Mapping) and isinstance(content := record.get("content"), str):
            yield content
