"""What an agent should know before it starts a task, or answers a request."""

from pydantic import Field
from typing_extensions import TypedDict

from stash.database.queries import Row
from stash.dispatch.arguments import InNamespaces, Label, Query
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain import limits
from stash.domain.access import Scope
from stash.domain.memory_block import render
from stash.domain.roles import is_trusted
from stash.domain.statements import MENTIONED
from stash.recall.block import MOST_SENTENCES, Block, sentences_of
from stash.store import contradictions

MOST_LINES = 10
MOST_FACTS = 20
# Key facts and the last session are looked for among about this many of the newest records.
CONSIDERED = 300
# Identity and preferences fill the profile up to this share of a briefing, or of a prompt's block.
BRIEFING_SHARE = 0.6
PROMPT_SHARE = 0.25


class Brief(InNamespaces):
    query: Query | None = None
    """The task at hand. What bears on it follows the profile."""
    max_tokens: int = Field(1500, ge=10)
    """The size that the block must fit."""
    session: Label | None = None
    """Your own session, whose turns are left out."""
    limit: int = Field(10, ge=1, le=100)
    """How many hits for the query to draw on."""


class Briefing(TypedDict):
    text: str


class PromptMemory(TypedDict):
    profile: dict[str, list[str]]
    relevant: dict[str, list[str]]


async def _block(call: Call, arguments: Brief, share: float) -> Block:
    # The rest is room for the block's escapes in JSON.
    budget = min(arguments.max_tokens, limits.RESULT_TOKENS // 2)
    scope = await call.covered(arguments.namespaces)
    block = Block(call.runtime.index, scope, budget, arguments.session, arguments.limit)
    await block.fill(arguments.query, share, call.relative)
    call.notices.extend(block.notices)
    return block


@operation(Scope.READ, audience="people")
async def prompt_memory(call: Call, arguments: Brief) -> PromptMemory:
    """Give the lines that the hooks, `wrap` and the proxy add to a prompt, by heading.

    `profile` fits the budget and does not depend on the query. `relevant` has the best lines first.
    """
    block = await _block(call, arguments, PROMPT_SHARE)
    return {"profile": block.profile, "relevant": block.sections}


@operation(Scope.READ, audience="core")
async def briefing(call: Call, arguments: Brief) -> Briefing:
    """Call this at the start of a task.

    Returns one <stash-memory> block with the user's rules and preferences, where the last session
    left off, the focus, goals, lessons, key facts, and open questions to put to the user.
    """
    block = await _block(call, arguments, PROMPT_SHARE if arguments.query else BRIEFING_SHARE)
    page = {"namespace_ids": block.scope, "limit": MOST_LINES, "offset": 0, "among": CONSIDERED}
    async with call.runtime.database.connect() as connection:
        contexts = await connection.rows("briefing.focus", **page)
        goals = await connection.rows("goals.page", **page, status="active", parent_id=None)
        failures = await connection.rows("failures.page", **page, goal_id=None)
        questions = await contradictions.page(connection, block.scope, limit=MOST_LINES)
        page["limit"] = MOST_FACTS
        facts = await connection.rows("briefing.key_facts", **page, mentioned=MENTIONED)
        latest = await connection.rows("briefing.latest", **page, session=arguments.session)

    shown = {row["id"] for row in block.shown}
    block.add("Where the last session left off", await block.current(_ending(latest)))
    block.sections |= {
        "Focus": [context["focus"] for context in contexts],
        "Active goals": [f"{goal['content']} (id {goal['id']})" for goal in goals],
        "Lessons": [
            f"{failure['lesson']} (learnt from: {failure['content']})"
            for failure in failures
            if failure["id"] not in shown
        ],
        "Open questions": [f"{each['question']} (id {each['id']})" for each in questions],
    }
    if not arguments.query:
        notes = [note for note in latest if not note["role"]][: MOST_LINES // 2]
        told = [row for note in notes for row in sentences_of(note)[:MOST_SENTENCES]]
        block.add("Recent", await block.current(told))
    block.add("Key facts", ([fact] for fact in facts))
    return {"text": render(block.sections, block.max_tokens, block.profile)}


def _ending(latest: list[Row]) -> list[Row]:
    """Take the last thing said by each side of the newest session, in order."""
    in_sessions = [episode for episode in latest if episode["session"]]
    last: dict[object, list[Row]] = {}
    for episode in in_sessions:
        if all(episode[key] == in_sessions[0][key] for key in ("namespace_id", "session")):
            rows = sentences_of(episode, requests=is_trusted(episode["role"]))
            # A long message opens with what was done, and closes with what is left.
            half = MOST_SENTENCES // 2
            if rows:
                side = episode["role"] or episode["id"]
                last.setdefault(side, rows[:half] + rows[half:][-half:])
    return [row for rows in reversed(list(last.values())[:2]) for row in rows]
