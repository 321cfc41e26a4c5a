"""Merges Stash into an agent's own configuration files, and takes it out again."""

import difflib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from stash.client.configuration import Configuration
from stash.domain.credentials import mask_text
from stash.domain.errors import SetupError

_OWN_HOOK = re.compile(r"""(?:^|[\s/\\'"])stash(?:\.exe)?['"]? hook(?:\s|$)""")
_NAMESPACE_OPTION = re.compile(r" --namespace[ =]\S+")


@dataclass(frozen=True, slots=True)
class Edit:
    """A file's text before and after. Empty text stands for no file."""

    path: Path
    before: str
    after: str

    def difference(self) -> str:
        """The lines that change and none beside them, which may hold other servers' keys."""
        lines = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=0)
        return mask_text("\n".join(line for line in list(lines)[2:] if not line.startswith("@@")))


def plan(configuration: Configuration, *, remove: bool) -> list[Edit]:
    """What installing or removing would change. No file is touched."""
    section, server = configuration.section, None if remove else configuration.server
    edits = [_edit(configuration.path, section, lambda servers: _set_server(servers, server))]
    if path := configuration.hooks_path:
        wanted = {} if remove else configuration.hooks
        edits.append(_edit(path, "hooks", lambda hooks: _set_hooks(hooks, wanted)))
    return edits


def plan_env_file(path: Path, settings: Mapping[str, str]) -> Edit:
    lines = (f"{name}={json.dumps(text, ensure_ascii=False)}\n" for name, text in settings.items())
    return Edit(path, _read(path), "".join(lines))


def apply(edits: Sequence[Edit], key: str | None = None) -> None:
    """Write every file beside its place first, so that a failure changes none of them."""
    drafts: dict[Path, Path | None] = {}
    try:
        for edit in edits:
            # A link into a repository of dotfiles stays a link.
            path = edit.path.resolve()
            drafts[path] = path.with_name(f"{path.name}.{os.getpid()}") if edit.after else None
            if draft := drafts[path]:
                with _explaining(path):
                    mode = path.stat().st_mode if path.exists() else 0o600
                    if path.exists():
                        path.open("a").close()  # A file that was made read-only stays as it is.
                    path.parent.mkdir(0o700, parents=True, exist_ok=True)
                    draft.touch(0o600)
                    draft.write_bytes(edit.after.encode())
                    draft.chmod(0o600 if key and key in edit.after else mode)
        for path, draft in drafts.items():
            with _explaining(path):
                draft.replace(path) if draft else path.unlink()
    finally:
        for draft in filter(None, drafts.values()):
            if os.path.lexists(draft):
                draft.unlink()


def _edit(path: Path, name: str, change: Callable[[dict[str, Any]], None]) -> Edit:
    """Change one section of a JSON or TOML file. A section that this empties goes too."""
    before = _read(path)
    text, is_toml = before.removeprefix("\ufeff"), path.suffix == ".toml"
    try:
        document = tomlkit.parse(text) if is_toml else json.loads(text.strip() or "{}")
        unchanged = _written(document, text, is_toml)
        section = document.setdefault(name, tomlkit.table(is_super_table=True) if is_toml else {})
        change(section)
        if not section:
            del document[name]
        after = _written(document, text, is_toml)
    except (ValueError, TOMLKitError) as error:
        raise _unreadable(path, f"is not plain {path.suffix[1:].upper()} ({error})") from None
    except (AttributeError, TypeError):
        raise _unreadable(path, f'does not hold "{name}" in the usual form') from None
    if after == unchanged:
        return Edit(path, before, before)
    # Removing what was installed leaves no file where there was none, but a link keeps its target.
    return Edit(
        path, before, "" if after.strip() in ("", "{}") and not path.is_symlink() else after
    )


def _set_server(servers: dict[str, Any], server: dict[str, Any] | None) -> None:
    if server is None:
        servers.pop("stash", None)
    elif servers.get("stash") != server:
        servers["stash"] = server


def _set_hooks(hooks: dict[str, Any], wanted: Mapping[str, list[Any]]) -> None:
    """Put these in the place of Stash's own hooks, and keep a namespace that those were given."""
    for event in dict.fromkeys([*hooks, *wanted]):
        groups, option = [], ""
        for group in hooks.get(event, []):
            own = [h for h in group.get("hooks", []) if _OWN_HOOK.search(h.get("command", ""))]
            if own and (found := _NAMESPACE_OPTION.search(own[0]["command"])):
                option = found[0]
            if not own:
                groups.append(group)
            elif others := [hook for hook in group["hooks"] if hook not in own]:
                groups.append(group | {"hooks": others})
        for group in wanted.get(event, []):
            groups.append(
                {"hooks": [h | {"command": h["command"] + option} for h in group["hooks"]]}
            )
        if groups:
            hooks[event] = groups
        elif hooks[event]:
            del hooks[event]


def _written(document: Any, original: str, is_toml: bool) -> str:
    """The document as text, with the original's indentation, line ends and ending."""
    if is_toml:
        text = tomlkit.dumps(document)
    else:
        indent = re.search(r"^[ \t]+", original, re.MULTILINE)
        text = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False)
    # JSON may hold half of a surrogate pair, which only its escape can spell.
    text = text.encode(errors="backslashreplace").decode().replace("\r\n", "\n").rstrip()
    text = text.replace("\n", "\r\n") if "\r\n" in original else text
    return text + (original[len(original.rstrip()) :] if original.strip() else "\n")


def _read(path: Path) -> str:
    with _explaining(path):
        try:
            return path.read_bytes().decode() if path.exists() else ""
        except UnicodeDecodeError:
            raise _unreadable(path, "is not UTF-8 text") from None


def _unreadable(path: Path, cause: str) -> SetupError:
    return SetupError(
        f"{path} {cause}, so nothing was changed. Mend the file, or edit it by hand: "
        "`stash connect` without --install prints Stash's part."
    )


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"Cannot change {path}: {error.strerror}. Check that it is a file that you may write."
        ) from None
