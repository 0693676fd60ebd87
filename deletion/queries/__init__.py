"""The SQL of a deletion: selecting what to delete, removing its rows, and erasing their bytes."""
