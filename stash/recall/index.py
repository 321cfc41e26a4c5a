"""Keeping records searchable: their passages, terms and vectors."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from asyncpg import BitString
from pgvector import HalfVector

from stash.database.connections import Database
from stash.database.queries import Connection, Row
from stash.domain.english.search import Trait
from stash.domain.errors import SetupError, UnavailableError
from stash.domain.limits import KB
from stash.domain.records import Kind
from stash.domain.zones import local_time
from stash.providers.local_embedder import LocalEmbedder, MultilingualEmbedder
from stash.providers.onnx import Floats
from stash.providers.remote_embedder import RemoteEmbedder, sketch
from stash.providers.rerankers import open_reranker
from stash.recall.passages import Passage, split
from stash.recall.terms import terms
from stash.recall.times import told_periods
from stash.settings import Settings
from stash.store.changes import Actor, Change, changing

# What a waiting caller's write embeds before it commits: a few seconds' worth.
PROMPT_BYTES = 256 * KB
PROMPT_SECONDS = 3.0
# Up to this much text shares the quick lane with queries.
QUICK_CHARACTERS = 2 * KB
PASSAGES_A_JOB = 8
PASSAGES_A_STATEMENT = 500
PASSAGES_A_STEP = 128


@dataclass(frozen=True, slots=True)
class Prepared:
    """A text, ready to be added to the index."""

    passages: list[Passage]

    @property
    def vector(self) -> Floats | None:
        """The local embedding of its opening. Never None when it was prepared patiently."""
        return self.passages[0].vector


class Similar(NamedTuple):
    id: int
    cosine: float


class Index:
    """Every passage gets the English model's vectors, and some get a second model's.

    That is the remote model if one is set, for all passages. Otherwise it is the multilingual
    model, for the passages that `stash.unembedded` names.
    """

    def __init__(self, settings: Settings, database: Database) -> None:
        self.database = database
        self.local = LocalEmbedder(settings.cache)
        model = settings.embedding_model
        self.remote = RemoteEmbedder(settings, model) if model else None
        self.reranker = open_reranker(settings)
        # The default one is loaded when it is first asked for.
        self._reranker_is_set = bool(settings.reranker)
        name = settings.multilingual_model
        is_wanted = not self.remote and name.lower() != "none"
        self.multilingual = MultilingualEmbedder(name, settings.cache) if is_wanted else None
        second = self.remote or self.multilingual
        self.space = second.space if second else ""

    @property
    def ready(self) -> bool:
        return self.local.ready

    async def load(self) -> None:
        await asyncio.to_thread(self.local.load)
        if self._reranker_is_set:
            await asyncio.to_thread(self.reranker.load)

    @staticmethod
    def deferred(text: str) -> Prepared:
        """Found by keyword at once, and embedded by `catch_up`. No model is involved."""
        return Prepared(list(split(text)))

    async def prepare(self, texts: Sequence[str], patient: bool = False) -> list[Prepared]:
        """Embed texts, with no transaction open. What is left out is left for `catch_up`.

        The remote model gets a few seconds. So does the local one, unless the caller is patient.
        """
        quick = sum(map(len, texts)) <= QUICK_CHARACTERS
        prepared = (
            [self.deferred(text) for text in texts]
            if quick
            else await asyncio.to_thread(list, map(self.deferred, texts))
        )
        passages = [passage for each in prepared for passage in each.passages]
        if not patient:
            sizes = accumulate(len(passage.text.encode()) for passage in passages)
            passages = passages[: sum(size <= PROMPT_BYTES for size in sizes)]
        await self._embed_locally(passages, quick)
        foreign = [passage for passage in passages if passage.traits & Trait.FOREIGN]
        if foreign and quick and self.multilingual and self.multilingual.is_fetched:
            await self._embed_locally(foreign, quick, self.multilingual)
        if self.remote and passages:
            vectors = await self.remote.embed_within([p.text for p in passages], PROMPT_SECONDS)
            for passage, vector in zip(passages, vectors, strict=False):
                passage.space, passage.second_vector = self.space, vector
        return prepared

    async def reuse(self, namespace_id: int, texts: Mapping[int, str]) -> dict[str, Prepared]:
        """Those of these records' texts that are one embedded passage, ready to be added again."""
        async with self.database.connect() as connection:
            rows = await connection.rows(
                "index.reusable",
                namespace_id=namespace_id,
                ids=list(texts),
                texts=list(texts.values()),
            )
        reused = {}
        for row in rows:
            reused[row["text"]] = prepared = self.deferred(row["text"])
            [passage] = prepared.passages
            _restore(passage, row)
        return reused

    async def add(self, change: Change, ids: Sequence[int], prepared: Sequence[Prepared]) -> None:
        """Index stored records. An episode's row of `stash.episodes` must be there already."""
        rows = [(id_, p) for id_, each in zip(ids, prepared, strict=True) for p in each.passages]
        for at in range(0, len(rows), PASSAGES_A_STATEMENT):
            record_ids, passages = zip(*rows[at : at + PASSAGES_A_STATEMENT], strict=True)
            episodes = {
                row["id"]: row for row in await change.rows("index.episodes", ids=record_ids)
            }
            sources = [(p, episodes.get(id_)) for id_, p in zip(record_ids, passages, strict=True)]
            await change.run(
                "index.add",
                record_ids=record_ids,
                lengths=[len(passage.text) for passage in passages],
                traits=[passage.traits for passage in passages],
                terms=[_terms(*source) for source in sources],
                told=[_told(*source) for source in sources],
                **await self._vector_columns(passages),
            )

    async def remove(self, change: Change, ids: Sequence[int]) -> None:
        if ids:
            await change.run("index.remove", ids=ids)

    async def backlog(self, namespace_ids: Sequence[int] | None = None) -> dict[int, int]:
        """How many records wait for `catch_up`, for each namespace that has any."""
        async with self.database.connect() as connection:
            rows = await connection.rows(
                "index.backlog", space=self.space, namespace_ids=namespace_ids
            )
        return {row["namespace_id"]: row["records"] for row in rows}

    async def catch_up(self, namespace_id: int) -> int:
        """Embed some passages that lack vectors, and return how many.

        While the second model is down or cannot be fetched, this raises `UnavailableError` once
        the English model's work is done.
        """
        async with self.database.connect() as connection:
            rows = await connection.rows(
                "index.unembedded",
                namespace_id=namespace_id,
                space=self.space,
                limit=PASSAGES_A_STEP,
            )
        if not rows:
            return 0
        if any(row["is_queued"] for row in rows):
            return await self._reindex(namespace_id)
        if self.multilingual:  # The English model goes first, as it needs no download.
            rows = [row for row in rows if row["lacks_local"]] or rows
        passages = [Passage(row["start"], row["text"]) for row in rows]
        lacking = [p for p, row in zip(passages, rows, strict=True) if row["lacks_local"]]
        await self._embed_locally(lacking, quick=False)
        if self.multilingual and not lacking:
            try:
                await asyncio.to_thread(self.multilingual.load)
            except SetupError as error:
                raise UnavailableError(f"{error} See STASH_MULTILINGUAL_MODEL.") from None
            await self._embed_locally(passages, False, self.multilingual)
        elif self.remote:
            try:
                vectors = await self.remote.embed_acceptable([p.text for p in passages])
            except UnavailableError:
                if not lacking:
                    raise
            else:
                for passage, vector in zip(passages, vectors, strict=True):
                    passage.space, passage.second_vector = self.space, vector
        columns = await self._vector_columns(passages)
        async with self.database.connect() as connection:
            filled: int = await connection.value(
                "index.fill",
                namespace_id=namespace_id,
                record_ids=[row["record_id"] for row in rows],
                texts=[passage.text for passage in passages],
                **columns,
            )
        return filled

    async def vectors(
        self, connection: Connection, namespace_id: int, ids: Sequence[int]
    ) -> dict[int, Floats]:
        """The local embedding of each record's opening, for those that have one."""
        rows = await connection.rows("index.embeddings", namespace_id=namespace_id, ids=ids)
        return {row["record_id"]: _floats(row["embedding"]) for row in rows}

    async def similar(
        self,
        connection: Connection,
        namespace_id: int,
        ids: Sequence[int],
        kind: Kind,
        limit: int = 3,
    ) -> dict[int, list[Similar]]:
        """For each record, the nearest others of a kind and of any status, nearest first."""
        found: dict[int, list[Similar]] = {record_id: [] for record_id in ids}
        for row in await connection.rows(
            "index.similar", namespace_id=namespace_id, ids=ids, kind=kind, limit=limit
        ):
            found[row["asked"]].append(Similar(row["id"], row["cosine"]))
        return found

    async def _reindex(self, namespace_id: int) -> int:
        """Index some queued records again, with the vectors that they have."""

        def prepare(rows: Sequence[Row], stored: Sequence[Row]) -> list[Prepared]:
            vectors = {(row["record_id"], row["start"]): row for row in stored}
            prepared = [self.deferred(row["content"]) for row in rows]
            for row, each in zip(rows, prepared, strict=True):
                for passage in each.passages:
                    if known := vectors.get((row["id"], passage.start)):
                        _restore(passage, known)
            return prepared

        async with changing(self.database, namespace_id, Actor("worker", "reindex")) as change:
            rows = await change.rows("index.take_queued", limit=PASSAGES_A_STEP, most=PROMPT_BYTES)
            indexed = [row for row in rows if row["is_indexed"]]
            ids = [row["id"] for row in indexed]
            stored = await change.rows("index.stored", ids=ids)
            await self.remove(change, ids)
            await self.add(change, ids, await asyncio.to_thread(prepare, indexed, stored))
        return len(rows)

    async def _embed_locally(
        self, passages: Sequence[Passage], quick: bool, second: MultilingualEmbedder | None = None
    ) -> None:
        def embed(job: Sequence[Passage]) -> None:
            for passage in job:
                if second:
                    passage.take_second(second.encode(passage.text), second.space)
                else:
                    passage.take(self.local.encode(passage.text))

        loop = asyncio.get_running_loop()
        lane = self.local.quick if quick else self.local.bulk
        jobs = (
            passages[at : at + PASSAGES_A_JOB] for at in range(0, len(passages), PASSAGES_A_JOB)
        )

        # Jobs are queued as threads come free, so that large writes take turns.
        async def work() -> None:
            for job in jobs:
                await loop.run_in_executor(lane, embed, job)

        if quick:
            await work()
        else:
            await asyncio.gather(*(work() for _ in range(self.local.threads)))

    async def _vector_columns(self, passages: Sequence[Passage]) -> dict[str, object]:
        is_slow = sum(bool(passage.space) for passage in passages) > 1
        second = [passage.second_vector for passage in passages]

        def sketches() -> list[BitString | None]:
            return [None if v is None else BitString.frombytes(sketch(v)) for v in second]

        return {
            "starts": [passage.start for passage in passages],
            "embeddings": [_half(passage.vector) for passage in passages],
            "tokens": [passage.tokens for passage in passages],
            "spaces": [passage.space for passage in passages],
            "second_embeddings": [_half(vector) for vector in second],
            "second_tokens": [passage.second_tokens for passage in passages],
            "second_sketches": await asyncio.to_thread(sketches) if is_slow else sketches(),
        }


