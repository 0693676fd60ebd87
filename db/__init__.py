"""The warehouse: tables, views, migrations, connections, backups and the embedded server."""
