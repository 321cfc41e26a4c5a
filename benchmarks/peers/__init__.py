"""Stash beside Mem0 and Hindsight: the same work for each, in one run."""
