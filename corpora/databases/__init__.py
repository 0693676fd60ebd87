"""Reading a corpus from a SQL query on the user's own database.

`query.py` streams the rows, and `mirror.py` keeps them in the workspace as Parquet files, which
then take the same steps as any other files. `fetching.py` decides which rows to ask for.
"""
