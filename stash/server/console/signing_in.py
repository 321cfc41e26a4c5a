"""Trading a key for a cookie, and giving the cookie up."""

from starlette.responses import Response

from stash.server.console import sessions
from stash.server.console.visit import Visit


async def invite(visit: Visit) -> Response:
    """Any page asks for the key when it needs one."""
    return visit.go_to("/")


async def sign_in(visit: Visit) -> Response:
    # The old cookie is never promoted, because someone else may have planted it.
    token = await sessions.open_session(visit.runtime, visit.form.get("key", "").strip())
    await sessions.close_session(visit.runtime, visit.cookie)
    visit.cookie = token
    return visit.go_to(visit.form.get("back", "/"))


async def sign_out(visit: Visit) -> Response:
    await sessions.close_session(visit.runtime, visit.cookie)
    visit.cookie = sessions.new_token()
    return visit.go_to("/")
