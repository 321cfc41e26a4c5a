"""Indexing, candidates, ranking and packing."""
