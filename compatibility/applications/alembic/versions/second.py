import sqlalchemy as sa
from alembic import op

revision = "second"
down_revision = "first"


def upgrade() -> None:
    # This makes the table again under another name, copies the rows, drops the old one and renames the new.
    with op.batch_alter_table("account", recreate="always") as account:
        account.alter_column("email", type_=sa.String(120))
        account.alter_column("name", type_=sa.Text)
        account.add_column(sa.Column("surname", sa.String(40)))
    op.execute("SELECT setval(pg_get_serial_sequence('account', 'id'), max(id)) FROM account")
    op.execute("UPDATE account SET surname = split_part(name, ' ', 2)")
    op.alter_column("account", "born", type_=sa.Date, postgresql_using="born::date")
    op.add_column("account", sa.Column("token", sa.Uuid, nullable=False, server_default=sa.func.gen_random_uuid()))
    op.create_index("account_email_lower", "account", [sa.text("lower(email)")], unique=True)
    op.create_table(
        "payment",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("payer", sa.String(120), sa.ForeignKey("account.email", ondelete="CASCADE"), nullable=False),
        sa.Column("amount", sa.Integer, nullable=False),
    )


def downgrade() -> None:
    op.drop_table("payment")
    op.drop_index("account_email_lower")
    op.alter_column("account", "born", type_=sa.String(10))
    op.drop_column("account", "token")
    op.drop_column("account", "surname")
