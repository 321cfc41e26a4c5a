"""The connection pool, migrations, backups and the PostgreSQL server that Stash runs itself."""
