"""JSON request bodies."""

import json
import re
from typing import Any

from starlette.requests import ClientDisconnect, Request

from stash.domain.errors import InvalidInputError, TooLargeError
from stash.domain.limits import REQUEST_BYTES, describe_size
from stash.domain.text import clean

_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def request_too_large() -> TooLargeError:
    return TooLargeError(
        f"The request is over the limit of {describe_size(REQUEST_BYTES)}: send it in parts."
    )


async def read_body(request: Request) -> bytes:
    """The body, refused as soon as it is known to be over the limit."""
    size = int(request.headers.get("content-length", 0))
    chunks = []
    if size <= REQUEST_BYTES:
        size = 0
        try:
            async for chunk in request.stream():
                chunks.append(chunk)
                if (size := size + len(chunk)) > REQUEST_BYTES:
                    break
        except ClientDisconnect:
            raise InvalidInputError("The request ended before its body did.") from None
    if size > REQUEST_BYTES:
        raise request_too_large()
    return b"".join(chunks)


def decode_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except RecursionError:
        raise InvalidInputError("The body is nested too deeply.") from None
    except ValueError as error:
        raise InvalidInputError(f"The body is not valid JSON: {error}.") from None


def without_half_surrogates(message: bytes) -> bytes:
    """JavaScript clients can send them, and the MCP library's parser refuses the whole message."""
    if _SURROGATE_ESCAPE.search(message):
        try:
            return json.dumps(clean(json.loads(message))).encode()
        except (ValueError, RecursionError):
            pass  # The library answers a malformed message in the protocol's own terms.
    return message
