"""What the console's forms do, and what the next page is told about it."""

from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple
from urllib.parse import quote

from starlette.responses import Response

from stash.domain.errors import NotFoundError, StashError
from stash.server.console import sessions
from stash.server.console.visit import Visit

# A cookie rather than the address, so that no link from outside can put up an Undo button.
# It holds ids and no text, because other programs on the same host name can read it.
DONE_COOKIE = "stash_done"
_DONE_LIFETIME = timedelta(minutes=1)


class Action(NamedTuple):
    operation: str
    fields: tuple[str, ...] = ("id",)
    # Whether it leads to the page of the record that it gave, rather than back to the form's.
    opens_result: bool = False


# templates/done.html says what each of these did, and offers to undo it.
ACTIONS = {
    "correct": Action("correct", ("id", "content", "never_true"), opens_result=True),
    "uncorrect": Action("undo", opens_result=True),
    "reopen": Action("undo", opens_result=True),
    "undo": Action("undo"),
    "forget": Action("forget"),
    "restore": Action("restore", opens_result=True),
    "resolve": Action("resolve_contradiction", ("id", "resolution")),
    "update": Action("resolve_update", ("id", "resolution")),
    "add": Action("remember", ("content", "namespace", "pinned", "role")),
    "reword": Action("correct", ("id", "content")),
    "pin": Action("pin"),
    "unpin": Action("pin", ("id", "pinned")),
    "dismiss": Action("dismiss_standing"),
    "requeue": Action("requeue"),
    "confirm": Action("confirm_hypothesis"),
    "reject": Action("reject_hypothesis"),
    "consolidate": Action("consolidate", ("namespaces",)),
}


class Done(NamedTuple):
    action: str
    # The record that the action gave, as it is now, and the id that the form named.
    record: Any
    named_id: str


async def act(visit: Visit) -> Response:
    name = visit.request.path_params["action"]
    if name not in ACTIONS:
        raise NotFoundError("The console has no such form.")
    action, named_id = ACTIONS[name], quote(visit.form.get("id", "").strip())

    async def carry_out() -> str:
        result = await visit.call(action.operation, **{k: visit.form.get(k) for k in action.fields})
        if name == "forget":  # The banner warns of a record that still holds the same value.
            return str(next((held["id"] for held in result["still_held"]), ""))
        made = result.get("fact", result) if isinstance(result, dict) else {}
        return str(made.get("id", named_id))

    made_id = await sessions.once(visit.runtime, f"{visit.cookie} {name} {visit.form}", carry_out)
    back = visit.local(f"/memory/{made_id}") if action.opens_result else visit.form.get("back", "/")
    response, done = visit.go_to(back), f"{name}.{made_id}.{named_id}"
    sessions.set_cookie(visit.request, response, DONE_COOKIE, done, _DONE_LIFETIME)
    return response


async def last_done(visit: Visit) -> Done | None:
    name, _, ids = visit.request.cookies.get(DONE_COOKIE, "").partition(".")
    made_id, _, named_id = ids.partition(".")
    if name not in ACTIONS or not visit.caller:
        return None
    record = None
    if made_id:
        with suppress(StashError):  # The banner can do without a record that has gone since.
            record = await visit.call("explain", id=made_id)
    return Done(name, record, named_id)