# An import gives every turn of a conversation the same tags.
_tag_terms = lru_cache(maxsize=16)(terms)


def _terms(passage: Passage, episode: Row | None) -> str:
    """An episode is also found by the words of its tags."""
    if not episode or not episode["tags"] or passage.start:
        return passage.terms
    return " ".join([*passage.terms.split(), *_tag_terms(" ".join(episode["tags"])[: 2 * KB])])


def _told(passage: Passage, episode: Row | None) -> str | None:
    """The days that a passage of an episode tells of, as a multirange."""
    if not episode or not passage.mentions:
        return None
    said_at = local_time(episode["occurred_at"], episode["utc_offset"])
    ranges = [f"[{start},{end})" for start, end in told_periods(passage.mentions, said_at)]
    return "{" + ",".join(ranges) + "}" if ranges else None


def _restore(passage: Passage, row: Row) -> None:
    """Give a passage the vectors that were stored for the same text."""
    passage.vector, passage.tokens = _floats(row["embedding"]), row["tokens"]
    passage.space, passage.second_tokens = row["space"], row["second_tokens"]
    if row["second_embedding"] is not None:
        passage.second_vector = _floats(row["second_embedding"])


def _floats(half: HalfVector) -> Floats:
    return half.to_numpy().astype("float32")


def _half(vector: Floats | None) -> HalfVector | None:
    return None if vector is None else HalfVector(vector)
