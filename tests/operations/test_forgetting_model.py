"""Random histories of every change, against a model of what is shown and what is erased.

Each sentence has a word of its own, so a text is modelled as a set of words.
FORGETTING_HISTORIES=50 runs more of them.
"""

import os
import random
import re
from dataclasses import dataclass, field
from itertools import count, product

import pytest

from stash.domain.errors import ConflictError
from tests.support.beliefs import execute
from tests.support.consolidation import drain
from tests.support.in_process import open_stash
from tests.support.leaks import tables_holding
from tests.transfer.helpers import import_path

STEPS = 45
NAMES = [
    "".join(parts) for parts in product("BDKMTV", ("ar", "el", "ul"), ("ko", "na", "ric", "vo"))
]


def sentence(word):
    return f"{NAMES[int(word[2:5])]} uses {word}."


def text_of(words):
    return " ".join(map(sentence, words))


def words_in(value):
    return set(re.findall(r"Zq\d{3}x", str(value)))


@dataclass(eq=False)
class Note:
    # The id and the words of each version, oldest first.
    versions: list
    path: object = None
    imports: list = field(default_factory=list)
    is_forgotten: bool = False

    @property
    def id(self):
        return self.versions[-1][0]

    @property
    def words(self):
        return self.versions[-1][1]


class History:
    def __init__(self, stash, seed, folder):
        self.stash, self.random, self.folder = stash, random.Random(seed), folder
        self.numbers = count()
        self.notes, self.said, self.purged = [], set(), set()
        # The word of each fact that is forgotten and can be restored, by its id.
        self.forgotten = {}

    def fresh(self, number=1):
        words = [f"Zq{next(self.numbers):03}x" for _ in range(number)]
        self.said.update(words)
        return words

    def shown(self, note):
        gone = {*self.forgotten.values(), *self.purged}
        return [] if note.is_forgotten else [word for word in note.words if word not in gone]

    def pick(self, choices):
        return self.random.choice(choices) if choices else None

    def a_note(self, condition=lambda note: True):
        return self.pick([note for note in self.notes if self.shown(note) and condition(note)])

    async def remember(self, **more):
        words = self.fresh(self.random.randint(1, 2))
        if self.random.random() < 0.4 and (other := self.a_note()):
            words.insert(self.random.randint(0, 1), self.pick(self.shown(other)))
        self.notes.append(Note([(await self.stash.remember(text_of(words), **more), words)]))

    async def replace(self):
        if note := self.a_note():
            await self.remember(replaces=[note.id])

    async def consolidate(self, redo=False):
        assert (await drain(self.stash, redo=redo) or {"errors": []})["errors"] == []
        shown = {word for note in self.notes for word in self.shown(note)}
        assert shown <= words_in(await self.facts(include_history=True))
        assert words_in(await self.facts()) <= shown
        if word := self.pick(sorted(shown)):
            assert word in words_in(await self.stash.call("recall", query=word))

    async def redo(self):
        await self.consolidate(redo=True)

    async def correct(self):
        if note := self.a_note(lambda note: not note.path):
            shown = self.shown(note)
            typed = self.random.sample(shown, self.random.randint(0, len(shown))) + self.fresh()
            reply = await self.stash.call("correct", id=note.id, content=text_of(typed))
            note.versions.append((reply["id"], typed + [w for w in note.words if w not in shown]))

    async def facts(self, **arguments):
        return await self.stash.call("query_facts", limit=1000, **arguments)

    async def forget_fact(self):
        if fact := self.pick(await self.facts()):
            await self.stash.call("forget", id=fact["id"])
            self.forgotten[fact["id"]] = fact["value"]

    async def forget_note(self):
        if note := self.a_note():
            await self.stash.call("forget", id=note.id)
            note.is_forgotten = True

    def a_root(self):
        return self.pick([*self.forgotten, *(note for note in self.notes if note.is_forgotten)])

    async def restore(self):
        if root := self.a_root():
            try:
                await self.stash.call("restore", id=getattr(root, "id", root))
            except ConflictError:
                # It rests on another forgetting: of its episode, or of all of its own words.
                words = root.words if isinstance(root, Note) else [self.forgotten[root]]
                if isinstance(root, Note):
                    assert {*self.forgotten.values(), *self.purged}.issuperset(words)
                else:
                    hidden = [note for note in self.notes if not self.shown(note)]
                    assert words[0] in words_in([note.versions for note in hidden])
                return
            if isinstance(root, Note):
                root.is_forgotten = False
            else:
                del self.forgotten[root]

    async def purge(self):
        if root := self.a_root():
            await self.stash.call("purge", id=getattr(root, "id", root))
            if isinstance(root, Note):
                self.notes.remove(root)
            else:
                self.purged.add(self.forgotten.pop(root))

    async def import_note(self):
        """A new file, or one that has gained a sentence and still has all that was forgotten."""
        note = self.a_note(lambda note: note.path) if self.random.random() < 0.7 else None
        words = [*(note.words if note else ()), *self.fresh(1 if note else 2)]
        path = note.path if note else self.folder / f"{len(self.said)}.md"
        path.write_text(text_of(words))
        entry = await import_path(self.stash, path)
        if not note:
            self.notes.append(note := Note([], path))
        [(newest,)] = await execute(self.stash, "SELECT max(id) FROM stash.episodes")
        note.versions.append((newest, words))
        note.imports.append(entry["id"])

    async def roll_back(self):
        if note := self.a_note(lambda note: note.imports):
            await self.stash.call("rollback", id=note.imports.pop())
            note.versions.pop()
            if not note.versions:
                self.notes.remove(note)

    async def check(self):
        restorable = {entry["id"] for entry in await self.stash.call("list_forgotten", limit=1000)}
        held = words_in([note.versions for note in self.notes])
        for root in self.forgotten.keys() - restorable:
            # It was erased with the last episode that it cited.
            self.purged.add(self.forgotten.pop(root))
        listed = await self.stash.call("list_episodes", limit=1000)
        expected = {note.id: set(self.shown(note)) for note in self.notes if self.shown(note)}
        assert {e["id"]: words_in(e) for e in listed if words_in(e)} == expected

        may_show = words_in([note.versions for note in self.notes if not note.is_forgotten])
        may_show -= {*self.forgotten.values(), *self.purged}
        readable = "SELECT content FROM stash.live UNION SELECT s.quote FROM stash.live_sources s"
        assert words_in(await execute(self.stash, readable)) <= may_show
        return self.purged | (self.said - held)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FORGETTING_HISTORIES", 3))))
async def test_what_is_shown_and_what_is_erased_follow_the_model(database_url, tmp_path, seed):
    weights = {"remember": 3, "consolidate": 4, "correct": 3, "replace": 1, "forget_fact": 4}
    weights |= {
        "forget_note": 2,
        "restore": 3,
        "purge": 2,
        "import_note": 2,
        "roll_back": 1,
        "redo": 1,
    }
    async with open_stash(database_url, local_judge=False) as stash:
        history, erased = History(stash, seed, tmp_path), set()
        steps = history.random.choices(list(weights), list(weights.values()), k=STEPS)
        for step in ["remember", "import_note", "consolidate", *steps, "redo"]:
            print(step, history.notes, history.forgotten)
            await getattr(history, step)()
            for word in (now_erased := await history.check()) - erased:
                assert tables_holding(database_url, word) == []
            erased = now_erased
        assert not erased & words_in(await stash.call("export_pack"))
