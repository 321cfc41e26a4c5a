"""PostgreSQL access, a module per kind of record."""
