"""Deleting the selected rows and all that depends on them, and keeping the journal of deletions."""

from sqlalchemy import select

from ...db import tables
from ...db.connection import query, transaction
from ..request import DeletionRequest, PendingCleanup
from .item_removal import remove_items, select_redundant_evaluations
from .selection import AFFECTED_MEASUREMENTS, AFFECTED_VERSIONS, Selection


def delete_rows(selection: Selection, cleanup: PendingCleanup, run_ids: list[str]) -> None:
    """Delete the selected rows in the transaction that selected them, and record the deletion.

    Args:
        selection: What to delete.
        cleanup: What is left to do after the commit. It is recorded in `store.deletions`.
        run_ids: The runs whose parameters, outcomes and errors are to be blanked.
    """
    select_redundant_evaluations(selection)
    _remove_measurements(selection)
    _remove_results(selection)
    _remove_answers(selection)
    _remove_detectors(selection)
    selection.execute("DELETE FROM store.students WHERE name IN (TABLE selected_students)")
    selection.execute("DELETE FROM store.lessons WHERE version_id IN (TABLE selected_versions)")
    remove_items(selection)
    _remove_quotations(selection)
    _remove_corpora(selection)
    _remove_added_labels(selection)
    selection.execute(
        """
        UPDATE store.runs
        SET parameters = '{}', outcome = NULL, error = regexp_replace(error, '.*', 'Deleted.')
        WHERE id = ANY (CAST(:runs AS uuid[]))
        """,
        runs=run_ids,
    )
    journal_entry = tables.deletions.insert().values(
        request=selection.request.model_dump(mode="json"), remains=cleanup.model_dump(mode="json")
    )
    selection.connection.execute(journal_entry)


def _remove_measurements(selection: Selection) -> None:
    parts = [table for table in tables.metadata.tables.values() if "measurement_id" in table.c]
    for table in parts:
        selection.execute(
            f"DELETE FROM store.{table.name} WHERE measurement_id IN ({AFFECTED_MEASUREMENTS})"
        )
    selection.execute(f"DELETE FROM store.measurements WHERE id IN ({AFFECTED_MEASUREMENTS})")


def _remove_results(selection: Selection) -> None:
    """Delete the selected evaluations, and mark each leaderboard that changes to be scored again."""
    changed_versions = f"""{AFFECTED_VERSIONS} UNION
        SELECT version_id FROM store.evaluations JOIN selected_evaluations USING (id)"""
    changed_evaluations = (
        f"SELECT id FROM store.evaluations WHERE version_id IN ({changed_versions})"
    )
    selection.execute(
        f"DELETE FROM store.differences WHERE evaluation_a IN ({changed_evaluations})"
    )
    selection.execute(
        f"DELETE FROM store.subset_scores WHERE evaluation_id IN ({changed_evaluations})"
    )
    selection.execute(f"DELETE FROM store.boards WHERE version_id IN ({changed_versions})")
    selection.execute(
        f"UPDATE store.evaluations SET scored = false WHERE version_id IN ({changed_versions})"
    )
    selection.execute(f"""
        UPDATE store.evaluations SET reason = NULL
        WHERE version_id IN ({AFFECTED_VERSIONS}) AND status = 'pending'
    """)
    selection.execute(
        "INSERT INTO store.stamps VALUES ('outdated', 'deletion') ON CONFLICT DO NOTHING"
    )
    references = {
        "emotion_counts": ("evaluation_id",),
        "confusion_counts": ("evaluation_id",),
        "scores": ("evaluation_id",),
        "leaks": ("evaluation_id",),
        "validations": ("evaluation_id",),
        "drift_tests": ("evaluation_id",),
        "changes": ("evaluation_id", "previous_id"),
        "item_differences": ("evaluation_a", "evaluation_b"),
        "evaluations": ("id",),
    }
    for table, columns in references.items():
        for column in columns:
            selection.execute(
                f"DELETE FROM store.{table} WHERE {column} IN (TABLE selected_evaluations)"
            )


def _remove_answers(selection: Selection) -> None:
    """Blank the selected LLM answers but keep their cost, so that the runs' spending still adds up."""
    selection.execute(
        "DELETE FROM store.attempts WHERE (corpus, subject, answer_key) IN (TABLE selected_attempts)"
    )
    selection.execute("""
        UPDATE store.answers
        SET key = uuid_send(gen_random_uuid()), prompt = '', parameters = '{}', text = '',
            reasoning = NULL, likelihoods = NULL
        WHERE key IN (TABLE selected_answers)
    """)


def _remove_detectors(selection: Selection) -> None:
    for table in ("predictions", "batches", "trainings"):
        selection.execute(
            f"DELETE FROM store.{table} WHERE detector_id IN (TABLE selected_detectors)"
        )
    selection.execute("DELETE FROM store.detectors WHERE id IN (TABLE selected_detectors)")


