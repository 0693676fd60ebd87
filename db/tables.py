"""The tables, in the schema `store`. Users read the views in `db/views/`."""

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
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

SCHEMA = "store"
metadata = MetaData(schema=SCHEMA)


def _id(kind: Any = Integer) -> Column[int]:
    return Column("id", kind, Identity(), primary_key=True)


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _refers(name: str, table: str, *, key: bool = False, optional: bool = False) -> Column[Any]:
    return Column(name, ForeignKey(f"{table}.id"), primary_key=key, nullable=optional)


def _now(name: str) -> Column[Any]:
    return _required(name, DateTime(timezone=True), server_default=func.clock_timestamp())


def _difference(*, tested: bool = True) -> list[Column[Any]]:
    """The ends are NULL where there are too few groups or positives."""
    return [
        _required("emotions", ARRAY(Text)),
        _required("difference", Double),
        *(Column(end, Double) for end in ("low", "high")),
        Column("p_uncorrected", Double, nullable=not tested),
    ]


def _estimate() -> list[Column[Any]]:
    return [_required("value", Double), *(Column(name, Double) for name in ("mean", "low", "high"))]


# "views" is the hash of their files. "outdated" is there while an upgrade or a deletion has scores to renew.
stamps = Table("stamps", metadata, _key("name", Text), _required("value", Text))

installed_views = Table("installed_views", metadata, _key("schema", Text), _key("name", Text))

runs = Table(
    "runs",
    metadata,
    _key("id", Uuid),
    _required("flow", Text),
    _required("parameters", JSONB),
    _required("packages", JSONB),
    _required("hardware", JSONB),
    _required("status", Text),
    Column("error", Text),
    _now("started_at"),
    Column("finished_at", DateTime(timezone=True)),
    Column("outcome", JSONB),  # for the run that handed this one its work
)

texts = Table(
    "texts",
    metadata,
    _id(BigInteger),
    _required("digest", LargeBinary, unique=True),
    _required("text", Text),
)

corpus_versions = Table(
    "corpus_versions",
    metadata,
    _id(),
    _required("corpus", Text),
    _required("version", Integer),
    _required("content_hash", Text),
    Column("read_hash", Text),  # the content's before labels were added; NULL if none were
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
    _refers("parent_version_id", "corpus_versions", optional=True),
    _refers("run_id", "runs", optional=True),
    _now("created_at"),
    UniqueConstraint("corpus", "version"),
    UniqueConstraint("corpus", "content_hash"),
)

corpora = Table("corpora", metadata, _key("name", Text), _refers("version_id", "corpus_versions"))

# A hash of each, so that reading the corpus's file again does not bring it back.
deleted_texts = Table("deleted_texts", metadata, _key("corpus", Text), _key("digest", LargeBinary))

# What a deletion has yet to remove outside the tables.
deletions = Table(
    "deletions", metadata, _id(), _required("request", JSONB), _required("remains", JSONB)
)

# The tables with a row for each text have no foreign keys: checking them would halve COPY's rate.
items = Table(
    "items",
    metadata,
    _key("version_id", Integer),
    _key("position", Integer),
    _required("text_id", BigInteger),
    _required("origin_text_id", BigInteger),  # what it was translated from, else the text itself
    _required("occurrence", Integer),  # how many earlier items have the same text
    _required("duplicate_group", Integer),
    _required("text_group", Integer),
    Column("sample_place", Integer),  # as in core.corpus.Sample; NULL if not scored
    _required("words", Integer),
    _required("fold", SmallInteger),
    _required("item_id", Text),
    Column("split", Text),
    _required("gold", ARRAY(Boolean)),  # in the version's order of emotions; NULL is not annotated
    _required("attributes", JSONB),
    Index("items_by_item_id", "version_id", "item_id"),
    Index("items_by_sample_place", "version_id", "sample_place"),
    Index("items_by_text", "text_id"),
)

votes = Table(
    "votes",
    metadata,
    _refers("version_id", "corpus_versions"),
    _required("item_id", Text),
    _required("annotator", Text),
    _required("emotion", Text),
    Column("present", Boolean),
    Index("votes_by_version", "version_id"),
)

