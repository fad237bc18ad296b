"""Alembic runs this file for each command, on the connection that `config` gave it."""

from alembic import context

if __name__ == "env_py":  # Alembic's name for it; a plain import does nothing
    given = context.config.attributes
    context.configure(
        connection=given["connection"],
        target_metadata=given["tables"],
        render_as_batch=True,
        **given.get("drafting", {}),
    )
    context.run_migrations()
