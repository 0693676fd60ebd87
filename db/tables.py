"""The warehouse's tables, in the schema `store`. Users read the views in `db/views/` instead.

A change here needs a migration in `db/migrations/versions/`.
"""

from typing import Any

from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

SCHEMA = "store"
metadata = MetaData(schema=SCHEMA)


def _generated_id(sql_type: Any = Integer) -> Column[int]:
    return Column("id", sql_type, Identity(), primary_key=True)


def _primary_key(name: str, sql_type: Any) -> Column[Any]:
    return Column(name, sql_type, primary_key=True, autoincrement=False)


def _required(name: str, sql_type: Any, **options: Any) -> Column[Any]:
    return Column(name, sql_type, nullable=False, **options)


def _foreign_key(
    name: str, table: str, *, primary_key: bool = False, nullable: bool = False
) -> Column[Any]:
    return Column(name, ForeignKey(f"{table}.id"), primary_key=primary_key, nullable=nullable)


def _timestamp(name: str) -> Column[Any]:
    """Return a column that defaults to the time at which its row is inserted."""
    return _required(name, DateTime(timezone=True), server_default=func.clock_timestamp())


def _validity_columns() -> list[Column[Any]]:
    """Return the columns that say in which of a corpus's versions a row is valid."""
    return [
        _required("corpus_id", Integer),
        _required("first_version_id", Integer),
        _required("last_version_id", Integer),  # the largest integer until a version ends it
    ]


def _difference_columns(*, has_p_value: bool = True) -> list[Column[Any]]:
    """Return the columns of a difference. Its interval is NULL if groups or positives are too few."""
    return [
        _required("emotions", ARRAY(Text)),
        _required("difference", Double),
        Column("low", Double),
        Column("high", Double),
        Column("p_uncorrected", Double, nullable=not has_p_value),
    ]


def _estimate_columns() -> list[Column[Any]]:
    """Return the columns of a metric: its value, and the mean and the interval of its resamples."""
    return [
        _required("value", Double),
        Column("mean", Double),
        Column("low", Double),
        Column("high", Double),
    ]


# Named markers. "views" is the digest of the installed views' files. "outdated" is set while an
# upgrade or a deletion has left scores to recompute.
stamps = Table("stamps", metadata, _primary_key("name", Text), _required("value", Text))

# The views that we have installed, as opposed to a user's own.
installed_views = Table(
    "installed_views", metadata, _primary_key("schema", Text), _primary_key("name", Text)
)

# Each flow run, under its id in Prefect.
runs = Table(
    "runs",
    metadata,
    _primary_key("id", Uuid),
    _required("flow", Text),
    _required("parameters", JSONB),
    _required("packages", JSONB),
    _required("hardware", JSONB),
    _required("status", Text),
    Column("error", Text),
    _timestamp("started_at"),
    Column("finished_at", DateTime(timezone=True)),
    Column("outcome", JSONB),  # for the run that handed this one its work
)

# Each distinct text, once. All corpora share them.
texts = Table(
    "texts",
    metadata,
    _generated_id(BigInteger),
    _required("digest", LargeBinary, unique=True),
    _required("text", Text),
)

# Each distinct content that a corpus has had.
corpus_versions = Table(
    "corpus_versions",
    metadata,
    _generated_id(),
    _required("corpus", Text),
    _required("corpus_id", Integer),  # shared by a corpus's versions, and kept when it is renamed
    _required("version", Integer),
    _required("content_hash", Text),
    Column("read_hash", Text),  # the content hash before labels were added; NULL if none were
    _required("training_hash", Text),
    _required("language", Text),
    _required("emotions", ARRAY(Text)),
    _required("single_label", Boolean),
    _required("has_neutral", Boolean),
    _required("members", JSONB),
    _required("is_sample", Boolean),
    _required("label_origin", Text),
    _required("credit", Text),
    _required("terms", Text),
    _required("source", JSONB),
    _required("texts", Integer),
    _required("scored_texts", Integer),
    _required("labelled_texts", Integer),  # among the scored
    Column("group_column", Text),
    Column("groups", Integer),  # NULL until an upgrade has grouped its texts again
    Column("folds_hash", Text),  # NULL for folds of schema 0001, which identities did not name
    _required("nul_bytes_removed", Integer),
    Column("scored_split", Text),
    _required("status", Text),  # unchecked, valid or rejected
    Column("reason", Text),
    Column("last_sheet_id", Integer),  # it has the labels of the corpus's sheets up to this one
    _required("encodings", JSONB, server_default="{}"),  # for each file, the one it was read in
    _required("first_block", Integer),  # no earlier block holds any of its items
    _required("attributes", ARRAY(Text)),  # the names of its items' attributes
    _required("splits", ARRAY(Text)),
    _required("health", JSONB),  # the counts of the view corpus_health
    Column("reading", JSONB),  # what was read, so that the next ingest can skip it
    _foreign_key("parent_version_id", "corpus_versions", nullable=True),
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("created_at"),
    UniqueConstraint("corpus", "version"),
    UniqueConstraint("corpus", "content_hash"),
)

