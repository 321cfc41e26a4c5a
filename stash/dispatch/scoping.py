"""Keeps people apart: a user's calls go to that user's namespace, and two ids never share one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stash.dispatch.arguments import Arguments
from stash.dispatch.call import Call
from stash.dispatch.registry import Operation
from stash.domain import paths
from stash.domain.access import Scope
from stash.domain.errors import InvalidInputError

# What these return goes into prompts. For a user, they also read what the application shares with
# all its users; without one, they read no user's memory.
_FOR_PROMPTS = ("recall", "briefing", "profile", "prompt_memory")


@dataclass(frozen=True, slots=True)
class Scoping:
    """For whom a call is made, and how it spelt its namespaces."""

    operation: Operation
    user: object
    given: Mapping[str, Any]

    async def run(self, call: Call, arguments: Arguments) -> Any:
        """Run the handler on the arguments, once they have been validated."""
        unnoted = await self._check_spellings(call)
        if self.operation.name in _FOR_PROMPTS:
            call = replace(call, with_users=False)
        if self.user is not None:
            homes: list[str] = []
            arguments = self._redirected(arguments, homes)
            call = replace(call, user_roots=[call.absolute(home) for home in set(homes)])
        result = await self.operation.handler(call, arguments)
        if unnoted:
            async with call.runtime.database.connect() as connection:
                await connection.run(
                    "namespaces.note_spellings", slugs=[*unnoted], spellings=[*unnoted.values()]
                )
        return result

    def _redirected(self, arguments: Arguments, homes: list[str]) -> Arguments:
        """The arguments with the user's namespaces, which are also added to `homes`."""
        changes: dict[str, Any] = {}
        if namespace := getattr(arguments, "namespace", None):
            changes["namespace"] = paths.for_user(namespace, self.user)
            homes.append(changes["namespace"])
        if named := getattr(arguments, "namespaces", None):
            applications = [path.removesuffix(paths.ALONE) for path in named]
            own = [paths.for_user(path, self.user) for path in applications]
            shared = map(paths.alone, applications) if self.operation.name in _FOR_PROMPTS else ()
            changes["namespaces"] = [*own, *shared]
            homes += own
        if items := getattr(arguments, "items", None):
            changes["items"] = [self._redirected(item, homes) for item in items]
        return arguments.model_copy(update=changes)

    async def _check_spellings(self, call: Call) -> dict[str, str]:
        """Refuse a second spelling of what may be an id, and return those that a write should note.

        Lower case is always accepted, because that is how results and lists give a namespace.
        """
        writes = self.operation.scope is Scope.WRITE
        spelt = sorted(
            (call.absolute(path), segment)
            for path, segment in set(_segments(self.given))
            if segment != segment.lower() or (writes and paths.may_be_an_id(segment))
        )
        if not spelt:
            return {}
        async with call.runtime.database.connect() as connection:
            rows = await connection.rows("namespaces.spellings", slugs=[slug for slug, _ in spelt])
        known, unnoted = {row["slug"]: row for row in rows}, dict[str, str]()
        for slug, segment in spelt:
            row = known.get(slug)
            if row and segment == segment.lower():
                continue
            first = (row and row["spelling"]) or unnoted.setdefault(slug, segment)
            if first == segment or segment == segment.lower():
                continue
            cause = f"{segment} differs only in letter case from {first}, which is stored as"
            cause += f" {call.relative(slug)}."
            if any(map(paths.may_be_an_id, (first, segment))) and not (row and row["in_any_case"]):
                raise InvalidInputError(
                    f"namespace: {cause} If you mean that namespace, write it in lower case. "
                    "If these are two people's ids, pass them as `user`, which keeps them apart."
                )
            call.notices.append(f"{cause} They are one namespace; `user` keeps people apart.")
        return unnoted if writes else {}


def split_scope(operation: Operation, given: dict[str, Any]) -> tuple[Scoping, dict[str, Any]]:
    """Take `user` out of the arguments, before masking could make two ids one."""
    rest = dict(given)
    user = rest.pop("user", None) if operation.takes_user else None
    return Scoping(operation, user, rest), rest


def _segments(given: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each path that valid arguments name and each ancestor, with its last segment as spelt."""
    items = given.get("items")
    for arguments in (given, *(items if isinstance(items, list) else ())):
        for name in ("namespace", "namespaces", "slug"):
            value = arguments.get(name) or ""
            named = " ".join(map(str, value)) if isinstance(value, list) else str(value)
            for path in re.findall(r"[\w/-]+", re.sub(r"\\.", "", named), re.ASCII):
                segments = path.strip("/").split("/")
                for depth, segment in enumerate(segments, 1):
                    yield "/" + "/".join(segments[:depth]), segment