detectors = Table(
    "detectors",
    metadata,
    _id(),
    _required("identity", Text, unique=True),
    _required("spec", JSONB),
    _required("emotions", ARRAY(Text)),
    _required("guesses", Boolean),
    _required("per_item", Boolean),  # imported predictions may differ between equal texts
    _now("created_at"),
)

trainings = Table(
    "trainings",
    metadata,
    _refers("detector_id", "detectors", key=True),
    _key("part", Text),  # "model", or "fold-N" under cross-validation
    _refers("version_id", "corpus_versions"),
    _required("texts", Integer),
    _required("seconds", Double),
    _required("details", JSONB),
    _refers("run_id", "runs", optional=True),
)

predictions = Table(
    "predictions",
    metadata,
    _key("text_id", BigInteger),
    _key("detector_id", Integer),
    _key("occurrence", Integer),
    Column("scores", ARRAY(REAL)),  # both arrays are in the detector's order of emotions
    _required("predicted", ARRAY(Boolean)),
    _required("status", Text),
    Column("evidence", JSONB),
    Column("answer_key", LargeBinary),
    PrimaryKeyConstraint("detector_id", "text_id", "occurrence"),
)

evaluations = Table(
    "evaluations",
    metadata,
    _id(),
    _refers("version_id", "corpus_versions"),
    _required("detector", Text),
    _refers("detector_id", "detectors"),
    _required("n", Integer),  # it covers the places from -unlabelled to n
    _required("unlabelled", Integer),
    _refers("teacher_version_id", "corpus_versions", optional=True),
    Column("declared_versions", ARRAY(Integer)),
    *(Column(name, Double) for name in ("input_price", "output_price")),
    _required("status", Text),  # pending, published or rejected
    Column("reason", Text),
    _required("scored", Boolean, server_default="false"),
    *(Column(name, Integer) for name in ("groups", "readable_texts", "prose_texts")),
    *(Column(name, Integer) for name in ("leaked_texts", "exact_leaked_texts")),
    Column("macro_f1_without_leaks", Double),
    *(Column(name, BigInteger) for name in ("prompt_tokens", "completion_tokens")),
    Column("dollars", Double),  # the cost as schema 0001 stored it, until a run gives the prices
    _refers("run_id", "runs", optional=True),
    _now("requested_at"),
    Column("published_at", DateTime(timezone=True)),
    UniqueConstraint("version_id", "detector", "detector_id", "n", "unlabelled"),
)

batches = Table(
    "batches",
    metadata,
    _id(BigInteger),
    _refers("detector_id", "detectors"),
    _refers("version_id", "corpus_versions"),
    _refers("run_id", "runs", optional=True),
    _required("texts", Integer),
    _required("seconds", Double),
)

emotion_counts = Table(
    "emotion_counts",
    metadata,
    _refers("evaluation_id", "evaluations", key=True),
    _key("emotion", Text),
    *(_required(cell, Double) for cell in ("tp", "fp", "fn", "tn")),
    _required("positive_groups", Integer),
)

confusion_counts = Table(
    "confusion_counts",
    metadata,
    _refers("evaluation_id", "evaluations", key=True),
    _key("gold", Text),
    _key("predicted", Text),  # empty when no emotion was predicted
    _required("texts", Double),
)

leaks = Table(
    "leaks",
    metadata,
    _key("evaluation_id", Integer),
    _key("text_id", BigInteger),
    _required("kind", Text),  # exact, near, or fold: a near-duplicate lay in another fold
)

scores = Table(
    "scores",
    metadata,
    _refers("evaluation_id", "evaluations", key=True),
    _key("emotion", Text),  # empty for a metric over all emotions
    _key("metric", Text),
    *_estimate(),
)

subset_scores = Table(
    "subset_scores",
    metadata,
    _refers("evaluation_id", "evaluations"),
    _required("emotions", ARRAY(Text)),
    _required("metric", Text),
    *_estimate(),
    Index("subset_scores_by_evaluation", "evaluation_id"),
)