# The current version of each corpus.
corpora = Table(
    "corpora", metadata, _primary_key("name", Text), _foreign_key("version_id", "corpus_versions")
)

# The hashes of deleted texts, so that reading a corpus's file again does not bring them back.
deleted_texts = Table(
    "deleted_texts", metadata, _primary_key("corpus", Text), _primary_key("digest", LargeBinary)
)

# The unfinished deletions, with what each has yet to remove outside the tables.
deletions = Table(
    "deletions", metadata, _generated_id(), _required("request", JSONB), _required("remains", JSONB)
)

# Each item of a corpus, once, however many versions hold it. A row never changes, so a changed item
# is a new row. This table and the other large ones have no foreign keys, because checking them would
# halve the speed of COPY. `corpora/queries/history.py` explains the tables from here to `votes`.
item_rows = Table(
    "item_rows",
    metadata,
    _primary_key("item_key", BigInteger),
    _required("text_id", BigInteger),
    _required("origin_text_id", BigInteger),  # what it was translated from, else the text itself
    _required("sample_key", BigInteger),  # the hash of its id, which gives samples their order
    _required("digest_high", BigInteger),  # the two halves of the hash by which it is found again
    _required("digest_low", BigInteger),
    _required("corpus_id", Integer),
    _required("block", Integer),  # item_key / 100
    _required("words", Integer),
    _required("item_id", Text),
    Column("split", Text),
    _required("attributes", JSONB),
    Index("item_rows_by_block", "corpus_id", "block"),
    Index("item_rows_by_item_id", "corpus_id", "item_id"),
    Index("item_rows_by_text", "text_id"),
)

# Where the items of a block stand in some versions. Each array has an element for each item.
block_layouts = Table(
    "block_layouts",
    metadata,
    *_validity_columns(),
    _required("block", Integer),
    _required("positions", ARRAY(Integer)),  # from 1; 0 if these versions lack the item
    _required("occurrences", ARRAY(Integer)),  # how many earlier items have the same text
    _required("duplicate_groups", ARRAY(Integer)),  # the position of its first near-duplicate
    # Likewise for the cluster that folds, intervals and tests keep whole.
    _required("text_groups", ARRAY(Integer)),
    Index("block_layouts_by_version", "corpus_id", "last_version_id"),
    Index("block_layouts_by_block", "block", "last_version_id"),
)

# The cross-validation folds of a block's items. They are apart from the layout, as labels move them.
block_folds = Table(
    "block_folds",
    metadata,
    *_validity_columns(),
    _required("block", Integer),
    _required("folds", ARRAY(SmallInteger)),
    Index("block_folds_by_version", "corpus_id", "last_version_id"),
    Index("block_folds_by_block", "block", "last_version_id"),
)

# The gold labels of the items that have any.
item_labels = Table(
    "item_labels",
    metadata,
    _required("item_key", BigInteger),
    *_validity_columns(),
    _required("gold", ARRAY(Boolean)),  # in the version's order of emotions; NULL is not annotated
    Index("item_labels_by_version", "corpus_id", "last_version_id"),
    Index("item_labels_by_item", "item_key"),
)

# Each annotator's own answers, for a corpus that has them.
votes = Table(
    "votes",
    metadata,
    *_validity_columns(),
    _required("item_id", Text),
    _required("annotator", Text),
    _required("emotion", Text),
    Column("present", Boolean),
    Index("votes_by_version", "corpus_id", "last_version_id"),
)

