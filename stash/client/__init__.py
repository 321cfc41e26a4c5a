"""The Python client, model wrappers and agent hooks."""
