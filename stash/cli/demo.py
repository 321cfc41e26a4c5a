"""Loads the invented team's history through the ordinary operations."""

import tomllib
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import Any, NamedTuple

from stash.domain.errors import UnavailableError

NAMESPACE = "/demo"
# In days ago. Consolidating each in turn gives facts a history: created, reinforced, superseded.
_WAVES = (range(70, 365), range(30, 70), range(30))

Call = Callable[[str, dict[str, Any]], Awaitable[Any]]


class Sight(NamedTuple):
    title: str
    text: str
    page: str
    command: str


async def load(call: Call) -> list[Sight]:
    """Add whatever is missing of the history, consolidate it, and say what is worth a look."""
    history = tomllib.loads((files("stash.cli") / "demo.toml").read_text("utf-8"))
    for part in history["namespaces"]:
        slug = part["slug"]
        await call("create_namespace", {"slug": slug, "description": part["description"]})
        await _add_goals(call, slug, part.get("goals", []))
        for kind, plural in (("hypothesis", "hypotheses"), ("failure", "failures")):
            known = await _known(call, f"list_{plural}", slug)
            for record in part.get(plural, []):
                if record["content"] not in known:
                    await call(f"create_{kind}", {"namespace": slug, **record})
    for wave in _WAVES:
        for part in history["namespaces"]:
            await _add_episodes(call, part["slug"], part.get("episodes", []), wave)
        await _consolidate(call)
    return await _sights(call)


async def _consolidate(call: Call) -> None:
    for summary in await call("consolidate", {"namespaces": NAMESPACE}):
        if summary["errors"] or summary["pending"]:
            cause = " ".join(summary["errors"]) or "It is taking long."
            raise UnavailableError(f"Consolidation did not finish. {cause} Run `stash demo` again.")


async def _known(call: Call, listing: str, slug: str) -> set[str]:
    return {row["content"] for row in await call(listing, {"namespaces": slug})}


async def _add_episodes(call: Call, slug: str, episodes: list[list[Any]], wave: range) -> None:
    now = datetime.now(UTC)
    items = [
        {
            "content": content,
            "speaker": speaker,
            "occurred_at": (now - timedelta(days=days_ago, seconds=-number)).isoformat(),
            "source": "demo",
            "ref": f"demo-{number}",
            **dict(*further),
        }
        for number, (days_ago, speaker, content, *further) in enumerate(episodes)
        if days_ago in wave
    ]
    if items:
        await call("remember_many", {"namespace": slug, "items": items})


async def _add_goals(call: Call, slug: str, goals: list[dict[str, Any]]) -> None:
    # Someone may have closed goals since the first run, so a tree that is there is left alone.
    if await _known(call, "list_goals", slug):
        return
    ids: list[int] = []
    for goal in goals:
        parent = ids[goal["step_of"]] if "step_of" in goal else None
        given = {"content": goal["content"], "priority": goal.get("priority"), "parent_id": parent}
        ids.append((await call("create_goal", {"namespace": slug, **given}))["id"])
    # Only now, or a parent would complete before its other steps were added.
    for goal, goal_id in zip(goals, ids, strict=True):
        if "done" in goal:
            await call("complete_goal", {"id": goal_id, "notes": goal["done"]})


async def _sights(call: Call) -> list[Sight]:
    here = {"namespaces": NAMESPACE}
    facts = await call("query_facts", {**here, "include_history": True})
    replaced = [fact for fact in reversed(facts) if fact["status"] == "superseded"]
    sights = [
        Sight(
            "A superseded fact", fact["content"], f"/memory/{fact['id']}", f"explain {fact['id']}"
        )
        for fact in replaced[:1]
    ]
    for title, listing, text, page, command in (
        ("A contradiction", "list_contradictions", "{question}", "/review", "contradiction list"),
        (
            "A note that may be outdated",
            "list_updates",
            "{old_quote} → {new_quote}",
            "/review",
            "list-updates",
        ),
        ("A line of the profile", "list_standing", "{content}", "/profile", "profile"),
        ("A causal chain", "list_causal_links", "{cause} → {effect}", "/causes", "causal list"),
        ("A hypothesis", "list_hypotheses", "{content}", "/hypotheses", "hypothesis list"),
    ):
        sights += [
            Sight(
                title,
                text.format(**row),
                f"{page}?namespace={NAMESPACE}",
                f"{command} -n {NAMESPACE}",
            )
            for row in (await call(listing, here))[:1]
        ]
    return sights
