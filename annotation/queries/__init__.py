"""The SQL that reads and stores populations, draws, returned sheets and labels."""
