from tests.support.consolidation import reasoned  # noqa: F401
