"""The one description of each kind of record, which `explain`, packs and forgetting follow."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from stash.database.queries import Connection, Row
from stash.domain.records import Kind
from stash.domain.updates import Status
from stash.store.columns import (
    CHECKED,
    Claimed,
    Hash,
    Id,
    Integer,
    Label,
    Metadata,
    Said,
    Share,
    Text,
    Time,
)

KINDS: dict[Kind, type["Description"]] = {}


class Description(BaseModel):
    """A subclass describes one kind. Its fields are the columns of `table` that packs carry."""

    model_config = CHECKED

    table: ClassVar[str | None] = None
    # What `explain` shows in place of the table: the kind as its own operations list it.
    view: ClassVar[str | None] = None
    statuses: ClassVar[tuple[str, ...]] = ("current", "disputed", "superseded", "expired")
    # Columns that name one of the record's sources, each with the kind that this must have.
    needs: ClassVar[dict[str, Kind | None]] = {}
    # Columns that name a record which it can do without.
    mentions: ClassVar[tuple[str, ...]] = ()
    # Its content is indexed for recall.
    recallable: ClassVar[bool] = False
    # It stays while any of its sources does. Other kinds go with the first source that goes.
    needs_one_source: ClassVar[bool] = False
    # It only repeats what its sources say.
    digest: ClassVar[bool] = False
    # It follows from its sources, so a pack brings it only together with one of them.
    recomputed: ClassVar[bool] = False
    # One that a caller wrote outlives the rollback of an import that it cites.
    stands_alone: ClassVar[bool] = False
    in_skill_packs: ClassVar[bool] = False

    def __init_subclass__(cls, kind: Kind) -> None:
        KINDS[kind] = cls


class Episode(Description, kind=Kind.EPISODE):
    table = "episodes"
    statuses = ("current", "superseded")
    recallable = stands_alone = True

    speaker: Label | None = None
    role: Label | None = None
    session: Label | None = None
    source: Label | None = None
    tags: list[Label] = []
    ref: Label | None = None
    claims: list[Claimed] | None = None
    metadata: Metadata | None = None
    utc_offset: Annotated[int, Field(gt=-24 * 60, lt=24 * 60)] | None = None


class Fact(Description, kind=Kind.FACT):
    table, view = "facts", "live_facts"
    recallable = needs_one_source = in_skill_packs = True

    entity: Text
    property: Text
    value: Text
    negated: bool = False
    closed_at: Time | None = None
    ended_at: Time | None = None
    rejected: bool = False


class HeldClaim(Description, kind=Kind.CLAIM):
    table, view = "claims", "live_claims"
    statuses = ("held", "promoted", "expired")
    recallable = needs_one_source = True

    meaning: Hash
    position: Integer
    gate: Label
    reason: Text
    statement: Said


class Relationship(Description, kind=Kind.RELATIONSHIP):
    table, view = "relationships", "live_relationships"
    needs = {"fact_id": Kind.FACT}
    recomputed = in_skill_packs = True

    fact_id: Id
    from_entity: Text
    relation_type: Text
    to_entity: Text


class Contradiction(Description, kind=Kind.CONTRADICTION):
    table = "contradictions"
    statuses = ("open", "resolved")
    needs = {"old_id": Kind.FACT, "new_id": Kind.FACT}
    recomputed = in_skill_packs = True

    old_id: Id
    new_id: Id
    method: Label
    decided_at: Time | None = None
    resolution: Text | None = None


class Update(Description, kind=Kind.UPDATE):
    table = "updates"
    statuses = tuple(Status)
    needs = {"old_id": Kind.EPISODE, "new_id": Kind.EPISODE}
    mentions = ("fact_id",)
    recomputed = True

    old_id: Id
    new_id: Id
    fact_id: Id | None = None


class Standing(Description, kind=Kind.STANDING):
    table, view = "standing", "standing_details"
    statuses = ("current", "dismissed")
    recomputed = True

    category: Literal["rule", "preference", "health", "identity"] | None = None
    weight: Share = 0
    pinned: bool = False


class CausalLink(Description, kind=Kind.CAUSAL_LINK):
    table, view = "causal_links", "live_causal_links"
    needs = {"cause_id": Kind.FACT, "effect_id": Kind.FACT}
    in_skill_packs = True

    cause_id: Id
    effect_id: Id


class Link(Description, kind=Kind.LINK):
    table = "links"
    needs = {"source_id": Kind.FACT, "target_id": Kind.FACT}
    in_skill_packs = True

    source_id: Id
    target_id: Id
    relation: Label


class Pattern(Description, kind=Kind.PATTERN):
    recallable = digest = in_skill_packs = True


class Summary(Description, kind=Kind.SUMMARY):
    recallable = digest = True


class Hypothesis(Description, kind=Kind.HYPOTHESIS):
    table, view = "hypotheses", "live_hypotheses"
    statuses = ("proposed", "testing", "confirmed", "rejected", "expired")
    mentions = ("confirmed_fact_id",)
    stands_alone = True

    prior: Share
    verification_plan: Text
    confirmed_fact_id: Id | None = None
    rejection_reason: Text | None = None


class Goal(Description, kind=Kind.GOAL):
    table, view = "goals", "live_goals"
    statuses = ("active", "completed", "abandoned")
    mentions = ("parent_id",)
    stands_alone = True

    parent_id: Id | None = None
    priority: Integer = 0
    notes: Text = ""
    closed_at: Time | None = None


class Failure(Description, kind=Kind.FAILURE):
    table, view = "failures", "live_failures"
    mentions = ("goal_id",)
    recallable = stands_alone = in_skill_packs = True

    goal_id: Id | None = None
    attempt: Text
    reason: Text
    lesson: Text


class Note(Description, kind=Kind.NOTE):
    table = "notes"
    statuses = ("progress", "complete", "repeat", "supports", "refutes")
    needs = {"about_id": None}

    about_id: Id


RECALLABLE = tuple(kind for kind in KINDS if KINDS[kind].recallable)
NEED_ONE_SOURCE = tuple(kind for kind in KINDS if KINDS[kind].needs_one_source)
DIGESTS = tuple(kind for kind in KINDS if KINDS[kind].digest)


async def load(
    connection: Connection, namespace_id: int, table: str | None, ids: Sequence[int]
) -> dict[int, Row]:
    """Read the records' rows from a description's table or view, by id."""
    if table is None:
        return {}
    rows = await connection.rows(f"kinds.load {table}", namespace_id=namespace_id, ids=ids)
    return {row["id"]: row for row in rows}
