"""Results that several families share."""

from typing_extensions import TypedDict


class Done(TypedDict):
    ok: bool
