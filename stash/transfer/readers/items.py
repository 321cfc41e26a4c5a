"""An episode that was read from a file, with what the import needs to know about it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from stash.domain import paths
from stash.domain.episodes import NewEpisode

# What to do when the episode's ref already names other content.
IfChanged = Literal["correct", "keep", "refuse"]

# The first line of a file of items, which is how the command line sends a server what it read.
ITEMS_HEADER = b'{"format":"stash-items","version":1}\n'


@dataclass(frozen=True, slots=True)
class Item:
    episode: NewEpisode
    if_changed: IfChanged
    # The file and line, for messages.
    place: str = ""
    # Below the namespace that the import goes to.
    namespace: str = paths.ROOT
    # The text opens with a paragraph that holds its file's name.
    titled: bool = False


ITEM = TypeAdapter(Item)
