"""The namespace of a repository. Git is not run: a stranger's configuration can run commands."""

import os
import re
from hashlib import sha256
from pathlib import Path

from stash.domain.limits import KB

PROJECTS = "/projects"

_ORIGIN = re.compile(r'^\[remote "origin"\][^\[]*?^[ \t]*url[ \t]*=[ \t]*"?([^\s"]+)', re.MULTILINE)
_SCHEME_AND_USER = re.compile(r"^(?:[\w+]+://)?(?:[^/]*@)?")


def project_namespace(folder: str | Path, *, by_path: bool = False) -> str:
    """`/projects/NAME-HASH`, the same for every folder, worktree and clone of one repository.

    The hash keeps repositories of one name apart. It is taken from the `origin` remote or, without
    one or with `by_path`, from the repository's path.
    """
    identity = _identity(Path(os.path.realpath(folder)), by_path)
    name = re.sub(r"[^a-z0-9_]+", "-", identity.rpartition("/")[2].lower())[:48].strip("-")
    return f"{PROJECTS}/{name or 'project'}-{sha256(os.fsencode(identity)).hexdigest()[:8]}"


def plain_namespace(project: str) -> str:
    """`/projects/NAME`, where people and agents file notes by themselves."""
    return project.rpartition("-")[0]


def _identity(folder: Path, by_path: bool) -> str:
    root = next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)
    if root is None:
        return str(folder)
    git = root / ".git"
    if linked := _read(git).removeprefix("gitdir:").strip():
        git = root / linked
    if common := _read(git / "commondir").strip():
        git = Path(os.path.realpath(git / common))
        root = git.parent if git.name == ".git" else git
    if not by_path and (origin := _ORIGIN.search(_read(git / "config"))):
        if origin[1].startswith(("/", ".")):
            return os.path.realpath(root / origin[1]).removesuffix(".git").rstrip("/")
        address = re.sub(r":(?:\d+/)?/*", "/", _SCHEME_AND_USER.sub("", origin[1]), count=1)
        return address.lower().rstrip("/").removesuffix(".git")
    return str(root)


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open(errors="replace") as file:
            return file.read(64 * KB)
    except OSError:
        return ""
