"""The reasoner that needs no language model: English, and conservative."""
