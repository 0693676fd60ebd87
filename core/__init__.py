"""Plain types, specs and functions: no process, socket or side effect at import."""
