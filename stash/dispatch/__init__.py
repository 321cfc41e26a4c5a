"""The path from a call on any interface to its operation: registry, scope, validation, limits."""