# The evaluations that a leaderboard's differences and subset scores were last made for.
boards = Table(
    "boards",
    metadata,
    _refers("version_id", "corpus_versions", key=True),
    _key("n", Integer),
    _required("members", ARRAY(Integer)),
)

differences = Table(
    "differences",
    metadata,
    _refers("evaluation_a", "evaluations", key=True),
    _refers("evaluation_b", "evaluations", key=True),
    _key("metric", Text),
    *_difference(),
    _required("p_value", Double),
)

changes = Table(
    "changes",
    metadata,
    _refers("evaluation_id", "evaluations", key=True),
    _refers("previous_id", "evaluations"),
    _required("paired", Boolean),
    _required("metric", Text),
    *_difference(tested=False),
)

item_differences = Table(
    "item_differences",
    metadata,
    _refers("evaluation_a", "evaluations", key=True),
    _refers("evaluation_b", "evaluations", key=True),
    _key("metric", Text),
    _required("n", Integer),
    *_difference(),
)

answers = Table(
    "answers",
    metadata,
    _key("key", LargeBinary),  # the hash of the model and the request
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
    _refers("run_id", "runs", optional=True),
    Column("server", Text),  # its address, or the runner; NULL in answers of schema 0001
    Index("answers_by_run", "run_id"),
)

attempts = Table(
    "attempts",
    metadata,
    _key("corpus", Text),
    _key("subject", Text),
    _key("answer_key", LargeBinary),
    _required("text", Text),
    Column("rejection", Text),
    _refers("run_id", "runs", optional=True),
)

published_results = Table(
    "published_results",
    metadata,
    *(_key(name, Text) for name in ("reported_by", "corpus", "detector", "emotion", "metric")),
    _required("paper_table", Text),
    _required("value", Double),
    Column("low", Double),
    Column("high", Double),
)

frames = Table(
    "frames",
    metadata,
    _id(),
    _required("identity", Text),  # shared by the groups of one request
    _refers("version_id", "corpus_versions"),
    *(_required(name, Text) for name in ("word", "attribute", "value")),
    *(_required(name, Integer) for name in ("texts", "texts_with_word", "unfiltered_links")),
    _required("used_wordnet", Boolean),
    _required("request", JSONB),
    _refers("run_id", "runs", optional=True),
    _required("requested_at", DateTime(timezone=True), server_default=func.now()),
    UniqueConstraint("identity", "value"),
)

frame_nodes = Table(
    "frame_nodes",
    metadata,
    _refers("frame_id", "frames"),
    _required("word", Text),
    _required("valence", Text),
    _required("strength", Integer),
    Index("nodes_by_frame", "frame_id"),
)

frame_edges = Table(
    "frame_edges",
    metadata,
    _refers("frame_id", "frames"),
    *(_required(name, Text) for name in ("source", "target", "valence")),
    _required("weight", Integer),
    _required("expected_weight", Double),
    _required("synonym", Boolean),
    Index("edges_by_frame", "frame_id"),
)

frame_emotions = Table(
    "frame_emotions",
    metadata,
    _refers("frame_id", "frames", key=True),
    _key("scope", Text),
    _key("emotion", Text),
    _required("words", Integer),
    _required("z", Double),
)

validations = Table(
    "validations",
    metadata,
    _id(),
    _refers("version_id", "corpus_versions"),
    _refers("evaluation_id", "evaluations", optional=True),
    _required("expectation", Text),
    _required("success", Boolean),
    _required("observed", Text),
    _refers("run_id", "runs", optional=True),
    _now("checked_at"),
)

draws = Table(
    "draws",
    metadata,
    _id(),
    _required("corpus", Text),
    _required("purpose", Text),
    _required("emotions", ARRAY(Text)),
    _required("strata", ARRAY(Text)),
    _required("sheet", Text),
    # A draw that is dealt has a row for each annotator's sheet. The first has the chances.
    Column("first_id", Integer),
    Column("annotator", Text),
    Column("overlap", Double),
    Column("answered_at", DateTime(timezone=True)),  # when its first labels came back
    _required("is_replaced", Boolean, server_default="false"),  # by another, before any label came
    _refers("run_id", "runs", optional=True),
    _now("drawn_at"),
)

