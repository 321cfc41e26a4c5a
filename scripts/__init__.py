"""Tools for working on Stash."""