# The near-duplicate signatures of a corpus's texts: a row for each column of each chunk of texts.
# They are a cache, which backups leave out. The next version computes any that are missing.
signatures = Table(
    "signatures",
    metadata,
    _primary_key("corpus_id", Integer),
    _primary_key("name", Text),
    _primary_key("chunk", Integer),
    _required("cells", LargeBinary),  # little-endian numbers
)

# Each detector, by its identity: a hash of all that decides its predictions.
detectors = Table(
    "detectors",
    metadata,
    _generated_id(),
    _required("identity", Text, unique=True),
    _required("spec", JSONB),
    _required("emotions", ARRAY(Text)),
    _required("guesses", Boolean),  # at random, as a baseline; its scores are its rates of guessing
    _required("per_item", Boolean),  # imported predictions may differ between equal texts
    _timestamp("created_at"),
)

# Each model that has been fitted for a detector.
trainings = Table(
    "trainings",
    metadata,
    _foreign_key("detector_id", "detectors", primary_key=True),
    _primary_key("part", Text),  # "model", or "fold-N" under cross-validation
    _foreign_key("version_id", "corpus_versions"),
    _required("texts", Integer),
    _required("seconds", Double),
    _required("details", JSONB),
    _foreign_key("run_id", "runs", nullable=True),
)

# Each detector's prediction for each text. Every corpus that has the text shares it.
predictions = Table(
    "predictions",
    metadata,
    _primary_key("text_id", BigInteger),
    _primary_key("detector_id", Integer),
    _primary_key("occurrence", Integer),
    Column("scores", ARRAY(REAL)),  # both arrays are in the detector's order of emotions
    _required("predicted", ARRAY(Boolean)),
    _required("status", Text),
    Column("evidence", JSONB),
    Column("answer_key", LargeBinary),
    PrimaryKeyConstraint("detector_id", "text_id", "occurrence"),
)

# A detector, under a name, on a corpus version or on a sample of it.
evaluations = Table(
    "evaluations",
    metadata,
    _generated_id(),
    _foreign_key("version_id", "corpus_versions"),
    _required("detector", Text),
    _foreign_key("detector_id", "detectors"),
    _required("n", Integer),  # the number of labelled items that it covers
    _required("unlabelled", Integer),
    # It covers the scored items of each kind whose sample_key is at most this.
    _required("last_labelled_key", BigInteger),
    _required("last_unlabelled_key", BigInteger),
    _foreign_key("teacher_version_id", "corpus_versions", nullable=True),
    Column("declared_versions", ARRAY(Integer)),
    Column("input_price", Double),
    Column("output_price", Double),
    Column("terms", Text),
    _required("status", Text),  # pending, published or rejected
    Column("reason", Text),
    _required("scored", Boolean, server_default="false"),
    Column("groups", Integer),
    Column("readable_texts", Integer),
    Column("prose_texts", Integer),
    Column("leaked_texts", Integer),
    Column("exact_leaked_texts", Integer),
    Column("macro_f1_without_leaks", Double),
    Column("prompt_tokens", BigInteger),
    Column("completion_tokens", BigInteger),
    Column("dollars", Double),  # the cost as schema 0001 stored it, until a run gives the prices
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("requested_at"),
    Column("published_at", DateTime(timezone=True)),
    UniqueConstraint("version_id", "detector", "detector_id", "n", "unlabelled"),
)

# The size and the duration of each batch of predictions, from which speeds are computed.
batches = Table(
    "batches",
    metadata,
    _generated_id(BigInteger),
    _foreign_key("detector_id", "detectors"),
    _foreign_key("version_id", "corpus_versions"),
    _foreign_key("run_id", "runs", nullable=True),
    _required("texts", Integer),
    _required("seconds", Double),
)

# An evaluation's true and false positives and negatives, for each emotion.
emotion_counts = Table(
    "emotion_counts",
    metadata,
    _foreign_key("evaluation_id", "evaluations", primary_key=True),
    _primary_key("emotion", Text),
    _required("tp", Double),
    _required("fp", Double),
    _required("fn", Double),
    _required("tn", Double),
    _required("positive_groups", Integer),
)

