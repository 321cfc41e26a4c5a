"""Streams of notes in time order, labelled with what each outdates, and questions about them."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

STREAMS = Path(__file__).parent / "streams"


class Note(NamedTuple):
    kind: str
    text: str
    # The places of the earlier notes that it outdates.
    outdates: list[int]
    # Where a stream has them: words from each outdated sentence, and from the one that tells.
    was: list[str]
    now: str


class Question(NamedTuple):
    text: str
    answer: int


@dataclass
class Stream:
    name: str
    notes: list[Note]
    questions: list[Question]

    def outdated_by(self, place):
        """All the notes that one outdates. A chain's last link need not list its first."""
        direct = self.notes[place].outdates
        return set(direct).union(*map(self.outdated_by, direct))


def read_table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_streams(folder):
    return [_read_stream(path) for path in sorted(Path(folder).glob("*.tsv"))]


def _read_stream(path):
    stream = Stream(path.stem, [], [])
    for row in read_table(path):
        text = row["text"].replace("\\n", "\n")
        places = [int(number) - 1 for number in row["outdates"].split(",") if number.strip()]
        if row["n"] == "Q":
            stream.questions.append(Question(text, places[0]))
        else:
            was = (row.get("was") or "").split(" | ")
            earlier = [place for place in places if place < len(stream.notes)]
            stream.notes.append(Note(row["kind"], text, earlier, was, row.get("now") or ""))
    return stream
