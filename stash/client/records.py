"""What the operations take and return. Times are ISO 8601 strings.

Generated from the registry by `python -m scripts.generate_client`. Do not edit.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Literal, NotRequired, TypedDict


class AuditEntry(TypedDict):
    at: str
    namespace: str
    actor: str
    operation: str
    change: str
    record_id: int
    related_id: int | None


class CausalLink(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    cause_fact_id: int
    effect_fact_id: int
    cause: str
    effect: str
    confidence: float
    method: str
    created_at: str


class ChainLink(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    cause_fact_id: int
    effect_fact_id: int
    cause: str
    effect: str
    confidence: float
    method: str
    created_at: str
    depth: int


class ClaimedFact(TypedDict):
    entity: str
    property: str
    value: str
    exclusive: NotRequired[bool | None]
    confidence: NotRequired[float | None]


class Context(TypedDict):
    focus: str
    namespace: NotRequired[str]
    namespace_id: NotRequired[int]
    expires_at: NotRequired[str]
    updated_at: NotRequired[str]


class CreatedKey(TypedDict):
    id: int
    name: str
    namespace: str
    scope: Literal["read", "write", "admin"]
    created_at: str
    revoked_at: str | None
    key: str


class CreatedNamespace(TypedDict):
    id: int
    slug: str


class Done(TypedDict):
    ok: bool


class Episode(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    status: str
    superseded_by: int | None
    occurred_at: str
    created_at: str
    expires_at: str | None
    speaker: str | None
    role: str | None
    session: str | None
    source: str | None
    tags: list[str]
    ref: str | None


class Goal(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    parent_id: int | None
    content: str
    status: Literal["active", "completed", "abandoned"]
    priority: int
    notes: str
    suggested_complete: bool
    created_at: str
    closed_at: str | None


class Hit(TypedDict):
    id: int
    type: str
    namespace: str
    namespace_id: int
    content: str
    score: float
    status: str
    episode_ids: list[int]
    created_at: str
    occurred_at: str
    ref: NotRequired[str]
    speaker: NotRequired[str]
    role: NotRequired[str]
    session: NotRequired[str]
    confidence: NotRequired[float]
    valid_until: NotRequired[str]
    superseded_by: NotRequired[int]
    strain: NotRequired[float]
    coherence: NotRequired[str]
    reason: NotRequired[str]


class Initialised(TypedDict):
    ok: bool
    namespaces_created: list[str]


class Item(TypedDict):
    content: str
    occurred_at: NotRequired[date | str | None]
    speaker: NotRequired[str | None]
    role: NotRequired[str | None]
    session: NotRequired[str | None]
    source: NotRequired[str | None]
    tags: NotRequired[Sequence[str] | None]
    ref: NotRequired[str | None]
    expires_at: NotRequired[date | str | None]
    facts: NotRequired[Sequence[ClaimedFact] | None]


class Key(TypedDict):
    id: int
    name: str
    namespace: str
    scope: Literal["read", "write", "admin"]
    created_at: str
    revoked_at: str | None


class Namespace(TypedDict):
    id: int
    slug: str
    name: str
    description: str
    created_at: str


class Remembered(TypedDict):
    id: int
    message: str


class RememberedMany(TypedDict):
    ids: list[int]
