"""A detector as a folder that works in any workspace, or in none."""
