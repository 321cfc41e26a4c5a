"""Updates between statements, standing statements, and what else release 0.2 stores."""

from alembic import op

from stash.database.migrations import run_folder

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_folder(op.get_bind(), revision)
