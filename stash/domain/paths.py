"""Namespace paths such as `/projects/larkspur`."""

import re

from stash.domain.errors import InvalidInputError
from stash.domain.limits import NAMESPACE_SEGMENTS

ROOT = "/"

_SEGMENT = re.compile(r"[a-z0-9_-]{1,64}")


def normalise(path: str) -> str:
    """The canonical spelling: lower case, with a leading slash and no trailing one."""
    inner = path.strip().lower().removeprefix("/").removesuffix("/")
    segments = inner.split("/", NAMESPACE_SEGMENTS) if inner else []
    if len(segments) > NAMESPACE_SEGMENTS:
        raise InvalidInputError(f"A namespace has at most {NAMESPACE_SEGMENTS} segments.")
    if not all(_SEGMENT.fullmatch(segment) for segment in segments):
        raise InvalidInputError(
            "A namespace is a path such as /projects/larkspur, "
            "each segment 1 to 64 of a-z, 0-9, _ and -."
        )
    return "/" + "/".join(segments)


def join(root: str, path: str) -> str:
    return normalise(root.rstrip("/") + path)


def contains(root: str, path: str) -> bool:
    return root in (ROOT, path) or path.startswith(root + "/")


def relative(root: str, path: str) -> str:
    if not contains(root, path):
        raise ValueError("The path lies outside the root.")
    return path.removeprefix(root.rstrip("/")) or ROOT


def lineage(path: str) -> list[str]:
    """The root, each ancestor and the path itself."""
    segments = path.split("/")[1:] if path != ROOT else []
    return ["/" + "/".join(segments[:depth]) for depth in range(len(segments) + 1)]