def _remove_quotations(selection: Selection) -> None:
    """Remove the annotators' notes and the codebooks' examples that quote a selected text."""
    quotes = selection.quotes
    notes = selection.execute("SELECT id, note FROM store.responses WHERE note IS NOT NULL")
    quoting_ids = [response_id for response_id, note in notes if quotes.found_in_message(note)]
    selection.execute(
        "UPDATE store.responses SET note = NULL WHERE id = ANY (:quoting)", quoting=quoting_ids
    )
    for codebook_id, content in selection.execute("SELECT id, content FROM store.codebooks").all():
        for category in content["categories"]:
            examples = category["examples"]
            category["examples"] = [each for each in examples if not quotes.found_in_data(each)]
        selection.connection.execute(
            tables.codebooks.update().filter_by(id=codebook_id).values(content=content)
        )


def _remove_corpora(selection: Selection) -> None:
    """Delete the selected texts and versions, with their frames and predictions."""
    frames = f"SELECT id FROM store.frames WHERE version_id IN ({AFFECTED_VERSIONS})"
    for table in ("frame_nodes", "frame_edges", "frame_emotions"):
        selection.execute(f"DELETE FROM store.{table} WHERE frame_id IN ({frames})")
    selection.execute(f"DELETE FROM store.frames WHERE id IN ({frames})")
    for table in ("predictions", "leaks", "drift_texts"):
        selection.execute(f"DELETE FROM store.{table} WHERE text_id IN (TABLE selected_texts)")
    selection.execute("DELETE FROM store.texts WHERE id IN (TABLE selected_texts)")

    # A model that stays was trained on texts that another version holds too, so it moves to that one.
    for table, column in (("trainings", "version_id"), ("evaluations", "teacher_version_id")):
        selection.execute(f"""
            UPDATE store.{table} SET {column} = (
                SELECT min(id) FROM store.corpus_versions
                WHERE training_hash = spec ->> 'training_data' AND id NOT IN (TABLE selected_versions)
            )
            FROM store.detectors WHERE detectors.id = detector_id AND {column} IN ({AFFECTED_VERSIONS})
        """)
    # Leaks from a corpus that is gone can no longer be counted, so they are unknown.
    selection.execute("""
        UPDATE store.evaluations SET declared_versions = NULL
        WHERE declared_versions && ARRAY(SELECT id::int FROM selected_versions)
    """)
    batches = "SELECT id FROM store.drift_batches WHERE version_id IN (TABLE selected_versions)"
    for table in ("drift_tests", "drift_texts"):
        selection.execute(f"DELETE FROM store.{table} WHERE batch_id IN ({batches})")
    for table in ("batches", "drift_batches", "validations", "corpora"):
        selection.execute(
            f"DELETE FROM store.{table} WHERE version_id IN (TABLE selected_versions)"
        )
    selection.execute("DELETE FROM store.corpus_versions WHERE id IN (TABLE selected_versions)")


def _remove_added_labels(selection: Selection) -> None:
    """Delete the labels and samples of texts that no version of their corpus holds any longer."""
    is_gone = """NOT EXISTS (
        SELECT FROM store.item_rows JOIN store.corpus_versions AS versions USING (corpus_id)
        WHERE (versions.corpus, item_rows.text_id) = ({}.corpus, own.text_id)
    )"""
    selection.execute(f"DELETE FROM store.labels AS own WHERE {is_gone.format('own')}")
    for table in ("responses", "drawn_texts"):
        selection.execute(f"""
            DELETE FROM store.{table} AS own USING store.draws
            WHERE draws.id = draw_id AND {is_gone.format("draws")}
        """)
    of_no_corpus = "corpus NOT IN (SELECT corpus FROM store.corpus_versions)"
    for table in ("draw_chances", "links"):
        selection.execute(
            f"DELETE FROM store.{table} USING store.draws WHERE id = draw_id AND {of_no_corpus}"
        )
    for table in ("draws", "codebooks", "sheets", "deleted_texts", "test_times"):
        selection.execute(f"DELETE FROM store.{table} WHERE {of_no_corpus}")


def unfinished_deletions() -> list[tuple[int, DeletionRequest, PendingCleanup]]:
    """Return the id, request and pending clean-up of each deletion in the journal, oldest first."""
    with transaction() as connection:
        rows = connection.execute(select(tables.deletions).order_by("id"))
        return [
            (row.id, DeletionRequest(**row.request), PendingCleanup(**row.remains)) for row in rows
        ]


def mark_finished(deletion_id: int) -> None:
    """Remove a deletion from the journal, once its clean-up is done."""
    query("DELETE FROM store.deletions WHERE id = :id", id=deletion_id)
