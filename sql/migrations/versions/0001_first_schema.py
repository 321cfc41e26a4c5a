"""The first schema."""

from alembic import op

from stash.database.migrations import run_folder

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_folder(op.get_bind(), revision)
