"""What the report shows of one corpus, as frames. No frame grows with the corpus."""

import polars as pl
from sqlalchemy import text

from ..core.study_spec import BASELINES
from .connection import transaction

SAMPLED_TEXTS = 20_000
"""Curves and errors are drawn from at most this many texts, chosen at random."""
_ERRORS_OF_A_KIND, _MOST_ERRORS, _TEXT_CHARACTERS = 8, 600, 500

_DECISIONS = f"""
WITH decisions AS (
    SELECT c.detector, shared.emotion, s.item_id, s.text_id, s.sample_place, s.status, s.answer_key,
           s.evidence -> shared.emotion AS words, s.gold[shared.gold_index] AS present,
           s.predicted[shared.detector_index] AS predicted, s.scores[shared.detector_index] AS score
    FROM store.current_evaluations AS c
    CROSS JOIN LATERAL (
        SELECT * FROM store.scored_items
        WHERE evaluation_id = c.evaluation_id AND sample_place BETWEEN 1 AND {SAMPLED_TEXTS} OFFSET 0
    ) AS s
    JOIN store.shared_emotions AS shared ON shared.evaluation_id = c.evaluation_id
    WHERE c.corpus = :corpus AND c.detector <> ALL(:baselines) AND s.gold[shared.gold_index] IS NOT NULL
)
"""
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
_ERRORS = f"""{_DECISIONS},
worst AS (
    SELECT *, row_number() OVER (
        PARTITION BY detector, emotion, predicted
        ORDER BY CASE WHEN predicted THEN -score ELSE score END, sample_place
    ) AS place
    FROM decisions WHERE present <> predicted
)
SELECT detector, emotion, predicted, item_id, score, status,
       CASE WHEN :texts THEN left(t.text, {_TEXT_CHARACTERS}) END AS text,
       CASE WHEN :texts THEN left(coalesce(
           a.text, (SELECT string_agg(word, ', ') FROM jsonb_array_elements_text(words) AS word)
       ), 200) END AS evidence
FROM (
    SELECT * FROM worst WHERE place <= {_ERRORS_OF_A_KIND}
    ORDER BY place, emotion, detector LIMIT {_MOST_ERRORS}
) AS chosen
JOIN store.texts AS t ON t.id = text_id
LEFT JOIN store.answers AS a ON a.key = answer_key
ORDER BY place, emotion, detector
"""
_PROVENANCE = """
SELECT l.detector, left(h.identity, 12) AS identity, h.published_at::date::text AS day,
       concat_ws(', ', 'affectbench ' || (r.packages ->> 'affectbench'),
                 'Python ' || (r.packages ->> 'python')) AS software,
       concat_ws(', ', (r.hardware ->> 'cores') || ' cores', r.hardware -> 'gpus' ->> 0) AS hardware
FROM leaderboard AS l JOIN leaderboard_history AS h USING (evaluation_id)
LEFT JOIN store.runs AS r ON r.id = h.run_id WHERE l.corpus = :corpus
"""
_VIEWS = (
    *("leaderboard", "comparisons", "emotion_metrics", "confusion_matrices", "prompt_grid"),
    *("fingerprints", "fingerprint_gaps", "corpus_health", "label_balance", "split_overlap"),
    *("annotator_agreement", "frames", "frame_emotions", "frame_nodes", "frame_edges"),
    "leaderboard_by_emotions",
)
_QUERIES = {view: f"SELECT * FROM {view} WHERE corpus = :corpus" for view in _VIEWS} | {
    "corpus": """
        SELECT language, version, texts, scored_split, single_label, label_origin, credit, terms,
               derived_from, source ? 'grouping' AS is_grouping
        FROM corpora WHERE corpus = :corpus
    """,
    "replication": "SELECT * FROM replication WHERE corpus = :corpus AND ours IS NOT NULL",
    "translation_comparisons": "SELECT * FROM translation_comparisons WHERE corpus_a = :corpus",
    "rejections": """
        SELECT reason, count(*) AS answers FROM rejections WHERE corpus = :corpus
        GROUP BY 1 ORDER BY 2 DESC
    """,
    "held_back": """
        SELECT DISTINCT detector, status, CASE WHEN status = 'rejected' THEN reason END AS reason
        FROM evaluations JOIN (SELECT corpus, version FROM corpora) AS c USING (corpus, version)
        WHERE corpus = :corpus AND detector NOT IN (SELECT detector FROM leaderboard WHERE corpus = :corpus)
    """,
    "validations": """
        SELECT expectation, count(*) FILTER (WHERE success) AS passed,
               count(*) FILTER (WHERE NOT success) AS failed
        FROM validations JOIN corpora USING (corpus, version) WHERE corpus = :corpus GROUP BY 1 ORDER BY 1
    """,
    "curves": _CURVES,
    "errors": _ERRORS,
    "provenance": _PROVENANCE,
}


def corpus_frames(corpus: str, texts: bool) -> dict[str, pl.DataFrame]:
    frames = {}
    with transaction() as connection:
        connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
        for name, sql in _QUERIES.items():
            result = connection.execute(
                text(sql), {"corpus": corpus, "texts": texts, "baselines": list(BASELINES)}
            )
            rows = [tuple(row) for row in result]
            frames[name] = pl.DataFrame(
                rows, list(result.keys()), orient="row", infer_schema_length=None
            )
    return frames
