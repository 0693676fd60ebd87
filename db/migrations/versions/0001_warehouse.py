"""The warehouse's tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None
# Views are replaced after a migration, so a change to them needs a new revision. A test checks it.
views = "4766728ca964"


def upgrade() -> None:
    op.create_table(
        "detectors",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("spec", postgresql.JSONB(), nullable=False),
        sa.Column("emotions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("guesses", sa.Boolean(), nullable=False),
        sa.Column("per_item", sa.Boolean(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("clock_timestamp()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("identity"),
        schema="store",
    )
    op.create_table(
        "items",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("text_id", sa.BigInteger(), nullable=False),
        sa.Column("origin_text_id", sa.BigInteger(), nullable=False),
        sa.Column("occurrence", sa.Integer(), nullable=False),
        sa.Column("duplicate_group", sa.Integer(), nullable=False),
        sa.Column("draw", sa.Integer(), nullable=True),
        sa.Column("words", sa.Integer(), nullable=False),
        sa.Column("fold", sa.SmallInteger(), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("split", sa.Text(), nullable=True),
        sa.Column("gold", postgresql.ARRAY(sa.Boolean()), nullable=False),
        sa.Column("attributes", postgresql.JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("version_id", "position"),
        schema="store",
    )
    op.create_index("items_by_draw", "items", ["version_id", "draw"], unique=False, schema="store")
    op.create_index(
        "items_by_item_id", "items", ["version_id", "item_id"], unique=False, schema="store"
    )
    op.create_index("items_by_text", "items", ["text_id"], unique=False, schema="store")
    op.create_table(
        "predictions",
        sa.Column("text_id", sa.BigInteger(), nullable=False),
        sa.Column("detector_id", sa.Integer(), nullable=False),
        sa.Column("occurrence", sa.Integer(), nullable=False),
        sa.Column("scores", postgresql.ARRAY(sa.REAL()), nullable=True),
        sa.Column("predicted", postgresql.ARRAY(sa.Boolean()), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("evidence", postgresql.JSONB(), nullable=True),
        sa.Column("answer_key", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("detector_id", "text_id", "occurrence"),
        schema="store",
    )
    op.create_table(
        "published_results",
        sa.Column("reported_by", sa.Text(), nullable=False),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("detector", sa.Text(), nullable=False),
        sa.Column("emotion", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("paper_table", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("reported_by", "corpus", "detector", "emotion", "metric"),
        schema="store",
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("flow", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(), nullable=False),
        sa.Column("packages", postgresql.JSONB(), nullable=False),
        sa.Column("hardware", postgresql.JSONB(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column(
            "started_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("clock_timestamp()"),
            nullable=False,
        ),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        schema="store",
    )
    op.create_table(
        "texts",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
        schema="store",
    )
    op.create_table(
        "training_texts",
        sa.Column("detector_id", sa.Integer(), nullable=False),
        sa.Column("text_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("detector_id", "text_id"),
        schema="store",
    )
    op.create_table(
        "answers",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.Column("parameters", postgresql.JSONB(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("reasoning", sa.Text(), nullable=True),
        sa.Column("finish_reason", sa.Text(), nullable=False),
        sa.Column("likelihoods", postgresql.ARRAY(sa.Double()), nullable=True),
        sa.Column("prompt_tokens", sa.Integer(), nullable=False),
        sa.Column("completion_tokens", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("dollars", sa.Double(), nullable=True),
        sa.Column("nul_bytes_removed", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.PrimaryKeyConstraint("key"),
        schema="store",
    )
    op.create_index("answers_by_run", "answers", ["run_id"], unique=False, schema="store")
    op.create_table(
        "attempts",
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("answer_key", sa.LargeBinary(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("rejection", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.PrimaryKeyConstraint("corpus", "subject", "answer_key"),
        schema="store",
    )
    op.create_table(
        "corpus_versions",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("training_hash", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("emotions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("single_label", sa.Boolean(), nullable=False),
        sa.Column("has_neutral", sa.Boolean(), nullable=False),
        sa.Column("members", postgresql.JSONB(), nullable=False),
        sa.Column("is_sample", sa.Boolean(), nullable=False),
        sa.Column("label_origin", sa.Text(), nullable=False),
        sa.Column("credit", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("source", postgresql.JSONB(), nullable=False),
        sa.Column("texts", sa.Integer(), nullable=False),
        sa.Column("scored_texts", sa.Integer(), nullable=False),
        sa.Column("nul_bytes_removed", sa.Integer(), nullable=False),
        sa.Column("scored_split", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("parent_version_id", sa.Integer(), nullable=True),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("clock_timestamp()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["parent_version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("corpus", "content_hash"),
        sa.UniqueConstraint("corpus", "version"),
        schema="store",
    )
    op.create_table(
        "batches",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("detector_id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.Column("texts", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["detector_id"],
            ["store.detectors.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        schema="store",
    )
    op.create_table(
        "corpora",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.PrimaryKeyConstraint("name"),
        schema="store",
    )
    op.create_table(
        "evaluations",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("detector", sa.Text(), nullable=False),
        sa.Column("detector_id", sa.Integer(), nullable=False),
        sa.Column("n", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("readable_texts", sa.Integer(), nullable=True),
        sa.Column("leaked_texts", sa.Integer(), nullable=True),
        sa.Column("tokens", sa.BigInteger(), nullable=True),
        sa.Column("dollars", sa.Double(), nullable=True),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.Column(
            "requested_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("clock_timestamp()"),
            nullable=False,
        ),
        sa.Column("published_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["detector_id"],
            ["store.detectors.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("version_id", "detector", "detector_id", "n"),
        schema="store",
    )
    op.create_table(
        "frames",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("word", sa.Text(), nullable=False),
        sa.Column("attribute", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("texts", sa.Integer(), nullable=False),
        sa.Column("texts_with_word", sa.Integer(), nullable=False),
        sa.Column("unfiltered_links", sa.Integer(), nullable=False),
        sa.Column("used_wordnet", sa.Boolean(), nullable=False),
        sa.Column("request", postgresql.JSONB(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.Column(
            "requested_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("identity", "value"),
        schema="store",
    )
    op.create_table(
        "trainings",
        sa.Column("detector_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("texts", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("details", postgresql.JSONB(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.ForeignKeyConstraint(
            ["detector_id"],
            ["store.detectors.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.PrimaryKeyConstraint("detector_id", "part"),
        schema="store",
    )
    op.create_table(
        "votes",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("item_id", sa.Text(), nullable=False),
        sa.Column("annotator", sa.Text(), nullable=False),
        sa.Column("emotion", sa.Text(), nullable=False),
        sa.Column("present", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        schema="store",
    )
    op.create_index("votes_by_version", "votes", ["version_id"], unique=False, schema="store")
    op.create_table(
        "changes",
        sa.Column("evaluation_id", sa.Integer(), nullable=False),
        sa.Column("previous_id", sa.Integer(), nullable=False),
        sa.Column("paired", sa.Boolean(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("emotions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("difference", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.Column("p_uncorrected", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["store.evaluations.id"],
        ),
        sa.ForeignKeyConstraint(
            ["previous_id"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_id"),
        schema="store",
    )
    op.create_table(
        "confusion_counts",
        sa.Column("evaluation_id", sa.Integer(), nullable=False),
        sa.Column("gold", sa.Text(), nullable=False),
        sa.Column("predicted", sa.Text(), nullable=False),
        sa.Column("texts", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_id", "gold", "predicted"),
        schema="store",
    )
    op.create_table(
        "differences",
        sa.Column("evaluation_a", sa.Integer(), nullable=False),
        sa.Column("evaluation_b", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("emotions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("difference", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.Column("p_uncorrected", sa.Double(), nullable=False),
        sa.Column("p_value", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_a"],
            ["store.evaluations.id"],
        ),
        sa.ForeignKeyConstraint(
            ["evaluation_b"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_a", "evaluation_b", "metric"),
        schema="store",
    )
    op.create_table(
        "emotion_counts",
        sa.Column("evaluation_id", sa.Integer(), nullable=False),
        sa.Column("emotion", sa.Text(), nullable=False),
        sa.Column("leaked", sa.Boolean(), nullable=False),
        sa.Column("tp", sa.Double(), nullable=False),
        sa.Column("fp", sa.Double(), nullable=False),
        sa.Column("fn", sa.Double(), nullable=False),
        sa.Column("tn", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_id", "emotion", "leaked"),
        schema="store",
    )
    op.create_table(
        "frame_edges",
        sa.Column("frame_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("valence", sa.Text(), nullable=False),
        sa.Column("weight", sa.Integer(), nullable=False),
        sa.Column("expected_weight", sa.Double(), nullable=False),
        sa.Column("synonym", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["frame_id"],
            ["store.frames.id"],
        ),
        schema="store",
    )
    op.create_index("edges_by_frame", "frame_edges", ["frame_id"], unique=False, schema="store")
    op.create_table(
        "frame_emotions",
        sa.Column("frame_id", sa.Integer(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("emotion", sa.Text(), nullable=False),
        sa.Column("words", sa.Integer(), nullable=False),
        sa.Column("z", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["frame_id"],
            ["store.frames.id"],
        ),
        sa.PrimaryKeyConstraint("frame_id", "scope", "emotion"),
        schema="store",
    )
    op.create_table(
        "frame_nodes",
        sa.Column("frame_id", sa.Integer(), nullable=False),
        sa.Column("word", sa.Text(), nullable=False),
        sa.Column("valence", sa.Text(), nullable=False),
        sa.Column("strength", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["frame_id"],
            ["store.frames.id"],
        ),
        schema="store",
    )
    op.create_index("nodes_by_frame", "frame_nodes", ["frame_id"], unique=False, schema="store")
    op.create_table(
        "intervals",
        sa.Column("evaluation_id", sa.Integer(), nullable=False),
        sa.Column("emotion", sa.Text(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("mean", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_id", "emotion", "metric"),
        schema="store",
    )
    op.create_table(
        "item_differences",
        sa.Column("evaluation_a", sa.Integer(), nullable=False),
        sa.Column("evaluation_b", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("n", sa.Integer(), nullable=False),
        sa.Column("emotions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("difference", sa.Double(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.Column("p_uncorrected", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_a"],
            ["store.evaluations.id"],
        ),
        sa.ForeignKeyConstraint(
            ["evaluation_b"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_a", "evaluation_b", "metric"),
        schema="store",
    )
    op.create_table(
        "resamples",
        sa.Column("evaluation_id", sa.Integer(), nullable=False),
        sa.Column("emotions", postgresql.ARRAY(sa.Text()), nullable=False),
        sa.Column("counts", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["store.evaluations.id"],
        ),
        sa.PrimaryKeyConstraint("evaluation_id"),
        schema="store",
    )
    op.create_table(
        "validations",
        sa.Column("id", sa.Integer(), sa.Identity(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("evaluation_id", sa.Integer(), nullable=True),
        sa.Column("expectation", sa.Text(), nullable=False),
        sa.Column("success", sa.Boolean(), nullable=False),
        sa.Column("observed", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.Column(
            "checked_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("clock_timestamp()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["store.evaluations.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run_id"],
            ["store.runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["store.corpus_versions.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        schema="store",
    )
