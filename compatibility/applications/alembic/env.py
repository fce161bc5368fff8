from alembic import context

from models import Base

context.configure(context.config.attributes["connection"], target_metadata=Base.metadata, compare_server_default=True)
with context.begin_transaction():
    context.run_migrations()
