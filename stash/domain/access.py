"""Who is calling, and what they may do."""

from dataclasses import dataclass
from enum import StrEnum

from stash.domain.paths import ROOT


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"

    def covers(self, needed: "Scope") -> bool:
        order = list(Scope)
        return order.index(self) >= order.index(needed)


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    root: str
    scope: Scope
    key_id: int | None = None


# Whoever reaches the database directly, or a server that has no keys.
OWNER = Caller("local", ROOT, Scope.ADMIN)
