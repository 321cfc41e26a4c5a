"""The console's addresses, and what every request to it goes through."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from http import HTTPStatus
from importlib import import_module

from starlette.background import BackgroundTask
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Match, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from stash.domain import paths
from stash.domain.errors import ForbiddenError, NotFoundError, StashError, UnauthenticatedError
from stash.runtime import Runtime
from stash.server.console import actions, sessions, signing_in
from stash.server.console.pages import graph, intentions, memory, overview, profile, review, search
from stash.server.console.rendering import render
from stash.server.console.visit import Page, Visit
from stash.server.problems import problem

View = Callable[[Visit], Awaitable[Page | Response]]

_PAGES: dict[str, View] = {
    "/": overview.overview,
    "/search": search.search,
    "/memory/{id}": memory.memory,
    "/forgotten": memory.forgotten,
    "/profile": profile.profile,
    "/review": review.review,
    "/entities": graph.entities,
    "/causes": graph.causes,
    "/goals": intentions.goals,
    "/hypotheses": intentions.hypotheses,
    "/failures": intentions.failures,
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    # Under `no-referrer`, browsers would send the console's own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_FORM_FIELDS = 10


class _Fallback(Route):
    """Answers a browser that asks for an address which no other route has. Programs get JSON."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        match, found = super().matches(scope)
        is_browser = match is Match.FULL and "text/html" in Headers(scope=scope).get("accept", "")
        # The router turns to a partial match only when it has found no full one.
        return Match.PARTIAL if is_browser else Match.NONE, found


def routes(runtime: Runtime) -> list[BaseRoute]:
    def route(
        path: str, view: View, method: str, *, needs_key: bool = True, kind: type[Route] = Route
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            cookie = request.cookies.get(sessions.COOKIE) or sessions.new_token()
            visit = Visit(runtime, request, cookie)
            return await _respond(visit, await _answer(visit, view, needs_key))

        return kind(path, endpoint, methods=[method])

    return [
        route("/{address:path}", _no_such_page, "GET", kind=_Fallback),
        *(route(path, view, "GET") for path, view in _PAGES.items()),
        route("/do/{action}", actions.act, "POST"),
        route("/sign-in", signing_in.invite, "GET", needs_key=False),
        route("/sign-in", signing_in.sign_in, "POST", needs_key=False),
        route("/sign-out", signing_in.sign_out, "POST", needs_key=False),
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
    ]


async def _no_such_page(visit: Visit) -> Page:
    return Page("error", {"missing": "page"}, NotFoundError())


async def _answer(visit: Visit, view: View, needs_key: bool) -> Page | Response:
    try:
        if needs_key:
            visit.caller = await sessions.identify(visit.runtime, visit.request)
        visit.namespace = paths.normalise(visit.asked("namespace"))
        if visit.request.method == "POST":
            await _read_form(visit)
        elif visit.path in _PAGES and not await _has_namespace(visit):
            return overview.no_such_namespace(visit)
        return await view(visit)
    except UnauthenticatedError as error:
        back = visit.form.get("back", "/") if visit.request.method == "POST" else visit.here
        return Page("sign_in", {"back": back, "refused": "key" in visit.form}, error)
    except StashError as error:
        if (
            isinstance(error, ForbiddenError)
            and not needs_key
            and sessions.COOKIE in visit.request.cookies
        ):
            # The first click of two signed in or out, which changed the cookie under the second.
            return visit.go_to("/")
        # Search keeps its form, so that the mistake can be mended where it was made.
        template = "search" if visit.path == "/search" else "error"
        return Page(template, {"title": HTTPStatus(error.status).phrase}, error)


async def _has_namespace(visit: Visit) -> bool:
    return visit.namespace == paths.ROOT or bool(await visit.read("list_namespaces", limit=1))


async def _read_form(visit: Visit) -> None:
    async with visit.request.form(max_files=0, max_fields=_FORM_FIELDS) as form:
        # Browsers send every line end as CRLF.
        fields = {name: str(value).replace("\r\n", "\n") for name, value in form.items()}
    if not sessions.came_from_console(visit.request, fields.pop("token", "")):
        raise ForbiddenError(
            "This form is out of date, or did not come from the console. Reload its page, "
            "with cookies allowed, and try again."
        )
    visit.form = fields


async def _respond(visit: Visit, answer: Page | Response) -> Response:
    response = await _as_html(visit, answer) if isinstance(answer, Page) else answer
    if visit.cookie != visit.request.cookies.get(sessions.COOKIE):
        sessions.set_cookie(
            visit.request, response, sessions.COOKIE, visit.cookie, sessions.LIFETIME
        )
    response.headers.update(_HEADERS)
    return response


async def _as_html(visit: Visit, page: Page) -> Response:
    done = await actions.last_done(visit)
    context = {"visit": visit, "error": page.error, "done": done, **page.context}
    response = HTMLResponse(render(page.template, context))
    if visit.caller:
        # networkx is slow to import: too slow for the server's start, or for a page to wait.
        response.background = BackgroundTask(import_module, "networkx")
    if page.error:
        refusal = problem(page.error)
        response.status_code = refusal.status_code
        for name in ("retry-after", "www-authenticate"):
            if name in refusal.headers:
                response.headers[name] = refusal.headers[name]
    if done:
        sessions.set_cookie(visit.request, response, actions.DONE_COOKIE, "", timedelta())
    return response
