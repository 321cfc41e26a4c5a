"""Labelled examples, paired in the way that the worker pairs stored notes."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.note_streams import read_streams, read_table
from stash.home import cache_folder
from stash.providers.local_embedder import LocalEmbedder
from stash.recall import likeness

DATA = Path(__file__).parent / "data"
# These streams choose the thresholds, so they are kept out of training.
VALIDATION = ("-10", "agent-08", "talk-08")
_NOMINATED = 4


class Pair(NamedTuple):
    old: str
    new: str
    outdates: bool
    # The older note's place among the nearest, from 0.
    rank: int = 0


class Single(NamedTuple):
    text: str
    label: str


_embed = likeness.embedder(LocalEmbedder(cache_folder()))


def streams(validation):
    every = read_streams(DATA / "streams")
    return [stream for stream in every if stream.name.endswith(VALIDATION) == validation]


def pairs(validation):
    found = [pair for stream in streams(validation) for pair in _pairs_of(stream, validation)]
    if not validation:
        found += [
            Pair(row["older"], row["newer"], row["relation"] in ("replaces", "conflicts"))
            for row in read_table(DATA / "pairs.tsv")
        ]
    return found


def singles(validation):
    rows = read_table(DATA / "standing.tsv")
    found = [
        Single(row["text"], row["label"])
        for place, row in enumerate(rows)
        if (place % 10 == 0) == validation
    ]
    chatter = (note for s in streams(validation) for note in s.notes if note.kind == "chatter")
    return found + [
        Single(sentence.text, "none")
        for note in chatter
        for sentence in likeness.statements(note.text)
    ]


def _pairs_of(stream, nominated_only):
    for place, new in enumerate(stream.notes):
        alike = [
            likeness.between(_embed(old.text), _embed(new.text)) for old in stream.notes[:place]
        ]
        nearest = sorted(range(place), key=lambda at: -alike[at])[:_NOMINATED]
        ranks = {at: rank for rank, at in enumerate(nearest) if alike[at] >= likeness.NEAR}
        if not nominated_only:
            ranks |= dict.fromkeys(new.outdates[-2:], 0)
        for at, rank in ranks.items():
            old = stream.notes[at]
            found = likeness.pairings(old.text, new.text, _embed)
            if at in new.outdates:
                yield from _outdated(old, new, new.outdates.index(at), found, rank)
            elif at not in stream.outdated_by(place):
                yield from (Pair(each.old.text, each.context, False, rank) for each in found)


def _outdated(old, new, number, found, rank):
    """Where the labels do not name the sentences, the most alike are taken to be meant."""
    was = [s for s in likeness.statements(old.text) if new.now and new.was[number] in s.text]
    now = [s for s in likeness.statements(new.text) if new.now and new.now in s.text]
    if was and now:
        yield Pair(was[0].text, likeness.context(new.text, now[0]), True, rank)
        yield from (Pair(e.old.text, e.context, False, rank) for e in found if e.old != was[0])
    else:
        yield from (Pair(each.old.text, each.context, True, rank) for each in found[:1])
