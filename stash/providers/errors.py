"""How a chat model fails. Apart from the client, so that catching these loads no library."""

from stash.domain.errors import UnavailableError


class ModelOutageError(UnavailableError):
    """No request would work at present, so the one that failed is not to blame."""


class BadReplyError(Exception):
    """The model is up, and gave nothing usable for this request. The message quotes no text."""
