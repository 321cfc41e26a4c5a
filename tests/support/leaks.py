"""Where a word can still be found."""

from tests.support.postgres import execute

READS = [
    ("recall", {"query": "vault phrase", "include_history": True}),
    ("briefing", {"query": "vault phrase"}),
    ("list_episodes", {"include_history": True}),
    ("query_facts", {"include_history": True}),
    ("query_relationships", {}),
    ("list_contradictions", {"include_resolved": True}),
    ("list_claims", {}),
    ("list_goals", {}),
    ("list_hypotheses", {}),
    ("query_patterns", {}),
    ("query_graph", {}),
    ("export_pack", {}),
]


async def shown_anywhere(stash, word):
    results = [(name, await stash.call(name, **arguments)) for name, arguments in READS]
    return [name for name, result in results if word.lower() in str(result).lower()]


def tables_holding(database_url, word):
    tables = execute(database_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'stash'")
    holds = "SELECT '{0}' FROM stash.{0} t WHERE t::text ILIKE %(word)s"
    every = " UNION ".join(holds.format(name) for (name,) in tables)
    return [name for (name,) in execute(database_url, every, {"word": f"%{word}%"})]
