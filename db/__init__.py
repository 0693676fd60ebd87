"""The warehouse: tables, views, queries and the embedded server."""
