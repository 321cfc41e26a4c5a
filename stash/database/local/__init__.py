"""Stash's own PostgreSQL, for when no DSN is set."""