# The cells of an evaluation's confusion matrix.
confusion_counts = Table(
    "confusion_counts",
    metadata,
    _foreign_key("evaluation_id", "evaluations", primary_key=True),
    _primary_key("gold", Text),
    _primary_key("predicted", Text),  # empty when no emotion was predicted
    _required("texts", Double),
)

# The scored texts that a detector was trained on, themselves or as near-duplicates.
leaks = Table(
    "leaks",
    metadata,
    _primary_key("evaluation_id", Integer),
    _primary_key("text_id", BigInteger),
    _required("kind", Text),  # exact, near, or fold: a near-duplicate lay in another fold
)

# An evaluation's metrics, with their intervals.
scores = Table(
    "scores",
    metadata,
    _foreign_key("evaluation_id", "evaluations", primary_key=True),
    _primary_key("emotion", Text),  # empty for a metric over all emotions
    _primary_key("metric", Text),
    *_estimate_columns(),
)

# An evaluation's metrics on a subset of its emotions, to compare it with detectors that have fewer.
subset_scores = Table(
    "subset_scores",
    metadata,
    _foreign_key("evaluation_id", "evaluations"),
    _required("emotions", ARRAY(Text)),
    _required("metric", Text),
    *_estimate_columns(),
    Index("subset_scores_by_evaluation", "evaluation_id"),
)

# The evaluations for which each leaderboard's differences and subset scores were last computed.
boards = Table(
    "boards",
    metadata,
    _foreign_key("version_id", "corpus_versions", primary_key=True),
    _primary_key("n", Integer),
    _required("members", ARRAY(Integer)),
)

# The paired tests between the evaluations of one leaderboard.
differences = Table(
    "differences",
    metadata,
    _foreign_key("evaluation_a", "evaluations", primary_key=True),
    _foreign_key("evaluation_b", "evaluations", primary_key=True),
    _primary_key("metric", Text),
    *_difference_columns(),
    _required("p_value", Double),
)

# The difference between an evaluation and the previous one with the same corpus and detector name.
changes = Table(
    "changes",
    metadata,
    _foreign_key("evaluation_id", "evaluations", primary_key=True),
    _foreign_key("previous_id", "evaluations"),
    _required("paired", Boolean),
    _required("metric", Text),
    *_difference_columns(has_p_value=False),
)

# The paired tests of one detector on two translations of the same items.
item_differences = Table(
    "item_differences",
    metadata,
    _foreign_key("evaluation_a", "evaluations", primary_key=True),
    _foreign_key("evaluation_b", "evaluations", primary_key=True),
    _primary_key("metric", Text),
    _required("n", Integer),
    *_difference_columns(),
)

# The raw answer to each LLM request. No request that is stored here is paid for twice.
answers = Table(
    "answers",
    metadata,
    _primary_key("key", LargeBinary),  # the hash of the model and the request
    _required("model", Text),
    _required("prompt", Text),
    _required("parameters", JSONB),
    _required("text", Text),
    Column("reasoning", Text),
    _required("finish_reason", Text),
    Column("likelihoods", ARRAY(Double)),
    _required("prompt_tokens", Integer),
    _required("completion_tokens", Integer),
    _required("seconds", Double),
    Column("dollars", Double),
    _required("nul_bytes_removed", Integer),
    _foreign_key("run_id", "runs", nullable=True),
    Column("server", Text),  # its address, or the runner; NULL in answers of schema 0001
    Index("answers_by_run", "run_id"),
)

# Each attempt to translate or to generate a text, with the reason if it was rejected.
attempts = Table(
    "attempts",
    metadata,
    _primary_key("corpus", Text),
    _primary_key("subject", Text),
    _primary_key("answer_key", LargeBinary),
    _required("text", Text),
    Column("rejection", Text),
    _foreign_key("run_id", "runs", nullable=True),
)

# The figures that papers report, loaded from the catalog.
published_results = Table(
    "published_results",
    metadata,
    _primary_key("reported_by", Text),
    _primary_key("corpus", Text),
    _primary_key("detector", Text),
    _primary_key("emotion", Text),
    _primary_key("metric", Text),
    _required("paper_table", Text),
    _required("value", Double),
    Column("low", Double),
    Column("high", Double),
)

