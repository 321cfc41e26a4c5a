"""Sizes past which Stash refuses a request or cuts a result."""

from stash.domain.errors import TooLargeError

KB = 1024
MB = 1024 * KB

EPISODE_BYTES = 1 * MB
QUERY_BYTES = 32 * KB
NOTE_BYTES = 32 * KB  # A goal, a focus, a lesson and the like.
LABEL_BYTES = 1 * KB  # A speaker, a session, a ref, a tag and the like.
REQUEST_BYTES = 16 * MB
NAMESPACE_SEGMENTS = 16
BATCH_ITEMS = 1000
RESULT_TOKENS = 20_000


def describe_size(size: int) -> str:
    return f"{size // MB} MB" if size >= MB else f"{size // KB} KB"


def check_size(name: str, text: str, limit: int) -> None:
    if len(text) > limit or len(text.encode(errors="replace")) > limit:
        raise TooLargeError(
            f"{name} is over the limit of {describe_size(limit)}: shorten it or send it in parts."
        )