# By how much a draw raised the chance of these texts, drawn or not.
draw_chances = Table(
    "draw_chances",
    metadata,
    _refers("draw_id", "draws", key=True),
    _key("added", Double),
    _required("text_ids", ARRAY(BigInteger)),
)

drawn_texts = Table(
    "drawn_texts",
    metadata,
    _refers("draw_id", "draws", key=True),
    _key("text_id", BigInteger),
    _required("place", Integer),  # on the sheet
    _required("item_id", Text),  # as on the sheet; row numbers shift between versions
    Column("chance", Double),
    _required("answered", ARRAY(Text), server_default="{}"),  # the emotions that came back
)

sheets = Table(
    "sheets",
    metadata,
    _id(),
    *(_required(name, Text) for name in ("corpus", "path", "digest", "label_origin")),
    _required("is_review", Boolean, server_default="false"),
    _required("is_withdrawn", Boolean, server_default="false"),  # it was added again as another's
    _required("is_complete", Boolean, server_default="true"),  # schema 0007 kept no replaced answer
    _refers("run_id", "runs", optional=True),
    _now("added_at"),
)

# They belong to a corpus's texts, not to a version, and are laid over each version that is read.
labels = Table(
    "labels",
    metadata,
    _required("corpus", Text),
    _refers("sheet_id", "sheets", key=True),
    _key("text_id", BigInteger),
    _key("annotator", Text),
    _key("emotion", Text),
    _required("present", Boolean),
    _required("is_repeat", Boolean, server_default="false"),  # it leaves the stored answer in force
    Index("labels_by_text", "corpus", "text_id"),
)

# What commands have written. Only such a file, unchanged, may be replaced or removed.
written_files = Table(
    "written_files", metadata, _key("location", Text), _key("digest", Text), _required("kind", Text)
)

measurements = Table(
    "measurements",
    metadata,
    _id(),
    _refers("evaluation_id", "evaluations"),
    Column("attribute", Text),
    Column("period", Text),
    _required("random_labels", Boolean),
    Column("tests_in_run", Integer),  # that the correction covered; NULL before schema 0009
    _required("looks", Integer, server_default="1"),
    _required("compared_new_texts", Boolean, server_default="false"),  # in any breakdown of its run
    _refers("run_id", "runs", optional=True),
    _now("measured_at"),
)

shares = Table(
    "shares",
    metadata,
    _refers("measurement_id", "measurements", key=True),
    _key("emotion", Text),
    _key("place", Integer),
    Column("value", Text),
    Column("starts_on", Date),
    *(_required(name, Integer) for name in ("texts", "labelled")),
    *(Column(name, Double) for name in ("detected_share", "share", "low", "high", "worth")),
    _required("unreached", Double),
    _required("moved", Boolean),  # an event was raised for it
)

annotator_shares = Table(
    "annotator_shares",
    metadata,
    _refers("measurement_id", "measurements", key=True),
    _key("emotion", Text),
    _key("place", Integer),
    _key("annotator", Text),
    _required("labelled", Integer),
    _required("share", Double),
)

share_tests = Table(
    "share_tests",
    metadata,
    _refers("measurement_id", "measurements"),
    _required("emotion", Text),
    *(Column(name, Text) for name in ("value_a", "value_b")),
    _required("kind", Text),  # omnibus, trend or pair
    _required("value", Double),  # the number of groups, the slope or the difference
    *(Column(name, Double) for name in ("low", "high", "p_uncorrected", "p_value")),
    Column("controls", ARRAY(Text)),
    Column("untested_because", Text),
    Index("share_tests_by_measurement", "measurement_id"),
)

# The unlabelled texts that were drawn for a teacher. Its answers are ordinary predictions.
lessons = Table(
    "lessons",
    metadata,
    _id(),
    _refers("version_id", "corpus_versions"),
    _required("text_ids", ARRAY(BigInteger)),
)

students = Table(
    "students",
    metadata,
    _key("name", Text),
    _refers("lesson_id", "lessons"),
    _required("spec", JSONB),
)
