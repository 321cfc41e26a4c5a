"""Short notes such as an agent stores about a project. Invented, and the same on every run."""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice

NAMESPACE = "/measured"

_START = datetime(2024, 1, 1, tzinfo=UTC)
_SYLLABLES = [
    start + end for start in ("b", "d", "k", "t", "v") for end in ("an", "el", "is", "or")
]
_TOOLS = ["Redis", "Kafka", "Postgres", "Nginx", "Terraform", "Grafana", "RabbitMQ", "Vault"]
_NOTES = (
    "The {name} service uses {tool}.",
    "{person} owns the {name} service.",
    "The {name} service listens on port {number}.",
    "The {name} quota is {number} GB.",
    "{person} lives in {town}.",
    "{person} moved to {town}.",
    "The {name} backup failed because the {name} disk filled up.",
    "We migrated the {name} database to {town}.",
    "{person} prefers {tool} for new projects.",
    "Thanks, looking at ticket {number} now.",
)


def _name(number, length):
    syllables = []
    for _ in range(length):
        number, syllable = divmod(number, len(_SYLLABLES))
        syllables.append(_SYLLABLES[syllable])
    return "".join(syllables).capitalize()


def notes(count, start=0):
    """Arguments for `remember`. New names keep appearing, and old ones keep coming back."""
    for place in range(start, start + count):
        chance = random.Random(place)
        known = 5 + place // 5
        content = chance.choice(_NOTES).format(
            name=_name(chance.randrange(known), 4),
            person=_name(chance.randrange(known), 4) + "a",
            town=_name(chance.randrange(400), 2) + "by",
            tool=chance.choice(_TOOLS),
            number=chance.randrange(1000, 9999),
        )
        occurred_at = _START + timedelta(minutes=10 * place)
        yield {
            "content": content,
            "occurred_at": occurred_at.isoformat(),
            "session": f"s{place // 20}",
        }


def held(stash):
    return stash.call("stats", namespaces=NAMESPACE)["counts"]["episode"]


def store(stash, count):
    items = notes(count, held(stash))
    while batch := list(islice(items, 1000)):
        stash.call("remember_many", items=batch, namespace=NAMESPACE)


def grow(stash, size):
    """Store and consolidate notes until the namespace holds at least so many."""
    store(stash, size - held(stash))
    stash.consolidate()


def add_size_arguments(parser, sizes):
    parser.add_argument("--sizes", type=int, nargs="+", default=sizes)
    parser.add_argument("--home", help="keep the database here, and build on what it holds")
