"""Takes texts out of corpus versions that stay, and closes the gaps that they leave."""

from .marking import Marked

_GONE = "SELECT items.* FROM store.items JOIN doomed_items USING (version_id, position)"
_SHRUNK_SAMPLES = f"""
    SELECT id, evaluations.version_id, detector, detector_id, status, requested_at,
           n - count(*) FILTER (WHERE sample_place BETWEEN 1 AND n) AS new_n,
           unlabelled - count(*) FILTER (WHERE sample_place BETWEEN -unlabelled AND -1) AS new_unlabelled
    FROM store.evaluations JOIN ({_GONE}) AS gone USING (version_id)
    WHERE version_id = ANY (:versions) AND id NOT IN (TABLE doomed_evaluations)
    GROUP BY id
"""


def mark_needless_samples(marked: Marked) -> None:
    """Those that become empty, or the same as another."""
    marked.add(
        "evaluations",
        f"""
        SELECT id FROM (
            SELECT *, row_number() OVER (
                PARTITION BY version_id, detector, detector_id, new_n, new_unlabelled
                ORDER BY status = 'published' DESC, requested_at DESC
            ) AS place FROM ({_SHRUNK_SAMPLES}) AS shrunk
        ) AS ranked WHERE place > 1 OR new_n + new_unlabelled = 0
        """,
        versions=list(marked.training_hashes),
    )


def shrink_versions(marked: Marked) -> None:
    for version_id, training_hash in marked.training_hashes.items():
        values = {"version": version_id, "versions": [version_id], "training_hash": training_hash}
        values["content_hash"] = marked.content_hashes.get(version_id)
        for statement in _STATEMENTS:
            marked.run(statement, **values)


# Unique numbers pass through negative ones, so that no two rows meet on the way.
_STATEMENTS = [
    f"""
    INSERT INTO store.deleted_texts
    SELECT corpus, digest FROM ({_GONE}) AS gone JOIN store.texts ON texts.id = text_id
    JOIN store.corpus_versions ON corpus_versions.id = version_id
    WHERE version_id = :version ON CONFLICT DO NOTHING
    """,
    f"""
    UPDATE store.evaluations SET n = -1 - new_n, unlabelled = new_unlabelled
    FROM ({_SHRUNK_SAMPLES}) AS shrunk WHERE shrunk.id = evaluations.id
    """,
    "UPDATE store.evaluations SET n = -1 - n WHERE n < 0",
    f"""
    DELETE FROM store.votes WHERE version_id = :version
      AND (version_id, item_id) IN (SELECT version_id, item_id FROM ({_GONE}) AS gone)
    """,
    "DELETE FROM store.items WHERE version_id = :version AND (version_id, position) IN (TABLE doomed_items)",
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
