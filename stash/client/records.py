"""What the operations take and return. Times are ISO 8601 strings.

Generated from the registry by `python -m scripts.generate_client`. Do not edit.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, NotRequired, TypedDict


class AuditEntry(TypedDict):
    at: str
    namespace: str
    actor: str
    operation: str
    change: str
    record_id: int
    related_id: int | None


class BatchItem(TypedDict):
    content: str
    occurred_at: NotRequired[date | str | None]
    speaker: NotRequired[str | None]
    role: NotRequired[str | None]
    session: NotRequired[str | None]
    source: NotRequired[str | None]
    tags: NotRequired[Sequence[str] | None]
    metadata: NotRequired[Mapping[str, Any] | None]
    ref: NotRequired[str | None]
    expires_at: NotRequired[date | str | None]
    facts: NotRequired[Sequence[ClaimedFact] | None]
    pinned: NotRequired[bool]
    namespace: NotRequired[str | None]


class Branch(TypedDict):
    slug: str
    description: str
    depth: int
    unlisted: int
    episodes: int
    facts: int


class Briefing(TypedDict):
    text: str


class CausalLink(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    cause_fact_id: int
    effect_fact_id: int
    cause: str
    effect: str
    cause_status: str
    effect_status: str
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
    cause_status: str
    effect_status: str
    confidence: float
    method: str
    created_at: str
    depth: int


class Citation(TypedDict):
    id: int
    type: str
    content: str
    status: str
    occurred_at: str
    quote: str | None
    speaker: str | None
    session: str | None
    policy: str | None
    reasoner: str | None


class ClaimedFact(TypedDict):
    entity: str
    property: str
    value: str
    exclusive: NotRequired[bool | None]
    confidence: NotRequired[float | None]


class Coherence(TypedDict):
    stable: int
    needs_review: int
    high_tension: int
    energy: float


class Community(TypedDict):
    id: int
    namespace: str
    size: int
    entities: list[str]
    summary: str
    fact_ids: list[int]


class Confirmation(TypedDict):
    hypothesis: Hypothesis
    fact: Fact


class Context(TypedDict):
    focus: str
    namespace: NotRequired[str]
    namespace_id: NotRequired[int]
    expires_at: NotRequired[str]
    updated_at: NotRequired[str]


class Contradiction(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    old_fact_id: int
    new_fact_id: int
    entity: str
    property: str
    old_value: str
    new_value: str
    old_content: str
    new_content: str
    old_valid_from: str
    new_valid_from: str
    confidence: float
    method: str
    resolved: bool
    resolution: str | None
    resolved_at: str | None
    created_at: str
    question: str


class Corrected(TypedDict):
    id: int
    type: str
    namespace: str
    content: str
    replaced_id: int
    episode_id: int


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


class Decision(TypedDict):
    id: int
    decision: Literal["ruling", "correction", "confirmation", "rejection", "link", "update"]
    at: str
    detail: str | None


class Done(TypedDict):
    ok: bool


class Entity(TypedDict):
    name: str
    depth: int


class EntityName(TypedDict):
    name: str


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
    metadata: dict[str, Any] | None


class ErasedUser(TypedDict):
    ok: bool
    erased: int


class Explanation(TypedDict):
    id: int
    type: str
    namespace: str
    namespace_id: int
    content: str
    length: int
    next_offset: int | None
    status: str
    confidence: float | None
    reasoner: str
    occurred_at: str
    valid_until: str | None
    superseded_by: int | None
    expires_at: str | None
    created_at: str
    sources: list[Citation]
    history: list[HistoryEntry]
    replaced: list[Mention]
    timeline: list[Interval]
    dependants: list[Mention]


class Fact(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    entity: str
    property: str
    value: str
    negated: bool
    confidence: float
    status: str
    valid_from: str
    valid_until: str | None
    superseded_by: int | None
    outdated_by: int | None
    episode_ids: list[int]
    strain: float
    coherence: str
    created_at: str


class Failure(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    goal_id: int | None
    content: str
    reason: str
    lesson: str
    repeats: int
    created_at: str


class Forgotten(TypedDict):
    ok: bool
    message: str
    forgotten: list[Gone]
    shortened_episode_ids: list[int]
    still_held: list[Gone]
    candidates: list[Hit]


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


class GoalInTree(TypedDict):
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
    depth: int


class Gone(TypedDict):
    id: int
    type: str


class Graph(TypedDict):
    entities: list[Entity]
    relationships: list[GraphEdge]
    communities: list[Community]


class GraphEdge(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    from_entity: str
    relation_type: str
    to_entity: str
    confidence: float
    source_fact_id: int
    status: str
    created_at: str
    community_id: int | None


class HeldClaim(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    entity: str
    property: str
    value: str
    confidence: float
    status: str
    gate: str
    reason: str
    episode_ids: list[int]
    created_at: str


class HistoryEntry(TypedDict):
    at: str
    change: str
    actor: str
    operation: str
    confidence: float | None
    related_id: int | None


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
    metadata: NotRequired[dict[str, Any]]
    confidence: NotRequired[float]
    valid_until: NotRequired[str]
    superseded_by: NotRequired[int]
    outdated_by: NotRequired[int]
    outdated: NotRequired[list[Outdated]]
    strain: NotRequired[float]
    coherence: NotRequired[str]
    reason: NotRequired[str]


class Hypothesis(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    confidence: float
    status: Literal["proposed", "testing", "confirmed", "rejected"]
    verification_plan: str
    method: str
    source_fact_ids: list[int]
    confirmed_fact_id: int | None
    rejection_reason: str | None
    created_at: str


class Import(TypedDict):
    id: int | None
    namespace: str
    name: str
    status: str
    added: int
    corrected: int
    duplicates: int
    kinds: dict[str, int]
    conflicts: int
    trusted: bool
    actor: str
    created_at: str
    rolled_back_at: str | None


class Initialised(TypedDict):
    ok: bool
    namespaces_created: list[str]


class Interval(TypedDict):
    id: int
    content: str
    value: str
    negated: bool
    status: str
    confidence: float
    valid_from: str
    valid_until: str | None


class Key(TypedDict):
    id: int
    name: str
    namespace: str
    scope: Literal["read", "write", "admin"]
    created_at: str
    revoked_at: str | None


class LastRun(TypedDict):
    namespace: str
    at: str
    errors: list[str]


class Linked(TypedDict):
    id: int
    type: str
    namespace: str
    source_id: int
    target_id: int
    relation: str


class ListedUpdate(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    status: str
    reasoner: str
    confidence: float | None
    old_id: int
    new_id: int
    old_quote: str
    new_quote: str
    old_speaker: str | None
    new_speaker: str | None
    old_occurred_at: str
    new_occurred_at: str


class Mention(TypedDict):
    id: int
    type: str
    content: str
    status: str
    occurred_at: str


class Namespace(TypedDict):
    id: int
    slug: str
    name: str
    description: str
    created_at: str


class Outdated(TypedDict):
    text: str
    status: str
    by: int | None


class Pack(TypedDict):
    pack: str
    records: int
    sha256: str


class Parked(TypedDict):
    id: int
    namespace: str
    type: Literal[
        "episode",
        "fact",
        "claim",
        "relationship",
        "contradiction",
        "causal_link",
        "link",
        "pattern",
        "hypothesis",
        "goal",
        "failure",
        "note",
        "summary",
        "update",
        "standing",
    ]
    content: str
    stages: list[str]
    tries: int
    error: str
    parked_at: str


class Pattern(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    confidence: float
    method: str
    source_fact_ids: list[int]
    sources: list[PatternSource]
    created_at: str


class PatternSource(TypedDict):
    id: int
    type: str
    content: str


class Preview(TypedDict):
    id: int
    type: str
    content: str
    status: str
    outdated: list[dict[str, str]]
    episode_id: int | None
    said_by: str | None
    said_at: str
    quote: str | None
    causes: int
    effects: int


class Profile(TypedDict):
    text: str
    episode_ids: list[int]
    left_out: int


class ProfileDone(TypedDict):
    ok: bool
    message: str


class PromptMemory(TypedDict):
    profile: dict[str, list[str]]
    relevant: dict[str, list[str]]


class Purged(TypedDict):
    ok: bool
    erased: int
    still_held: list[Gone]


class Queued(TypedDict):
    ok: bool
    episodes: int


class RelatedNote(TypedDict):
    id: int
    content: str
    occurred_at: str


class Relationship(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    from_entity: str
    relation_type: str
    to_entity: str
    confidence: float
    source_fact_id: int
    status: str
    created_at: str


class Remembered(TypedDict):
    id: int
    message: str
    related: list[RelatedNote]


class RememberedMany(TypedDict):
    ids: list[int]


class Requeued(TypedDict):
    ok: bool
    requeued: list[int]


class Restorable(TypedDict):
    id: int
    type: str
    namespace: str
    forgotten_at: str
    erased_at: str
    occurred_at: str
    content: str | None
    speaker: str | None


class Restored(TypedDict):
    ok: bool
    restored: list[int]


class RolledBack(TypedDict):
    id: int | None
    namespace: str
    name: str
    status: str
    added: int
    corrected: int
    duplicates: int
    kinds: dict[str, int]
    conflicts: int
    trusted: bool
    actor: str
    created_at: str
    rolled_back_at: str | None
    erased: int


class Statement(TypedDict):
    id: int
    namespace: str
    episode_id: int
    content: str
    group: str
    status: str
    pinned: bool
    occurred_at: str
    speaker: str | None
    outdated_by: str | None


class Stats(TypedDict):
    counts: dict[str, int]
    by_status: dict[str, dict[str, int]]
    pending: int
    pending_seconds: float
    unjudged: int
    parked: int
    last_run_at: str | None
    last_error: str | None
    last_error_at: str | None
    worker_running: bool
    reasoner: str
    llm_calls: int
    prompt_tokens: int
    completion_tokens: int
    llm_calls_today: int | None
    llm_daily_cap: int
    coherence: Coherence


class Summary(TypedDict):
    namespace: str
    episodes_read: int
    facts_created: int
    facts_deduplicated: int
    claims_held: int
    pending: int
    parked: int
    duration: str
    relationships_found: int
    causal_links_found: int
    patterns_found: int
    contradictions_found: int
    contradictions_auto_resolved: int
    goals_annotated: int
    goals_suggested_complete: int
    failure_repeats_detected: int
    failure_patterns_found: int
    hypotheses_proposed: int
    hypotheses_auto_confirmed: int
    hypotheses_auto_rejected: int
    hypotheses_updated: int
    summaries_written: int
    facts_decayed: int
    facts_expired: int
    llm_calls: int
    errors: list[str]


class Undone(TypedDict):
    ok: bool
    id: int
    message: str
