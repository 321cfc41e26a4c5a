"""Each operation as a method. An option left as None takes the server's default.

Generated from the registry by `python -m scripts.generate_client`. Do not edit.
"""

# mypy: disable-error-code="no-any-return"

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal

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
        user: str | int | None = None,
    ) -> list[records.AuditEntry]:
        """List who changed what, newest first. The log holds ids and never content."""
        return self._call("audit", locals())

    @Operation
    def briefing(
        self,
        *,
        query: str | None = None,
        max_tokens: int | None = None,
        session: str | None = None,
        limit: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.Briefing:
        """Call this at the start of a task. Returns one <stash-memory> block with the user's
        rules and preferences, where the last session left off, the focus, goals, lessons, key
        facts, and open questions to put to the user."""
        return self._call("briefing", locals())

    @Operation
    def clear_context(self, namespace: str, *, user: str | int | None = None) -> records.Done:
        """Drop a namespace's working context when the task is over."""
        return self._call("clear_context", locals())

    @Operation
    def complete_goal(self, id: int, *, notes: str | None = None) -> records.Goal:
        """Mark a goal achieved. A parent completes once all its children not abandoned have."""
        return self._call("complete_goal", locals())

    @Operation
    def confirm_hypothesis(self, id: int) -> records.Confirmation:
        """Confirm a hypothesis that proved true. It becomes a fact, which is disputed if it
        clashes with another."""
        return self._call("confirm_hypothesis", locals())

    @Operation
    def consolidate(
        self, *, namespaces: Sequence[str] | None = None, user: str | int | None = None
    ) -> list[records.Summary]:
        """Turn new episodes into facts, links and patterns now, and summarise open sessions. The
        worker does this on a schedule, so call it only when you need the results at once. It
        waits up to 50 s and returns one summary per namespace; `pending` counts the episodes
        still to do."""
        return self._call("consolidate", locals())

    @Operation
    def correct(
        self, id: int, content: str, *, never_true: bool | None = None
    ) -> records.Corrected:
        """Replace a fact, an episode or a profile's sentence that is wrong, by its id. The old
        one stays in the history, and the result has the new one's id."""
        return self._call("correct", locals())

    @Operation
    def create_causal_link(
        self,
        cause_id: int,
        effect_id: int,
        *,
        confidence: float | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> records.CausalLink:
        """State that one fact caused another. The link is kept in the facts' namespace."""
        return self._call("create_causal_link", locals())

    @Operation
    def create_failure(
        self,
        content: str,
        reason: str,
        lesson: str,
        *,
        goal_id: int | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> records.Failure:
        """Record an attempt that failed and its lesson. The lesson is recalled, and repeats
        counted."""
        return self._call("create_failure", locals())

    @Operation
    def create_goal(
        self,
        content: str,
        *,
        parent_id: int | None = None,
        priority: int | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> records.Goal:
        """Record a goal that outlasts this conversation. Active goals appear in every briefing."""
        return self._call("create_goal", locals())

    @Operation
    def create_hypothesis(
        self,
        content: str,
        verification_plan: str,
        *,
        confidence: float | None = None,
        source_fact_ids: Sequence[int] | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> records.Hypothesis:
        """Record a guess with a plan to check it. Later evidence moves its confidence."""
        return self._call("create_hypothesis", locals())

    @Operation
    def create_key(
        self,
        name: str,
        *,
        scope: Literal["read", "write", "admin"] | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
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
    def delete_failure(self, id: int) -> records.Done:
        """Forget a failure whose lesson no longer applies."""
        return self._call("delete_failure", locals())

    @Operation
    def dismiss_standing(self, id: int) -> records.ProfileDone:
        """Take a statement off the profile for good. It can still be recalled, and `pin` undoes
        it."""
        return self._call("dismiss_standing", locals())

    @Operation
    def erase_user(self, user: str, *, namespace: str | None = None) -> records.ErasedUser:
        """Erase all that was stored for one user of an application, now and for good. Returns
        the number of records erased, which is 0 for a user who has none."""
        return self._call("erase_user", locals())

    @Operation
    def explain(self, id: int, *, offset: int | None = None) -> records.Explanation:
        """Show any record in full, and why it is believed: its sources with quotes, the
        reasoner, each change with its time and actor, what it replaced and what rests on it."""
        return self._call("explain", locals())

    @Operation
    def export_pack(
        self,
        *,
        knowledge_only: bool | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.Pack:
        """The namespaces' records with their provenance, as hashed JSON Lines. Nothing forgotten
        is in it. A pack over 12 MB comes from GET /v1/files/export."""
        return self._call("export_pack", locals())

    @Operation
    def forget(
        self,
        *,
        id: int | None = None,
        about: str | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.Forgotten:
        """Forget a memory, its earlier versions and all that rests on it. A fact takes its words
        out of every episode that says it. If `about` is not one clear match, nothing changes and
        candidates are listed: choose one and call again with its id. A person can undo it for 7
        days."""
        return self._call("forget", locals())

    @Operation
    def get_context(self, namespace: str, *, user: str | int | None = None) -> records.Context:
        """Read a namespace's working context. The focus is empty if there is none or it has
        expired."""
        return self._call("get_context", locals())

    @Operation
    def goal_tree(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.GoalInTree]:
        """Every goal, each followed by its steps. Active ones come first, then by priority."""
        return self._call("goal_tree", locals())

    @Operation
    def import_pack(
        self,
        pack: str,
        *,
        name: str | None = None,
        trusted: bool | None = None,
        dry_run: bool | None = None,
        namespace: str | None = None,
    ) -> records.Import:
        """Verify a pack and import all of it or nothing. The id in the result is what rollback
        takes. A larger pack, or a file of any other format, is the body of POST
        /v1/files/import."""
        return self._call("import_pack", locals())

    @Operation
    def init(self) -> records.Initialised:
        """Create /self and its three children, where an agent keeps what it learns about itself.
        Safe to repeat."""
        return self._call("init", locals())

    @Operation
    def link_facts(
        self,
        source_id: int,
        target_id: int,
        relation: Literal[
            "contradicts", "supersedes", "coexists", "elaborates", "related", "caused", "caused_by"
        ],
    ) -> records.Linked:
        """Say how two facts relate. supersedes retires the target, or the sentence of an episode
        that the source outdates, which confirms a `possibly_outdated`. coexists dismisses or
        undoes that. contradicts opens a contradiction, caused and caused_by add a causal link,
        and elaborates and related tie their strain."""
        return self._call("link_facts", locals())

    @Operation
    def list_causal_links(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        fact_id: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.CausalLink]:
        """List links from cause to effect with both facts' text, newest first."""
        return self._call("list_causal_links", locals())

    @Operation
    def list_claims(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.HeldClaim]:
        """List the claims that did not become facts, each with the reason, newest first."""
        return self._call("list_claims", locals())

    @Operation
    def list_contradictions(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        include_resolved: bool | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Contradiction]:
        """List open contradictions, newest first. Put each one's question to the user, and pass
        the answer to resolve_contradiction."""
        return self._call("list_contradictions", locals())

    @Operation
    def list_decisions(self, id: int) -> list[records.Decision]:
        """List the decisions that bear on a record and can be undone, newest first."""
        return self._call("list_decisions", locals())

    @Operation
    def list_entities(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        name: str | None = None,
        community: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.EntityName]:
        """Find entities by name, the closest first, or list those of a community."""
        return self._call("list_entities", locals())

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
        metadata: Mapping[str, Any] | None = None,
        include_history: bool | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Episode]:
        """List episodes as they were stored, newest first."""
        return self._call("list_episodes", locals())

    @Operation
    def list_failures(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        goal_id: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Failure]:
        """List failures with their lessons and how often each recurred, newest first."""
        return self._call("list_failures", locals())

    @Operation
    def list_forgotten(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Restorable]:
        """List what can be restored, and when each will be erased. Only a key that may restore
        is shown how each begins."""
        return self._call("list_forgotten", locals())

    @Operation
    def list_goals(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        status: Literal["active", "completed", "abandoned"] | None = None,
        parent_id: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Goal]:
        """List goals by priority, with progress notes. With no filter, the top-level goals."""
        return self._call("list_goals", locals())

    @Operation
    def list_hypotheses(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        status: Literal["proposed", "testing", "confirmed", "rejected"] | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Hypothesis]:
        """List hypotheses, the worker's proposals included, newest first."""
        return self._call("list_hypotheses", locals())

    @Operation
    def list_imports(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Import]:
        """The ledger of imports, newest first."""
        return self._call("list_imports", locals())

    @Operation
    def list_keys(self) -> list[records.Key]:
        """List keys, revoked ones included."""
        return self._call("list_keys", locals())

    @Operation
    def list_mentions(
        self,
        entity: str,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Fact]:
        """List the facts that hold and name an entity anywhere, the last stored first."""
        return self._call("list_mentions", locals())

    @Operation
    def list_namespaces(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Namespace]:
        """List namespaces and their descendants, by slug."""
        return self._call("list_namespaces", locals())

    @Operation
    def list_parked(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Parked]:
        """Records that consolidation gave up on, with the cause. They are still recallable."""
        return self._call("list_parked", locals())

    @Operation
    def list_previews(
        self,
        ids: Sequence[int],
        *,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Preview]:
        """Show several records in brief, each with who said it. explain shows one in full."""
        return self._call("list_previews", locals())

    @Operation
    def list_runs(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.LastRun]:
        """When each namespace was last consolidated: those with an error first, then the newest."""
        return self._call("list_runs", locals())

    @Operation
    def list_standing(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Statement]:
        """List the statements of the profile with their ids, foremost first."""
        return self._call("list_standing", locals())

    @Operation
    def list_strained(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Fact]:
        """List the facts that need review or are under high tension, the most strained first."""
        return self._call("list_strained", locals())

    @Operation
    def list_updates(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        status: Literal["possible", "confirmed", "dismissed", "all"] | None = None,
        record_id: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.ListedUpdate]:
        """List pairs of statements of which the newer outdates the older, or may, newest first."""
        return self._call("list_updates", locals())

    @Operation
    def namespace_tree(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> list[records.Branch]:
        """A namespace, its children and the first few of theirs, in tree order. Each counts the
        episodes and facts at and below it, superseded ones included."""
        return self._call("namespace_tree", locals())

    @Operation
    def pin(self, id: int, *, pinned: bool | None = None) -> records.ProfileDone:
        """Pin a memory, so that every briefing and profile includes it, or unpin it. What
        replaces a pinned statement inherits the pin."""
        return self._call("pin", locals())

    @Operation
    def profile(
        self,
        *,
        query: str | None = None,
        max_tokens: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.Profile:
        """Get what always applies, as Markdown: pins, health and safety, rules, identity and
        preferences, in the user's own words. `briefing` starts with it."""
        return self._call("profile", locals())

    @Operation
    def prompt_memory(
        self,
        *,
        query: str | None = None,
        max_tokens: int | None = None,
        session: str | None = None,
        limit: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.PromptMemory:
        """Give the lines that the hooks, `wrap` and the proxy add to a prompt, by heading.
        `profile` fits the budget and does not depend on the query. `relevant` has the best lines
        first."""
        return self._call("prompt_memory", locals())

    @Operation
    def purge(self, *, id: int | None = None, namespace: str | None = None) -> records.Purged:
        """Erase a record and all that rests on it, or a whole namespace, now and for good."""
        return self._call("purge", locals())

    @Operation
    def query_facts(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        entity: str | None = None,
        as_of: date | str | None = None,
        include_history: bool | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Fact]:
        """List the facts that hold, newest first. To search by meaning, use recall."""
        return self._call("query_facts", locals())

    @Operation
    def query_graph(
        self,
        *,
        entity: str | None = None,
        depth: int | None = None,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.Graph:
        """Show what an entity is related to. With no entity, show the communities of entities
        that belong together, the largest first, each with a summary made from its facts."""
        return self._call("query_graph", locals())

    @Operation
    def query_patterns(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Pattern]:
        """List the regularities that consolidation found, newest first, with the facts that show
        each. The sources of a recurring failure are the failure and its repeats."""
        return self._call("query_patterns", locals())

    @Operation
    def query_relationships(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        entity: str | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Relationship]:
        """List the relationships between entities that hold, each with the fact that states it."""
        return self._call("query_relationships", locals())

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
        metadata: Mapping[str, Any] | None = None,
        include_history: bool | None = None,
        limit: int | None = None,
        max_tokens: int | None = None,
        min_score: float | None = None,
        types: Sequence[str] | None = None,
        timezone: str | None = None,
        rerank: bool | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> list[records.Hit]:
        """Search memory before you answer or act on anything that may have come up before.
        Returns episodes, facts and lessons, best first, each with a score from 0 to 1 and a
        status. What is `superseded` or `possibly_outdated` follows what replaced it; if a hit is
        `disputed`, ask the user. If every score is below 0.3, memory holds nothing on the
        subject."""
        return self._call("recall", locals())

    @Operation
    def reconsolidate(
        self, *, namespaces: Sequence[str] | None = None, user: str | int | None = None
    ) -> records.Queued:
        """Queue every episode to be read again, as `stash consolidate --redo` does. Unchanged
        facts keep their ids, and what people asserted, corrected, resolved or forgot stays so.
        """
        return self._call("reconsolidate", locals())

    @Operation
    def reject_hypothesis(self, id: int, *, reason: str | None = None) -> records.Hypothesis:
        """Reject a hypothesis that proved false."""
        return self._call("reject_hypothesis", locals())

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
        metadata: Mapping[str, Any] | None = None,
        ref: str | None = None,
        expires_at: date | str | None = None,
        facts: Sequence[records.ClaimedFact] | None = None,
        pinned: bool | None = None,
        replaces: Sequence[int] | None = None,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> records.Remembered:
        """Store something worth knowing later: a decision, a preference, a fact, an outcome. It
        is kept verbatim, with credentials masked, and can be recalled at once. The reply's
        `related` lists older notes that it may outdate."""
        return self._call("remember", locals())

    @Operation
    def remember_many(
        self,
        items: Sequence[records.BatchItem],
        *,
        namespace: str | None = None,
        user: str | int | None = None,
    ) -> records.RememberedMany:
        """Store up to 1,000 episodes at once: all of them, or none. Returns their ids in order."""
        return self._call("remember_many", locals())

    @Operation
    def requeue(
        self,
        *,
        id: int | None = None,
        namespaces: Sequence[str] | None = None,
        user: str | int | None = None,
    ) -> records.Requeued:
        """Have the next run try parked records again."""
        return self._call("requeue", locals())

    @Operation
    def resolve_contradiction(
        self, id: int, *, resolution: str | None = None
    ) -> records.Contradiction:
        """Say which of two contradicting facts is right. A wrong one is superseded and stays in
        the history. This also overturns a change that Stash resolved by itself."""
        return self._call("resolve_contradiction", locals())

    @Operation
    def resolve_update(
        self, id: int, resolution: Literal["confirmed", "dismissed", "open"]
    ) -> records.ListedUpdate:
        """Say whether the newer statement of an update outdates the older. It can be said again."""
        return self._call("resolve_update", locals())

    @Operation
    def restore(self, id: int) -> records.Restored:
        """Undo the forgetting of a record, until the worker erases it."""
        return self._call("restore", locals())

    @Operation
    def revoke_key(self, name: str) -> records.Key:
        """Revoke a key. It stops working at once, on open streams too."""
        return self._call("revoke_key", locals())

    @Operation
    def rollback(self, id: int) -> records.RolledBack:
        """Undo an import: erase what it alone brought and all that was derived from that, and
        let what it superseded, disputed or reinforced be as it was."""
        return self._call("rollback", locals())

    @Operation
    def set_context(
        self,
        focus: str,
        namespace: str,
        *,
        ttl: timedelta | str | None = None,
        user: str | int | None = None,
    ) -> records.Done:
        """Note what you are working on, so that a later session can pick it up. It expires."""
        return self._call("set_context", locals())

    @Operation
    def stats(
        self, *, namespaces: Sequence[str] | None = None, user: str | int | None = None
    ) -> records.Stats:
        """Counts of records by kind and status, and the state of consolidation: `pending`
        episodes, `parked` records, the last run and error, model calls and tokens, and
        coherence."""
        return self._call("stats", locals())

    @Operation
    def test_hypothesis(
        self, id: int, *, content: str | None = None, verification_plan: str | None = None
    ) -> records.Hypothesis:
        """Mark a hypothesis as being tested, and refine its wording or plan if you wish."""
        return self._call("test_hypothesis", locals())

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

    @Operation
    def undo(self, id: int) -> records.Undone:
        """Take back a correction, a ruling, a link, a replacement or a verdict on a hypothesis,
        by the id that it returned or that list_decisions gives."""
        return self._call("undo", locals())
