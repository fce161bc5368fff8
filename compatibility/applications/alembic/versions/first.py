import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "first"
down_revision = None


def upgrade() -> None:
    account = op.create_table(
        "account",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("email", sa.String(60), nullable=False, unique=True, comment="for logging in"),
        sa.Column("name", sa.String(60), nullable=False, index=True),
        sa.Column("born", sa.String(10)),
        sa.Column("salary", sa.Numeric(10, 2), nullable=False, server_default="0"),
        sa.Column("profile", JSONB),
        sa.Column("phones", ARRAY(sa.Text)),
        sa.CheckConstraint("salary >= 0", name="paid"),
    )
    op.bulk_insert(account, [{"email": "hush.root@example.test", "name": "Root Hush", "born": "1961-02-03"}])


def downgrade() -> None:
    op.drop_table("account")