# Each semantic frame: the network around a word, in one group of a corpus's texts.
frames = Table(
    "frames",
    metadata,
    _generated_id(),
    _required("identity", Text),  # shared by the groups of one request
    _foreign_key("version_id", "corpus_versions"),
    _required("word", Text),
    _required("attribute", Text),
    _required("value", Text),
    _required("texts", Integer),
    _required("texts_with_word", Integer),
    _required("unfiltered_links", Integer),
    _required("used_wordnet", Boolean),
    _required("request", JSONB),
    _foreign_key("run_id", "runs", nullable=True),
    _required("requested_at", DateTime(timezone=True), server_default=func.now()),
    UniqueConstraint("identity", "value"),
)

# The words of each frame.
frame_nodes = Table(
    "frame_nodes",
    metadata,
    _foreign_key("frame_id", "frames"),
    _required("word", Text),
    _required("valence", Text),
    _required("strength", Integer),
    Index("nodes_by_frame", "frame_id"),
)

# The links between the words of each frame.
frame_edges = Table(
    "frame_edges",
    metadata,
    _foreign_key("frame_id", "frames"),
    _required("source", Text),
    _required("target", Text),
    _required("valence", Text),
    _required("weight", Integer),
    _required("expected_weight", Double),
    _required("synonym", Boolean),
    Index("edges_by_frame", "frame_id"),
)

# The z-score of each emotion in each frame.
frame_emotions = Table(
    "frame_emotions",
    metadata,
    _foreign_key("frame_id", "frames", primary_key=True),
    _primary_key("scope", Text),
    _primary_key("emotion", Text),
    _required("words", Integer),
    _required("z", Double),
)

# The result of each validation check on a corpus version or an evaluation.
validations = Table(
    "validations",
    metadata,
    _generated_id(),
    _foreign_key("version_id", "corpus_versions"),
    _foreign_key("evaluation_id", "evaluations", nullable=True),
    _required("expectation", Text),
    _required("success", Boolean),
    _required("observed", Text),
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("checked_at"),
)

# Each distinct codebook that a corpus's draws have had.
codebooks = Table(
    "codebooks",
    metadata,
    _generated_id(),
    _required("corpus", Text),
    _required("version", Integer),
    _required("content", JSONB),
    _required("emotions", ARRAY(Text)),  # its categories' names in the warehouse, in order
    _required("is_built_in", Boolean),
    _timestamp("created_at"),
    UniqueConstraint("corpus", "version"),
)

# Each sample that was drawn for annotation.
draws = Table(
    "draws",
    metadata,
    _generated_id(),
    _required("corpus", Text),
    _required("purpose", Text),
    _required("emotions", ARRAY(Text)),
    _required("strata", ARRAY(Text)),
    _required("sheet", Text),
    # A draw that is divided among annotators has a row for each one's sheet. Its inclusion
    # probabilities are stored under the first of those rows.
    Column("first_id", Integer),
    Column("annotator", Text),
    Column("overlap", Double),
    Column("answered_at", DateTime(timezone=True)),  # when its first labels came back
    _required("is_replaced", Boolean, server_default="false"),  # or a top-up: it is not awaited
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("drawn_at"),
    _foreign_key("codebook_id", "codebooks", nullable=True),
)

# How much a draw added to the inclusion probability of these texts, whether it drew them or not.
draw_chances = Table(
    "draw_chances",
    metadata,
    _foreign_key("draw_id", "draws", primary_key=True),
    _primary_key("added", Double),
    _required("text_ids", ARRAY(BigInteger)),
)

# The texts on each draw's sheet.
drawn_texts = Table(
    "drawn_texts",
    metadata,
    _foreign_key("draw_id", "draws", primary_key=True),
    _primary_key("text_id", BigInteger),
    _required("place", Integer),  # on the sheet
    _required("item_id", Text),  # as on the sheet; row numbers shift between versions
    Column("chance", Double),  # its inclusion probability
    _required("answered", ARRAY(Text), server_default="{}"),  # the emotions that came back
)

# Each file of labels that has been added to a corpus, and each answer on the annotation page.
sheets = Table(
    "sheets",
    metadata,
    _generated_id(),
    _required("corpus", Text),
    _required("path", Text),
    _required("digest", Text),
    _required("label_origin", Text),
    _required("is_review", Boolean, server_default="false"),
    _required("is_withdrawn", Boolean, server_default="false"),  # reassigned, or undone
    _required("is_complete", Boolean, server_default="true"),  # schema 0007 kept no replaced answer
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("added_at"),
)

