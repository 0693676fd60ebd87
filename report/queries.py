"""The queries for what the report shows of one corpus. Their rows do not grow with its size."""

from typing import Any

from sqlalchemy import text

from ..core.detections import BASELINES
from ..db.connection import transaction

MAX_SAMPLED_TEXTS = 20_000
"""Curves and errors are drawn from at most this many texts, chosen at random."""
_MAX_ERRORS_OF_A_KIND = 5  # For each detector, emotion and direction of error.
_MAX_ERRORS = 300
_MAX_TEXT_CHARACTERS = 500
_MAX_EVIDENCE_CHARACTERS = 200

# A row for each detector and sampled text, which three queries read. OFFSET 0 keeps the planner
# from flattening the lateral subquery.
_CREATE_SAMPLE = f"""
CREATE TEMPORARY TABLE report_sample ON COMMIT DROP AS
SELECT c.detector, s.* FROM store.current_evaluations AS c
CROSS JOIN LATERAL (
    SELECT evaluation_id, item_id, text_id, duplicate_group, sample_key, status, answer_key,
           gold, predicted, scores, evidence, detector_emotions
    FROM store.scored_labels
    WHERE evaluation_id = c.evaluation_id AND version_id = :version
      AND sample_key <= (
        SELECT max(sample_key) FROM (
            SELECT sample_key FROM store.labelled_items WHERE version_id = :version AND scored
            ORDER BY 1 LIMIT {MAX_SAMPLED_TEXTS}
        ) AS sampled
    ) OFFSET 0
) AS s
WHERE c.corpus = :corpus AND c.detector <> ALL(:baselines)
"""
# A row for each detector, sampled text and annotated emotion. Unless `shared` is materialized, the
# planner may pair every text with every stored version and detector before it filters them.
_DECISIONS = """
WITH shared AS MATERIALIZED (
    SELECT * FROM store.shared_emotions JOIN store.current_evaluations USING (evaluation_id)
    WHERE corpus = :corpus
),
decisions AS (
    SELECT s.detector, shared.emotion, s.item_id, s.text_id, s.duplicate_group, s.sample_key,
           s.status, s.answer_key,
           s.gold AS all_gold, s.predicted AS all_predicted, s.detector_emotions,
           s.evidence -> shared.emotion AS words, s.gold[shared.gold_index] AS present,
           s.predicted[shared.detector_index] AS predicted, s.scores[shared.detector_index] AS score
    FROM report_sample AS s JOIN shared USING (evaluation_id)
    WHERE s.gold[shared.gold_index] IS NOT NULL
)
"""
# Precision-recall curves, thinned to a point for each 2% of recall.
_CURVES = f"""{_DECISIONS},
steps AS (
    SELECT detector, emotion, score, count(*) AS texts, count(*) FILTER (WHERE present) AS hits
    FROM decisions GROUP BY detector, emotion, score
),
points AS (
    SELECT detector, emotion, score,
           (sum(hits) OVER above / sum(texts) OVER above)::float8 AS precision,
           (sum(hits) OVER above
            / nullif(sum(hits) OVER (PARTITION BY detector, emotion), 0))::float8 AS recall
    FROM steps WINDOW above AS (PARTITION BY detector, emotion ORDER BY score DESC NULLS LAST)
)
SELECT DISTINCT ON (detector, emotion, floor(recall * 50)) detector, emotion, precision, recall
FROM points WHERE score IS NOT NULL AND recall > 0
ORDER BY detector, emotion, floor(recall * 50), score DESC
"""
# Precision and recall at each detector's own threshold.
_THRESHOLDS = f"""{_DECISIONS}
SELECT detector, emotion, avg(present::int)::float8 AS prevalence,
       (avg(present::int) FILTER (WHERE predicted))::float8 AS precision,
       (avg(predicted::int) FILTER (WHERE present))::float8 AS recall
FROM decisions GROUP BY 1, 2 ORDER BY 2, 1
"""
# The most confident false positives and false negatives.
_ERRORS = f"""{_DECISIONS},
errors AS (  -- One for each group of near-duplicates, as of a text and its retweets.
    SELECT DISTINCT ON (detector, emotion, predicted, duplicate_group)
           *, CASE WHEN predicted THEN score ELSE -score END AS confidence
    FROM decisions WHERE present <> predicted
    ORDER BY detector, emotion, predicted, duplicate_group, confidence DESC NULLS LAST, sample_key
),
worst AS (
    SELECT *, row_number() OVER (
        PARTITION BY detector, emotion, predicted ORDER BY confidence DESC NULLS LAST, sample_key
    ) AS place
    FROM errors
)
SELECT detector, emotion, predicted, item_id, score, chosen.status,
       left(texts.text, {_MAX_TEXT_CHARACTERS}) AS text, length(texts.text) AS text_length,
       left(evidence, {_MAX_EVIDENCE_CHARACTERS}) AS evidence, length(evidence) AS evidence_length,
       ARRAY(SELECT name FROM unnest(corpora.emotions, all_gold) AS label (name, has) WHERE has)
           AS gold_labels,
       ARRAY(SELECT name FROM unnest(detector_emotions, all_predicted) AS label (name, has) WHERE has)
           AS predicted_labels
FROM (
    SELECT * FROM worst WHERE place <= {_MAX_ERRORS_OF_A_KIND}
    ORDER BY place, emotion, detector LIMIT {_MAX_ERRORS}
) AS chosen
JOIN corpora ON corpus = :corpus
JOIN store.texts ON texts.id = text_id
LEFT JOIN store.answers ON answers.key = answer_key
CROSS JOIN coalesce(
    answers.text, (SELECT string_agg(word, ', ') FROM jsonb_array_elements_text(words) AS word)
) AS evidence
ORDER BY place, emotion, detector
"""
_CORPUS = f"""
SELECT language, version, texts, scored_texts, labelled_texts, scored_split, emotions, single_label,
       label_origin, credit, terms, derived_from, sampled, group_column,
       {MAX_SAMPLED_TEXTS} AS max_sampled_texts,
       source ? 'grouping' AS is_grouping, source ? 'synthesis' AS is_generated,
       EXISTS (SELECT FROM store.measured WHERE corpus = :corpus) AS was_measured,
       (SELECT count(DISTINCT text_id) FROM store.labels JOIN store.sheets ON id = sheet_id
        WHERE sheets.corpus = :corpus AND NOT is_withdrawn AND NOT is_repeat
          AND id > (SELECT coalesce(last_sheet_id, 0) FROM store.corpus_versions WHERE id = :version))
           AS texts_with_later_answers,
       (SELECT count(DISTINCT text) FROM sampled_texts
        WHERE corpus = :corpus AND purpose = 'training' AND came_back AND scored_split IS NULL)
           AS chosen_texts
FROM corpora WHERE corpus = :corpus
"""
# The spec and the run of each detector that was scored on the corpus, or that measured it.
_DETECTORS = """
SELECT shown.detector, spec, teacher.corpus AS training_corpus, left(identity, 12) AS identity,
       published_at::date AS day, (hardware ->> 'cores')::int AS cores, hardware -> 'gpus' ->> 0 AS gpu,
       concat_ws(', ', 'affectbench ' || (packages ->> 'affectbench'), 'Python ' || (packages ->> 'python'))
           AS software
FROM (
    SELECT DISTINCT ON (detector) detector, evaluation_id FROM (
        SELECT detector, evaluation_id, 0 AS place FROM store.current_evaluations WHERE corpus = :corpus
        UNION ALL SELECT detector, evaluation_id, 1 FROM store.measured
        JOIN store.measurements ON id = measurement_id WHERE corpus = :corpus AND is_current
    ) AS used ORDER BY detector, place
) AS shown
JOIN store.evaluations ON evaluations.id = evaluation_id
JOIN store.detectors ON detectors.id = detector_id
LEFT JOIN store.corpus_versions AS teacher ON teacher.id = teacher_version_id
LEFT JOIN store.runs ON runs.id = evaluations.run_id
ORDER BY 1
"""
# An unlabelled corpus that was never measured has only the detectors' uncorrected counts.
_SHARES = """
SELECT * FROM (
    SELECT detector, emotion, attribute, period, value, starts_on, texts, labelled, detected_share,
           share, low, high, unreached, random_labels, measured_at, weight, within, place
    FROM emotion_shares WHERE corpus = :corpus AND is_current
    UNION ALL
    SELECT detector, emotion, NULL, NULL, NULL, NULL, count(*), 0, avg(predicted::int)::float8,
           NULL, NULL, NULL, 1, false, NULL, NULL, NULL, 0
    FROM predictions
    WHERE corpus = :corpus AND is_current
      AND NOT EXISTS (SELECT FROM emotion_shares WHERE corpus = :corpus AND is_current)
      AND (SELECT emotions = '{}' FROM corpora WHERE corpus = :corpus)
    GROUP BY 1, 2
) AS shares
ORDER BY weight NULLS FIRST, attribute NULLS FIRST, period, measured_at DESC, detector, emotion, place
"""
# The items are counted once for each attribute, which may have a frame for each of many values.
_FRAMES = """
WITH sizes AS MATERIALIZED (
    SELECT attribute, counted.*
    FROM (SELECT DISTINCT attribute FROM frames WHERE corpus = :corpus AND attribute IS NOT NULL) AS used
    CROSS JOIN LATERAL (
        SELECT coalesce(attributes ->> attribute, split) AS value, count(*) AS size
        FROM store.items WHERE version_id = :version GROUP BY 1
    ) AS counted
)
SELECT frames.*, texts < CASE
    WHEN attribute IS NULL THEN (SELECT texts FROM store.corpus_versions WHERE id = :version)
    ELSE coalesce(size, 0)
END AS sampled
FROM frames LEFT JOIN sizes USING (attribute, value) WHERE corpus = :corpus ORDER BY word, attribute, value
"""


