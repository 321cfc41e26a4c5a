"""Failures whose message is written for the caller. Any other exception stays in the log."""


class StashError(Exception):
    """The message names the cause and the remedy."""

    status = 500


class InvalidInputError(StashError):
    status = 400


class UnauthenticatedError(StashError):
    status = 401


class ForbiddenError(StashError):
    status = 403


class NotFoundError(StashError):
    status = 404


class ConflictError(StashError):
    status = 409


class TooLargeError(StashError):
    status = 413


class RateLimitedError(StashError):
    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnavailableError(StashError):
    """The database or a provider does not answer; the same call may work later."""

    status = 503


class SetupError(StashError):
    """Stash cannot start until the operator changes something."""