# The added labels, which are append-only. They belong to a corpus's texts rather than to a
# version, and are applied to each version that is read.
labels = Table(
    "labels",
    metadata,
    _required("corpus", Text),
    _foreign_key("sheet_id", "sheets", primary_key=True),
    _primary_key("text_id", BigInteger),
    _primary_key("annotator", Text),
    _primary_key("emotion", Text),
    _required("present", Boolean),
    _required("is_repeat", Boolean, server_default="false"),  # the earlier answer stays in force
    Column("codebook_id", Integer),  # that of the draw which the label answers
    Index("labels_by_text", "corpus", "text_id"),
)

# The link of each draw that is labelled on the annotation page.
links = Table(
    "links",
    metadata,
    _foreign_key("draw_id", "draws", primary_key=True),
    Column("token_digest", LargeBinary, unique=True),  # NULL until the link is issued
    _required("times_issued", Integer, server_default="0"),
    _required("is_revoked", Boolean, server_default="false"),
    Column("expires_at", DateTime(timezone=True)),
)

# Each answer and each skip on the annotation page.
responses = Table(
    "responses",
    metadata,
    _generated_id(BigInteger),
    _required("form_key", Uuid, unique=True),  # a form that is sent twice is stored once
    _foreign_key("draw_id", "draws"),
    _required("text_id", BigInteger),
    _foreign_key("sheet_id", "sheets", nullable=True),  # holds its labels; NULL for a skip
    Column("skip_reason", Text),
    Column("note", Text),
    _required("is_undone", Boolean, server_default="false"),
    _required("is_in_a_version", Boolean, server_default="false"),  # it cannot be withdrawn then
    _timestamp("responded_at"),
    Index("responses_by_text", "draw_id", "text_id"),
    Index(
        "one_response_for_a_text",
        "draw_id",
        "text_id",
        unique=True,
        postgresql_where=text("NOT is_undone"),
    ),
)

# The files that commands have written. Only such a file, unchanged, may be replaced or removed.
written_files = Table(
    "written_files",
    metadata,
    _primary_key("location", Text),
    _primary_key("digest", Text),
    _required("kind", Text),
)

# Each estimation of emotion shares, broken down by one attribute or by none.
measurements = Table(
    "measurements",
    metadata,
    _generated_id(),
    _foreign_key("evaluation_id", "evaluations"),
    Column("attribute", Text),
    Column("period", Text),
    _required("random_labels", Boolean),
    Column("tests_in_run", Integer),  # how many the correction covered; NULL before schema 0009
    _required("looks", Integer, server_default="1"),
    _required("compared_new_texts", Boolean, server_default="false"),  # in any breakdown of its run
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("measured_at"),
    Column("refresh_options", JSONB, server_default="{}"),  # NULL once it is no longer refreshed
    Column("hypotheses_in_run", Integer),  # NULL if the run had no hypothesis
    Column("weight", Text),  # the attribute that weights the texts
)

# When a corpus's shares were tested by an attribute. Later p-values are corrected for these looks
# at the data, so they outlast the measurements when texts or a detector are deleted.
test_times = Table(
    "test_times",
    metadata,
    _primary_key("corpus", Text),
    _primary_key("attribute", Text),
    _primary_key("tested_at", DateTime(timezone=True)),
)

# A measurement's estimated share of each emotion, in each group of texts.
shares = Table(
    "shares",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _primary_key("place", Integer),
    Column("value", Text),
    Column("starts_on", Date),
    _required("texts", Integer),
    _required("labelled", Integer),
    Column("detected_share", Double),
    Column("share", Double),
    Column("low", Double),
    Column("high", Double),
    Column("worth", Double),  # the effective sample size
    _required("unreached", Double),
    _required("moved", Boolean),  # an event was raised for it
    Column("within", Text),  # of crossed groups, the outer one
)

# The share of each emotion in each annotator's own labels, in each group of texts.
annotator_shares = Table(
    "annotator_shares",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _primary_key("place", Integer),
    _primary_key("annotator", Text),
    _required("labelled", Integer),
    _required("share", Double),
)

