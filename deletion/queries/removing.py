"""Removes the rows that are marked, in the transaction that marked them."""

from sqlalchemy import select

from ...db import tables
from ...db.connection import query, transaction
from ..request import DeletionRequest, Remains
from .marking import MEASUREMENTS, Marked
from .shrinking import mark_needless_samples, shrink_versions

_TOUCHED = "SELECT version_id FROM doomed_items"


def remove(marked: Marked, remains: Remains, run_ids: list[str]) -> None:
    mark_needless_samples(marked)
    _remove_measurements(marked)
    _remove_results(marked)
    _remove_answers(marked)
    _remove_detectors(marked)
    marked.run("DELETE FROM store.students WHERE name IN (TABLE doomed_students)")
    marked.run("DELETE FROM store.lessons WHERE version_id IN (TABLE doomed_versions)")
    shrink_versions(marked)
    _remove_corpora(marked)
    _remove_added_labels(marked)
    marked.run(
        """
        UPDATE store.runs
        SET parameters = '{}', outcome = NULL, error = regexp_replace(error, '.*', 'Deleted.')
        WHERE id = ANY (CAST(:runs AS uuid[]))
        """,
        runs=run_ids,
    )
    fields = {"request": marked.request, "remains": remains}
    journal = {name: spec.model_dump(mode="json") for name, spec in fields.items()}
    marked.connection.execute(tables.deletions.insert().values(journal))


def _remove_measurements(marked: Marked) -> None:
    for table in ("shares", "annotator_shares", "share_tests"):
        marked.run(f"DELETE FROM store.{table} WHERE measurement_id IN ({MEASUREMENTS})")
    marked.run(f"DELETE FROM store.measurements WHERE id IN ({MEASUREMENTS})")


def _remove_results(marked: Marked) -> None:
    """Each leaderboard that loses a text or a member is marked to be scored again."""
    changed = f"""{_TOUCHED} UNION
        SELECT version_id FROM store.evaluations JOIN doomed_evaluations USING (id)"""
    on_changed = f"SELECT id FROM store.evaluations WHERE version_id IN ({changed})"
    marked.run(f"DELETE FROM store.differences WHERE evaluation_a IN ({on_changed})")
    marked.run(f"DELETE FROM store.subset_scores WHERE evaluation_id IN ({on_changed})")
    marked.run(f"DELETE FROM store.boards WHERE version_id IN ({changed})")
    marked.run(f"UPDATE store.evaluations SET scored = false WHERE version_id IN ({changed})")
    marked.run(
        f"UPDATE store.evaluations SET reason = NULL WHERE version_id IN ({_TOUCHED}) AND status = 'pending'"
    )
    marked.run("INSERT INTO store.stamps VALUES ('outdated', 'deletion') ON CONFLICT DO NOTHING")
    references = {
        **dict.fromkeys(("emotion_counts", "confusion_counts", "scores"), ("evaluation_id",)),
        **dict.fromkeys(("leaks", "validations"), ("evaluation_id",)),
        "changes": ("evaluation_id", "previous_id"),
        "item_differences": ("evaluation_a", "evaluation_b"),
        "evaluations": ("id",),
    }
    for table, columns in references.items():
        for column in columns:
            marked.run(f"DELETE FROM store.{table} WHERE {column} IN (TABLE doomed_evaluations)")


def _remove_answers(marked: Marked) -> None:
    """Only what each one cost stays, so that the runs' spending still adds up."""
    marked.run(
        "DELETE FROM store.attempts WHERE (corpus, subject, answer_key) IN (TABLE doomed_attempts)"
    )
    marked.run("""
        UPDATE store.answers
        SET key = uuid_send(gen_random_uuid()), prompt = '', parameters = '{}', text = '',
            reasoning = NULL, likelihoods = NULL
        WHERE key IN (TABLE doomed_answers)
    """)


def _remove_detectors(marked: Marked) -> None:
    for table in ("predictions", "batches", "trainings"):
        marked.run(f"DELETE FROM store.{table} WHERE detector_id IN (TABLE doomed_detectors)")
    marked.run("DELETE FROM store.detectors WHERE id IN (TABLE doomed_detectors)")


def _remove_corpora(marked: Marked) -> None:
    frames = f"SELECT id FROM store.frames WHERE version_id IN ({_TOUCHED})"
    for table in ("frame_nodes", "frame_edges", "frame_emotions"):
        marked.run(f"DELETE FROM store.{table} WHERE frame_id IN ({frames})")
    marked.run(f"DELETE FROM store.frames WHERE id IN ({frames})")
    for table in ("predictions", "leaks"):
        marked.run(f"DELETE FROM store.{table} WHERE text_id IN (TABLE doomed_texts)")
    marked.run("DELETE FROM store.texts WHERE id IN (TABLE doomed_texts)")

    # A model that stays was trained on what another corpus holds too, and is now that one's.
    for table, column in (("trainings", "version_id"), ("evaluations", "teacher_version_id")):
        marked.run(f"""
            UPDATE store.{table} SET {column} = (
                SELECT min(id) FROM store.corpus_versions
                WHERE training_hash = spec ->> 'training_data' AND id NOT IN (TABLE doomed_versions)
            )
            FROM store.detectors WHERE detectors.id = detector_id AND {column} IN ({_TOUCHED})
        """)
    # Leaks from a corpus that is gone can no longer be counted, so they are unknown.
    marked.run("""
        UPDATE store.evaluations SET declared_versions = NULL
        WHERE declared_versions && ARRAY(SELECT id::int FROM doomed_versions)
    """)
    for table in ("items", "votes", "batches", "validations", "corpora"):
        marked.run(f"DELETE FROM store.{table} WHERE version_id IN (TABLE doomed_versions)")
    marked.run("DELETE FROM store.corpus_versions WHERE id IN (TABLE doomed_versions)")


def _remove_added_labels(marked: Marked) -> None:
    """Those of the texts that no version of their corpus holds any longer."""
    is_gone = """NOT EXISTS (
        SELECT FROM store.items JOIN store.corpus_versions AS versions ON versions.id = version_id
        WHERE (versions.corpus, items.text_id) = ({}.corpus, own.text_id)
    )"""
    marked.run(f"DELETE FROM store.labels AS own WHERE {is_gone.format('own')}")
    marked.run(f"""
        DELETE FROM store.drawn_texts AS own USING store.draws
        WHERE draws.id = draw_id AND {is_gone.format("draws")}
    """)
    of_no_corpus = "corpus NOT IN (SELECT corpus FROM store.corpus_versions)"
    marked.run(
        f"DELETE FROM store.draw_chances USING store.draws WHERE id = draw_id AND {of_no_corpus}"
    )
    for table in ("draws", "sheets", "deleted_texts"):
        marked.run(f"DELETE FROM store.{table} WHERE {of_no_corpus}")


def unfinished() -> list[tuple[int, DeletionRequest, Remains]]:
    with transaction() as connection:
        rows = connection.execute(select(tables.deletions).order_by("id"))
        return [(row.id, DeletionRequest(**row.request), Remains(**row.remains)) for row in rows]


def mark_finished(deletion_id: int) -> None:
    query("DELETE FROM store.deletions WHERE id = :id", id=deletion_id)
