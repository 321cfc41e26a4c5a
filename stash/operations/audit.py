"""The audit log."""

from datetime import datetime

from typing_extensions import TypedDict

from stash.dispatch.arguments import Id, Label, Page
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope


class Audit(Page):
    actor: Label | None = None
    """Only changes by the key of this name, by `local` or by `worker`."""
    id: Id | None = None
    """Only changes to this record."""


class AuditEntry(TypedDict):
    at: datetime
    namespace: str
    actor: str
    operation: str
    change: str
    record_id: int
    related_id: int | None


@operation(Scope.ADMIN, audience="people")
async def audit(call: Call, arguments: Audit) -> list[AuditEntry]:
    """List who changed what, newest first. The log holds ids and never content."""
    return await call.page("audit.page", arguments)
