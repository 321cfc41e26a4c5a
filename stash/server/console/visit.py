"""One request to the console, as its pages and templates see it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from stash.dispatch.invoke import find_operation, invoke
from stash.domain import paths
from stash.domain.access import Caller
from stash.domain.errors import InvalidInputError, StashError
from stash.runtime import Runtime
from stash.server.console import sessions

_LOCAL = re.compile(r"/([a-z]+(/[0-9]+)?)?(\?[!-~]*)?")
# Such a notice tells an agent how to ask for the rest of a result. Pages have links for that.
_ADVICE = re.compile(r"\b(max_tokens|offset|explain|query_relationships)\b")
# As many previews as are sure to fit in one result.
_PREVIEWS = 25


class Listing(NamedTuple):
    items: list[Any]
    earlier: str | None
    later: str | None


@dataclass(slots=True)
class Visit:
    runtime: Runtime
    request: Request
    cookie: str
    caller: Caller | None = None
    namespace: str = paths.ROOT
    form: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    # Where each of the page's lists starts, by its name in the address.
    offsets: dict[str, int] = field(default_factory=dict)

    @property
    def root_path(self) -> str:
        return str(self.request.scope["root_path"])

    @property
    def path(self) -> str:
        return str(self.request.scope["path"]).removeprefix(self.root_path) or "/"

    @property
    def here(self) -> str:
        """This page, as `go_to` takes it."""
        return f"{self.path}?{self.request.query_params}".removesuffix("?")

    @property
    def form_token(self) -> str:
        return sessions.form_token(self.cookie)

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def may(self, operation: str) -> bool:
        return bool(self.caller and self.caller.scope.covers(find_operation(operation).scope))

    async def call(self, operation: str, /, **arguments: Any) -> Any:
        assert self.caller is not None
        result, notices = await invoke(self.runtime, self.caller, operation, arguments)
        self.notices += [n for n in notices if n not in self.notices and not _ADVICE.search(n)]
        return result

    async def read(self, operation: str, /, **arguments: Any) -> Any:
        """Call an operation over the namespace in view."""
        return await self.call(operation, namespaces=self.namespace, **arguments)

    async def previews(self, ids: Iterable[int | None]) -> dict[int, Any]:
        """These records in brief, by id."""
        wanted = list(filter(None, set(ids)))
        return {
            preview["id"]: preview
            for at in range(0, len(wanted), _PREVIEWS)
            for preview in await self.call("list_previews", ids=wanted[at : at + _PREVIEWS])
        }

    def offset(self, name: str = "offset") -> int:
        asked = self.asked(name) or "0"
        if not (asked.isascii() and asked.isdigit() and len(asked) < 10):
            raise InvalidInputError(f"{name}: give a whole number.")
        return self.offsets.setdefault(name, int(asked))

    def pages_to_try(self, size: int, cursor: str = "offset") -> Iterator[int]:
        """The offset asked for and, in case the list has shrunk since, earlier ones."""
        asked = self.offset(cursor)
        for offset in dict.fromkeys((asked, max(asked - size, 0), 0)):
            self.offsets[cursor] = offset
            yield offset

    async def listing(
        self, operation: str, size: int, cursor: str = "offset", /, **arguments: Any
    ) -> Listing:
        """A page of a list. Lists that share a page each have their own `cursor` in the address."""
        assert self.caller is not None
        for offset in self.pages_to_try(size, cursor):
            given = {"namespaces": self.namespace, "limit": size + 1, "offset": offset, **arguments}
            items, was_cut = await invoke(self.runtime, self.caller, operation, given)
            if items:
                break
        more = len(items) > size or bool(was_cut)
        return self.paged(items[:size], size, cursor, more=more)

    def paged(self, items: list[Any], size: int, cursor: str, *, more: bool) -> Listing:
        offset = self.offset(cursor)
        return Listing(
            items,
            earlier=self.varied(**{cursor: max(offset - size, 0)}) if offset else None,
            later=self.varied(**{cursor: offset + min(len(items), size)}) if more else None,
        )

    def local(self, path: str, /, **query: Any) -> str:
        """A page's address within the console. It keeps the namespace in view."""
        given = {"namespace": self.namespace, **query}
        if given["namespace"] == paths.ROOT:
            del given["namespace"]
        encoded = urlencode({name: value for name, value in given.items() if value}, safe="/")
        return f"{path}?{encoded}".removesuffix("?")

    def url(self, path: str, /, **query: Any) -> str:
        return self.root_path + self.local(path, **query)

    def varied(self, **query: Any) -> str:
        return self.url(self.path, **{**self.request.query_params, **self.offsets, **query})

    def afresh(self, **query: Any) -> str:
        """This page with other filters, and each of its lists from the start."""
        return self.varied(**dict.fromkeys(self.offsets), **query)

    def address(self, local: str) -> str:
        """An address within the console, whatever a form asked for."""
        return self.root_path + (local if _LOCAL.fullmatch(local) else "/")

    def go_to(self, local: str) -> Response:
        return RedirectResponse(self.address(local), 303)


class Page(NamedTuple):
    template: str
    context: dict[str, Any]
    error: StashError | None = None
