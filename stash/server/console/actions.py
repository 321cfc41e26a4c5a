"""What the console's forms do, and the message that the next page shows for it."""

from datetime import timedelta
from typing import NamedTuple
from urllib.parse import quote

from starlette.responses import Response

from stash.domain.errors import NotFoundError
from stash.server.console import sessions
from stash.server.console.visit import Visit

# A cookie rather than the address, so that no link from outside can put up an Undo button.
DONE_COOKIE = "stash_done"
_DONE_LIFETIME = timedelta(minutes=1)


class Action(NamedTuple):
    operation: str
    message: str
    fields: tuple[str, ...] = ("id",)
    undo: str | None = None


ACTIONS = {
    "correct": Action("correct", "Corrected.", ("id", "content"), undo="uncorrect"),
    "uncorrect": Action("forget", "The correction is undone."),
    "forget": Action("forget", "Forgotten, with all that rested on it.", undo="restore"),
    "restore": Action("restore", "Restored."),
    "resolve": Action("resolve_contradiction", "Resolved.", ("id", "resolution")),
    "requeue": Action("requeue", "The next run will try it again."),
    "confirm": Action("confirm_hypothesis", "Confirmed. It is now a fact."),
    "reject": Action("reject_hypothesis", "Rejected."),
    "consolidate": Action(
        "consolidate", "Consolidation ran. Any backlog or error is shown below.", ("namespaces",)
    ),
}


class Done(NamedTuple):
    message: str
    undo: str | None
    # The record that the undoing acts on, and the one that it brings back.
    id: str
    original_id: str


async def act(visit: Visit) -> Response:
    name = visit.request.path_params["action"]
    if name not in ACTIONS:
        raise NotFoundError("The console has no such form.")
    action = ACTIONS[name]
    result = await visit.call(
        action.operation, **{key: visit.form.get(key) for key in action.fields}
    )
    back, undo_ids = visit.form.get("back", "/"), []
    if name == "correct":
        back = visit.local(f"/memory/{result['id']}")
        undo_ids = [result["episode_id"], result["replaced_id"]]
    elif name == "forget":
        undo_ids = [quote(visit.form["id"].strip())] * 2
    response = visit.go_to(back)
    done = ".".join(map(str, [name, *undo_ids]))
    sessions.set_cookie(visit.request, response, DONE_COOKIE, done, _DONE_LIFETIME)
    return response


def last_done(visit: Visit) -> Done | None:
    name, _, undo_ids = visit.request.cookies.get(DONE_COOKIE, "").partition(".")
    record_id, _, original_id = undo_ids.partition(".")
    action = ACTIONS.get(name)
    return Done(action.message, action.undo, record_id, original_id) if action else None
