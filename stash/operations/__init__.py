"""What callers can do: a module per family, and the one registry."""
