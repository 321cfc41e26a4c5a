"""Changes to memory that the operations and the worker share."""