def _from_view(view: str, order_by: str | None = None) -> str:
    sql = f"SELECT * FROM {view} WHERE corpus = :corpus"
    return f"{sql} ORDER BY {order_by}" if order_by else sql


def _current_rows(view: str, order_by: str) -> str:
    """Select from a view that keeps outdated results, which a report never shows."""
    return f"{_from_view(view)} AND is_current ORDER BY {order_by}"


_QUERIES = {
    "leaderboard": _from_view("leaderboard"),
    "leaderboard_by_emotions": _from_view("leaderboard_by_emotions"),
    "comparisons": _from_view("comparisons", order_by="1"),
    "emotion_metrics": _from_view("emotion_metrics", order_by="1"),
    "confusion_matrices": _from_view("confusion_matrices", order_by="1"),
    "prompt_grid": _from_view("prompt_grid", order_by="1"),
    "fingerprints": _from_view("fingerprints", order_by="1"),
    "corpus_health": _from_view("corpus_health", order_by="1"),
    "split_overlap": _from_view("split_overlap", order_by="1"),
    "frame_emotions": _from_view("frame_emotions", order_by="1"),
    "label_balance": _from_view("label_balance", order_by="emotion"),
    "annotator_agreement": _from_view("annotator_agreement", order_by="emotion"),
    "fingerprint_gaps": _from_view("fingerprint_gaps", order_by="detector, human_corpus"),
    "share_differences": _current_rows(
        "share_differences", order_by="p_value, p_uncorrected, emotion, value_a, value_b"
    ),
    "share_trends": _current_rows("share_trends", order_by="p_value, p_uncorrected, emotion"),
    "share_events": _current_rows(
        "share_events", order_by="p_value, p_uncorrected, emotion, event_on, change"
    ),
    "share_omnibus_tests": _current_rows(
        "share_omnibus_tests", order_by="p_value, p_uncorrected, emotion"
    ),
    "share_coefficients": _current_rows("share_coefficients", order_by="emotion, place"),
    "annotator_shares": _current_rows("annotator_shares", order_by="annotator"),
    "replication": """
        SELECT * FROM replication WHERE corpus = :corpus AND ours IS NOT NULL
        ORDER BY detector, emotion, metric
    """,
    "translation_comparisons": """
        SELECT * FROM translation_comparisons WHERE corpus_a = :corpus ORDER BY corpus_b, detector, metric
    """,
    "rejections": """
        SELECT reason, count(*) AS answers FROM rejections WHERE corpus = :corpus
        GROUP BY 1 ORDER BY 2 DESC
    """,
    "held_back": """
        SELECT DISTINCT ON (detector) detector, evaluations.status
        FROM evaluations JOIN corpora USING (corpus, version)
        WHERE corpus = :corpus AND detector NOT IN (
            SELECT detector FROM store.current_evaluations WHERE corpus = :corpus
        )
        ORDER BY detector, requested_at DESC
    """,
    "validations": """
        SELECT DISTINCT ON (expectation, detector) expectation, detector, success
        FROM validations JOIN corpora USING (corpus, version) WHERE corpus = :corpus
        ORDER BY expectation, detector, checked_at DESC
    """,
    "definitions": "SELECT * FROM store.definitions_in_use WHERE corpus = :corpus ORDER BY 2, 3",
    "corpus": _CORPUS,
    "detectors": _DETECTORS,
    "shares": _SHARES,
    "frames": _FRAMES,
    "curves": _CURVES,
    "thresholds": _THRESHOLDS,
}
# The queries that return a text, its words or its id. A report without texts never runs them.
_QUERIES_WITH_TEXTS = {
    "errors": _ERRORS,
    "distinctive_terms": _current_rows("distinctive_terms", order_by="emotion, rank"),
    "typical_texts": f"""
        SELECT detector, emotion, attribute, period, weight, value, CASE
            WHEN length(text) > {_MAX_TEXT_CHARACTERS} THEN left(text, {_MAX_TEXT_CHARACTERS}) || '…'
            ELSE text
        END AS text
        FROM typical_texts WHERE corpus = :corpus AND is_current ORDER BY rank
    """,
    "frame_nodes": _from_view("frame_nodes"),
    "frame_edges": _from_view("frame_edges"),
}


def report_data(corpus: str, shows_texts: bool) -> dict[str, list[dict[str, Any]]]:
    """Return each query's rows for a corpus, all from one snapshot of the warehouse."""
    queries = _QUERIES | _QUERIES_WITH_TEXTS if shows_texts else _QUERIES
    with transaction() as connection:
        connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
        current = text("SELECT version_id FROM store.corpora WHERE name = :corpus")
        version_id = connection.scalar(current, {"corpus": corpus})
        parameters = {"corpus": corpus, "version": version_id, "baselines": list(BASELINES)}
        connection.execute(text(_CREATE_SAMPLE), parameters)
        return {
            name: [dict(row) for row in connection.execute(text(sql), parameters).mappings()]
            for name, sql in queries.items()
        }
