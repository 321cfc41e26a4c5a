"""Packs: the records of some namespaces as one verifiable file."""
