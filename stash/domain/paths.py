"""Namespace paths such as `/projects/larkspur`."""

import re
from hashlib import sha256
from uuid import UUID

from stash.domain.errors import InvalidInputError
from stash.domain.limits import LABEL_BYTES, NAMESPACE_SEGMENTS, check_size

ROOT = "/"
# The segment under which an application's users have their namespaces.
USERS = "_users"
# In a read, a path that ends in this names the namespace without its descendants.
ALONE = "/."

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


def normalise_for_reading(path: str) -> str:
    """The canonical spelling of a path that may end in `/.`."""
    path = path.strip()
    return alone(normalise(path.removesuffix(ALONE))) if path.endswith(ALONE) else normalise(path)


def alone(path: str) -> str:
    """Name a namespace without its descendants."""
    return path.strip().rstrip("/") + ALONE


def for_user(application: str, user: object) -> str:
    """The namespace of one user of an application. Ids that differ in any way never share one."""
    if isinstance(user, bool) or not isinstance(user, str | int | UUID) or not str(user).strip():
        raise InvalidInputError("user: give the user's id, as text that is not empty.")
    user = str(user)
    check_size("user", user, LABEL_BYTES)
    readable = re.sub(r"[^a-z0-9_]+", "-", user.lower())[:24].strip("-") or "user"
    digest = sha256(user.encode(errors="surrogatepass")).hexdigest()[:32]
    path = f"{application.strip().rstrip('/')}/{USERS}/{readable}-{digest}"
    normalise(path)
    return path


def may_be_an_id(segment: str) -> bool:
    """Whether letter case could matter in a segment, as it does in `user_2NxAbC`.

    It does not in plain words, whether they are written `projects`, `Projects` or `PROJECTS`.
    """
    words = re.findall(r"[^_-]+", segment)
    return not all(re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+|\d+", word) for word in words)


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