# A measurement's tests of differences between groups, and of trends.
share_tests = Table(
    "share_tests",
    metadata,
    _foreign_key("measurement_id", "measurements"),
    _required("emotion", Text),
    Column("value_a", Text),
    Column("value_b", Text),
    _required("kind", Text),  # omnibus, trend, pair, level change or slope change
    Column("value", Double),  # the number of groups, the slope, the difference or the change
    Column("low", Double),
    Column("high", Double),
    Column("p_uncorrected", Double),
    Column("p_value", Double),
    Column("controls", ARRAY(Text)),
    Column("untested_because", Text),
    Column("event_on", Date),
    Column("is_exploratory", Boolean),  # NULL if the run had no hypothesis
    Column("within", Text),
    Column("unadjusted", Double),  # the value without the controls; NULL if there are none
    Column("unadjusted_low", Double),
    Column("unadjusted_high", Double),
    Index("share_tests_by_measurement", "measurement_id"),
)

# The coefficients of a measurement's regressions on its groups and its controls.
share_coefficients = Table(
    "share_coefficients",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _primary_key("place", Integer),
    _required("term", Text),
    Column("category", Text),
    Column("reference", Text),
    _required("is_control", Boolean),
    Column("value", Double),
    Column("low", Double),
    Column("high", Double),
    Column("p_uncorrected", Double),
    Column("untested_because", Text),
)

# The terms that set apart the texts of a group in which the detector found an emotion.
distinctive_terms = Table(
    "distinctive_terms",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _primary_key("place", Integer),
    _primary_key("rank", Integer),
    _required("term", Text),
    _required("texts", Integer),
    _required("z", Double),
)

# The most typical of those texts.
typical_texts = Table(
    "typical_texts",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _primary_key("place", Integer),
    _primary_key("rank", Integer),
    _required("item_key", BigInteger),
)

# For the last run on each corpus: how a score becomes a predicted label, and the sample that
# corrects it. `measurement/analysis_table.py` explains both.
analysis_formulas = Table(
    "analysis_formulas",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _required("intercept", Double),
    _required("slope", Double),
    _required("mean_score", Double),
)
analysis_blocks = Table(
    "analysis_blocks",
    metadata,
    _foreign_key("measurement_id", "measurements", primary_key=True),
    _primary_key("emotion", Text),
    _primary_key("block", Integer),
    _required("labels", ARRAY(Double)),
    _required("design_weights", ARRAY(Double)),  # 0 without a label, NULL if it is not covered
)

# The unlabelled texts that were drawn for a teacher to label, in distillation. The teacher's
# labels are in `predictions`.
lessons = Table(
    "lessons",
    metadata,
    _generated_id(),
    _foreign_key("version_id", "corpus_versions"),
    _required("text_ids", ARRAY(BigInteger)),
)

# The distilled detectors, by name.
students = Table(
    "students",
    metadata,
    _primary_key("name", Text),
    _foreign_key("lesson_id", "lessons"),
    _required("spec", JSONB),
)

# Each batch of a corpus: the texts that a version has, and that of the batch before lacks.
drift_batches = Table(
    "drift_batches",
    metadata,
    _generated_id(),
    _foreign_key("version_id", "corpus_versions"),
    Column("alert", Text),  # NULL, due or raised
    _required("sheets", ARRAY(Text), server_default="{}"),  # of its top-up sample
)

# A sample of the texts of each recent batch.
drift_texts = Table(
    "drift_texts",
    metadata,
    _primary_key("batch_id", Integer),
    _primary_key("text_id", BigInteger),
    _required("cluster", Integer),  # shared by the batch's texts with one value in the group column
)

# The comparison of each feature of a batch with the earlier batches.
drift_tests = Table(
    "drift_tests",
    metadata,
    _foreign_key("batch_id", "drift_batches", primary_key=True),
    _foreign_key("evaluation_id", "evaluations", primary_key=True),
    _primary_key("feature", Text),
    _primary_key("emotion", Text),  # empty unless the feature is a score
    _required("texts", Integer),
    _required("mean", Double),
    _required("earlier_mean", Double),
    _required("p_value", Double),
    _required("direction", SmallInteger),  # 1 rose, -1 fell, 0 has not moved
    _required("is_new", Boolean),  # the batch before had not already moved as far
    _foreign_key("run_id", "runs", nullable=True),
    _timestamp("checked_at"),
)
