"""Each operation as a method. An option left as None takes the server's default.

Generated from the registry by `python -m scripts.generate_client`. Do not edit.
"""

# mypy: disable-error-code="no-any-return"

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

from stash.client import records
from stash.client.base import Client, Operation


class Operations(Client):
    @Operation
    def abandon_goal(self, id: int, *, notes: str | None = None) -> records.Goal:
        """Give up a goal, with the reason in notes."""
        return self._call("abandon_goal", locals())

    @Operation
    def audit(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        actor: str | None = None,
        id: int | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> list[records.AuditEntry]:
        """List who changed what, newest first. The log holds ids and never content."""
        return self._call("audit", locals())

    @Operation
    def clear_context(self, namespace: str) -> records.Done:
        """Drop a namespace's working context when the task is over."""
        return self._call("clear_context", locals())

    @Operation
    def complete_goal(self, id: int, *, notes: str | None = None) -> records.Goal:
        """Mark a goal achieved. A parent completes once all its children not abandoned have."""
        return self._call("complete_goal", locals())

    @Operation
    def create_causal_link(
        self,
        cause_id: int,
        effect_id: int,
        *,
        confidence: float | None = None,
        namespace: str | None = None,
    ) -> records.CausalLink:
        """State that one fact caused another. The link is kept in the facts' namespace."""
        return self._call("create_causal_link", locals())

    @Operation
    def create_goal(
        self,
        content: str,
        *,
        parent_id: int | None = None,
        priority: int | None = None,
        namespace: str | None = None,
    ) -> records.Goal:
        """Record a goal that outlasts this conversation. Active goals appear in every briefing."""
        return self._call("create_goal", locals())

    @Operation
    def create_key(
        self,
        name: str,
        *,
        scope: Literal["read", "write", "admin"] | None = None,
        namespace: str | None = None,
    ) -> records.CreatedKey:
        """Create a key, which is shown only now. From the first one on, every caller needs a
        key."""
        return self._call("create_key", locals())

    @Operation
    def create_namespace(
        self, slug: str, *, name: str | None = None, description: str | None = None
    ) -> records.CreatedNamespace:
        """Create a namespace and its ancestors, or describe one. Any write creates its own
        anyway."""
        return self._call("create_namespace", locals())

    @Operation
    def get_context(self, namespace: str) -> records.Context:
        """Read a namespace's working context. The focus is empty if there is none or it has
        expired."""
        return self._call("get_context", locals())

    @Operation
    def init(self) -> records.Initialised:
        """Create /self and its three children, where an agent keeps what it learns about itself.
        Safe to repeat."""
        return self._call("init", locals())

    @Operation
    def list_causal_links(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> list[records.CausalLink]:
        """List links from cause to effect with both facts' text, newest first."""
        return self._call("list_causal_links", locals())

    @Operation
    def list_episodes(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        as_of: date | str | None = None,
        speaker: str | None = None,
        session: str | None = None,
        source: str | None = None,
        tags: Sequence[str] | None = None,
        include_history: bool | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> list[records.Episode]:
        """List episodes as they were stored, newest first."""
        return self._call("list_episodes", locals())

    @Operation
    def list_goals(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        status: Literal["active", "completed", "abandoned"] | None = None,
        parent_id: int | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> list[records.Goal]:
        """List goals by priority, with progress notes. With no filter, the top-level goals."""
        return self._call("list_goals", locals())

    @Operation
    def list_keys(self) -> list[records.Key]:
        """List keys, revoked ones included."""
        return self._call("list_keys", locals())

    @Operation
    def list_namespaces(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> list[records.Namespace]:
        """List namespaces and their descendants, by slug."""
        return self._call("list_namespaces", locals())

    @Operation
    def recall(
        self,
        query: str,
        *,
        since: date | str | None = None,
        until: date | str | None = None,
        as_of: date | str | None = None,
        speaker: str | None = None,
        session: str | None = None,
        source: str | None = None,
        tags: Sequence[str] | None = None,
        include_history: bool | None = None,
        limit: int | None = None,
        max_tokens: int | None = None,
        min_score: float | None = None,
        rerank: bool | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> list[records.Hit]:
        """Search memory before you answer or act on anything that may have come up before.
        Returns episodes, facts and lessons, best first, each with a score from 0 to 1 and a
        status. Prefer `current` to `superseded`; if a hit is `disputed`, ask the user. If every
        score is below 0.3, memory holds nothing on the subject."""
        return self._call("recall", locals())

    @Operation
    def remember(
        self,
        content: str,
        *,
        occurred_at: date | str | None = None,
        speaker: str | None = None,
        role: str | None = None,
        session: str | None = None,
        source: str | None = None,
        tags: Sequence[str] | None = None,
        ref: str | None = None,
        expires_at: date | str | None = None,
        facts: Sequence[records.ClaimedFact] | None = None,
        namespace: str | None = None,
    ) -> records.Remembered:
        """Store something worth knowing later: a decision, a preference, a fact, an outcome. It
        is kept verbatim, with credentials masked, and can be recalled at once."""
        return self._call("remember", locals())

    @Operation
    def remember_many(
        self, items: Sequence[records.Item], *, namespace: str | None = None
    ) -> records.RememberedMany:
        """Store up to 1,000 episodes at once: all of them, or none. Returns their ids in order."""
        return self._call("remember_many", locals())

    @Operation
    def revoke_key(self, name: str) -> records.Key:
        """Revoke a key. It stops working at once, on open streams too."""
        return self._call("revoke_key", locals())

    @Operation
    def set_context(
        self, focus: str, namespace: str, *, ttl: timedelta | str | None = None
    ) -> records.Done:
        """Note what you are working on, so that a later session can pick it up. It expires."""
        return self._call("set_context", locals())

    @Operation
    def trace_causal_chain(
        self,
        fact_id: int,
        *,
        direction: Literal["forward", "backward"] | None = None,
        max_depth: int | None = None,
    ) -> list[records.ChainLink]:
        """Follow causal links from a fact to what it led to, or back to its root causes."""
        return self._call("trace_causal_chain", locals())
