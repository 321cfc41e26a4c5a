"""The stages of consolidation, a module each."""
