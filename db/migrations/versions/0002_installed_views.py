"""Records which views are ours, and what they were installed from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_VIEWS_OF_0001 = {
    "public": """
        annotator_agreement comparisons confusion_matrices corpora corpus_health corpus_history
        corpus_texts corpus_texts_history duplicate_texts emotion_metrics emotion_metrics_history
        evaluations family_differences fingerprint_distances fingerprint_gaps fingerprint_rates
        fingerprints frame_edges frame_emotions frame_nodes frames gold_labels gold_labels_history
        grouping_differences grouping_entropy label_balance leaderboard leaderboard_history
        lexicon_evidence llm_answers outcomes predictions predictions_history prompt_differences
        prompt_grid published_results rejections replication run_changes runs split_overlap
        trainings translation_comparisons translations validations view_columns votes
    """,
    "store": """
        board_members corpus_groupings current_evaluations current_frames emotion_scores
        generated_corpora item_checks live_confusion_counts live_emotion_counts live_runs
        long_scores overall_scores paired_tests prediction_checks scored_items shared_emotions
        speeds standings training_items
    """,
}


def upgrade() -> None:
    op.create_table(
        "stamps",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), nullable=False),
        schema="store",
    )
    installed = op.create_table(
        "installed_views",
        sa.Column("schema", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        schema="store",
    )
    if op.get_bind().scalar(sa.text("SELECT to_regclass('store.scored_items')")):
        rows = [
            {"schema": schema, "name": name}
            for schema, names in _VIEWS_OF_0001.items()
            for name in names.split()
        ]
        op.bulk_insert(installed, rows)
