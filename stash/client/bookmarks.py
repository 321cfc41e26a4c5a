"""Stores what has been added to an agent's transcripts since they were last read."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

from stash.capture.codex import reader_for
from stash.capture.storing import store
from stash.capture.transcripts import TranscriptReader
from stash.capture.turns import as_mapping
from stash.client.transport import Transport
from stash.domain.limits import KB, MB
from stash.home import home_folder

_STEP_BYTES = 1 * MB
_REPLY_PATIENCE_SECONDS = 5
_OWED_SECONDS = 7 * 24 * 3600


@dataclass(slots=True)
class Bookmark:
    """How far a transcript is stored. Losing it costs time only: each turn has a `ref`."""

    transcript: str
    namespace: str
    offset: int = 0
    # Shows that the file has not been rewritten since.
    digest: str = ""
    stash_calls: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, transcript: Path, namespace: str) -> "Bookmark":
        bookmark = cls(str(transcript), namespace)
        bookmark = cls.load(bookmark.path) or bookmark
        bookmark.namespace = namespace
        return bookmark

    @classmethod
    def load(cls, path: Path) -> "Bookmark | None":
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(path.read_bytes()))
        return None

    @property
    def path(self) -> Path:
        return _bookmarks() / f"{_short_hash(self.transcript)}.json"

    def save(self) -> None:
        with suppress(OSError):
            home_folder().mkdir(0o700, parents=True, exist_ok=True)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft = self.path.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(asdict(self)))
            draft.replace(self.path)


def capture(transport: Transport, bookmark: Bookmark, last_reply: str = "") -> None:
    """The stop event can come before the agent has written `last_reply`, so wait for that."""
    deadline = time.monotonic() + _REPLY_PATIENCE_SECONDS
    awaited = "".join(TranscriptReader().keep(last_reply).split())
    last_turn = _store_new_turns(transport, bookmark)
    while awaited and not _ends(awaited, last_turn) and time.monotonic() < deadline:
        time.sleep(0.1)
        last_turn = _store_new_turns(transport, bookmark) or last_turn


def catch_up(transport: Transport) -> None:
    """Store what any session said while Stash was down."""
    for path in _bookmarks().glob("*.json"):
        bookmark = Bookmark.load(path)
        if bookmark and Path(bookmark.transcript).is_file():
            _store_new_turns(transport, bookmark)
        else:
            path.unlink(missing_ok=True)
    for path in _bookmarks().glob("*.owed"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _OWED_SECONDS:
                path.unlink()


def owed_briefing(session: str | None) -> Path:
    """A file that exists while a session, which began when Stash was down, awaits its briefing."""
    return _bookmarks() / f"{_short_hash(session or '')}.owed"


def _store_new_turns(transport: Transport, bookmark: Bookmark) -> str:
    """Returns the text of the last of them."""
    last_turn = ""
    if not Path(bookmark.transcript).is_file():
        return last_turn
    with Path(bookmark.transcript).open("rb") as file:
        first_line: Any = next(_decoded([file.readline()]), {})
        if _digest_before(file, bookmark.offset) != bookmark.digest:
            bookmark.offset = 0
        file.seek(bookmark.offset)
        reader = reader_for(first_line, bookmark.stash_calls)
        while lines := _whole_lines(file):
            episodes = [episode for line in _decoded(lines) for episode in reader.read_line(line)]
            items = [{k: v for k, v in asdict(episode).items() if v} for episode in episodes]
            store(transport.call, bookmark.namespace, items)
            bookmark.offset = file.tell()
            bookmark.digest = _digest_before(file, bookmark.offset)
            bookmark.stash_calls = sorted(reader.stash_calls)
            bookmark.save()
            last_turn = episodes[-1].content if episodes else last_turn
    return last_turn


def _whole_lines(file: BinaryIO) -> list[bytes]:
    """The next lines. One that is still being written is left for the next time."""
    lines = file.readlines(_STEP_BYTES)
    if lines and not lines[-1].endswith(b"\n") and not any(_decoded(lines[-1:])):
        file.seek(-len(lines.pop()), os.SEEK_CUR)
    return lines


def _decoded(lines: list[bytes]) -> Iterator[Any]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            yield as_mapping(json.loads(line))


def _digest_before(file: BinaryIO, offset: int) -> str:
    file.seek(max(offset - 4 * KB, 0))
    return sha256(file.read(min(offset, 4 * KB))).hexdigest()


def _ends(reply: str, turn: str) -> bool:
    return bool(turn) and reply.endswith("".join(turn.split()))


def _bookmarks() -> Path:
    """A folder for each server and key, so that catching up never sends turns to another."""
    server = (os.environ.get(name, "") for name in ("STASH_URL", "STASH_API_KEY"))
    return home_folder() / "hooks" / _short_hash(" ".join(server))


def _short_hash(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()[:24]
