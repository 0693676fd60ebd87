from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table_schema="store",
)
with context.begin_transaction():
    context.run_migrations()
