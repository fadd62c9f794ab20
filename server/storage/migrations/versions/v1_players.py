"""Where each player was."""

from alembic import op
from sqlalchemy import Column, Double, String

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "players",
        Column("world", String, primary_key=True),
        Column("key", String, primary_key=True),
        Column("place", String, nullable=False),
        *(Column(name, Double, nullable=False) for name in ("x", "y", "z", "facing")),
    )
