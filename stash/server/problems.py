"""Failures as RFC 9457 problem details."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from stash.domain.errors import RateLimitedError, StashError, UnauthenticatedError

PROBLEM_JSON = "application/problem+json"


def _respond(status: int, detail: str, headers: dict[str, str]) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return JSONResponse({**body, "detail": detail}, status, headers, PROBLEM_JSON)


def problem(error: StashError) -> Response:
    headers = {}
    if isinstance(error, RateLimitedError):
        headers["Retry-After"] = str(error.retry_after)
    if isinstance(error, UnauthenticatedError):
        headers["WWW-Authenticate"] = "Bearer"
    return _respond(error.status, str(error), headers)


async def handle_exception(request: Request, error: Exception) -> Response:
    if isinstance(error, StashError):
        return problem(error)
    if isinstance(error, HTTPException):
        return _respond(error.status_code, error.detail, dict(error.headers or {}))
    return problem(StashError("The request failed inside Stash. The server's log has the cause."))
