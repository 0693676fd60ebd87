"""Removing items from the corpus versions that stay, and renumbering the remaining ones."""

from .selection import Selection

_DELETED_ITEMS = "SELECT items.* FROM store.items JOIN selected_items USING (version_id, position)"
_SHRUNK_SAMPLES = f"""
    SELECT id, evaluations.version_id, detector, detector_id, status, requested_at,
           n - count(*) FILTER (WHERE sample_place BETWEEN 1 AND n) AS new_n,
           unlabelled - count(*) FILTER (WHERE sample_place BETWEEN -unlabelled AND -1) AS new_unlabelled
    FROM store.evaluations JOIN ({_DELETED_ITEMS}) AS gone USING (version_id)
    WHERE version_id = ANY (:versions) AND id NOT IN (TABLE selected_evaluations)
    GROUP BY id
"""
"""The evaluations of versions that lose items, with their sample sizes after the deletion."""


def select_redundant_evaluations(selection: Selection) -> None:
    """Select the evaluations whose sample becomes empty, or equal to that of another evaluation."""
    selection.add(
        "evaluations",
        f"""
        SELECT id FROM (
            SELECT *, row_number() OVER (
                PARTITION BY version_id, detector, detector_id, new_n, new_unlabelled
                ORDER BY status = 'published' DESC, requested_at DESC
            ) AS place FROM ({_SHRUNK_SAMPLES}) AS shrunk
        ) AS ranked WHERE place > 1 OR new_n + new_unlabelled = 0
        """,
        versions=list(selection.training_hashes),
    )


def remove_items(selection: Selection) -> None:
    """Remove the selected items from each version that stays, and update its counts and hashes."""
    for version_id, training_hash in selection.training_hashes.items():
        values = {
            "version": version_id,
            "versions": [version_id],
            "training_hash": training_hash,
            "content_hash": selection.content_hashes.get(version_id),
        }
        for statement in _STATEMENTS:
            selection.execute(statement, **values)


# A number under a unique constraint is first made negative, so that no two rows clash meanwhile.
_STATEMENTS = [
    # Record the digests of the texts that the corpus loses.
    f"""
    INSERT INTO store.deleted_texts
    SELECT corpus, digest FROM ({_DELETED_ITEMS}) AS gone JOIN store.texts ON texts.id = text_id
    JOIN store.corpus_versions ON corpus_versions.id = version_id
    WHERE version_id = :version ON CONFLICT DO NOTHING
    """,
    # Shrink the samples of the evaluations.
    f"""
    UPDATE store.evaluations SET n = -1 - new_n, unlabelled = new_unlabelled
    FROM ({_SHRUNK_SAMPLES}) AS shrunk WHERE shrunk.id = evaluations.id
    """,
    "UPDATE store.evaluations SET n = -1 - n WHERE n < 0",
    # Delete the items and their votes.
    f"""
    DELETE FROM store.votes WHERE version_id = :version
      AND (version_id, item_id) IN (SELECT version_id, item_id FROM ({_DELETED_ITEMS}) AS gone)
    """,
    """DELETE FROM store.items
    WHERE version_id = :version AND (version_id, position) IN (TABLE selected_items)""",
    # Close the gaps in the positions, the sampling order and the group numbers.
    """
    WITH placed AS (
        SELECT position, duplicate_group, text_group,
               row_number() OVER (ORDER BY position) AS new_position,
               sign(sample_place) * row_number() OVER (
                   PARTITION BY sign(sample_place) ORDER BY abs(sample_place)
               ) AS new_place
        FROM store.items WHERE version_id = :version
    ), grouped AS (
        SELECT *, min(new_position) OVER (PARTITION BY duplicate_group) AS first_duplicate,
               min(new_position) OVER (PARTITION BY text_group) AS first_of_group
        FROM placed
    )
    UPDATE store.items
    SET (position, sample_place, duplicate_group, text_group)
        = (-new_position, new_place, first_duplicate, first_of_group)
    FROM grouped WHERE version_id = :version AND items.position = grouped.position
    """,
    "UPDATE store.items SET position = -position WHERE version_id = :version",
    # Update the version. Its content hash must stay unique within its corpus.
    """
    UPDATE store.corpus_versions
    SET (texts, scored_texts, labelled_texts, groups) = (
            SELECT count(*), count(sample_place), count(*) FILTER (WHERE sample_place > 0),
                   count(DISTINCT text_group)
            FROM store.items WHERE version_id = :version
        ),
        training_hash = :training_hash,
        content_hash = CASE WHEN NOT EXISTS (
            SELECT FROM store.corpus_versions AS other
            WHERE other.corpus = corpus_versions.corpus AND other.content_hash = :content_hash
        ) THEN coalesce(:content_hash, content_hash) ELSE content_hash END
    WHERE id = :version
    """,
]
