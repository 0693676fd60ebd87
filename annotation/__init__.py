"""Getting labels from people: samples, assignments, sheets and votes."""
