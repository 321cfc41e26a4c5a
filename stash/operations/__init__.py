"""What callers can do, in a module for each family of operations."""
