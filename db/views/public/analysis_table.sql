-- A row for each text and emotion of a corpus's last run of `measure`, with the pseudo-outcome to regress on. Texts that no sample could have drawn are left out.
SELECT
    versions.corpus,
    evaluations.detector,
    formula.emotion,
    items.item_id,
    items.attributes,
    items.duplicate_group,
    items.attributes ->> versions.group_column AS author,
    scored.score,
    sampled.label,
    sampled.design_weight,
    predicted.label + coalesce(sampled.design_weight * (sampled.label - predicted.label), 0) AS pseudo_outcome,
    versions.version,
    EXISTS (SELECT FROM store.corpora WHERE version_id = versions.id) AS is_current
FROM store.analysis_formulas AS formula
JOIN store.measurements ON measurements.id = measurement_id
JOIN store.evaluations ON evaluations.id = evaluation_id
JOIN store.corpus_versions AS versions ON versions.id = evaluations.version_id
JOIN store.detectors ON detectors.id = evaluations.detector_id
/* OFFSET 0 makes the planner choose the formulas first, and read only their corpora. */
CROSS JOIN LATERAL (
    SELECT item_id, text_id, attributes, position, occurrence, duplicate_group
    FROM store.items WHERE version_id = versions.id OFFSET 0
) AS items
CROSS JOIN LATERAL (SELECT (position - 1) / 100, (position - 1) % 100 + 1) AS place (block, slot)
LEFT JOIN store.analysis_blocks AS blocks
    ON (blocks.measurement_id, blocks.emotion, blocks.block) = (formula.measurement_id, formula.emotion, place.block)
CROSS JOIN LATERAL (
    SELECT labels[slot], CASE WHEN blocks.block IS NULL THEN 0 ELSE design_weights[slot] END
) AS sampled (label, design_weight)
LEFT JOIN LATERAL (
    SELECT nullif(scores[array_position(detectors.emotions, formula.emotion)], 'NaN')::float8 AS score
    FROM store.predictions
    WHERE (detector_id, text_id) = (detectors.id, items.text_id)
      AND occurrence = CASE WHEN detectors.per_item THEN items.occurrence ELSE 0 END
    LIMIT 1
) AS scored ON true
CROSS JOIN LATERAL (SELECT intercept + slope * coalesce(scored.score, mean_score)) AS predicted (label)
WHERE sampled.design_weight IS NOT NULL
