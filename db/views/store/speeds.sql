-- Texts a second: as measured on this corpus, else wherever the detector's predictions were made.
SELECT
    e.id AS evaluation_id,
    coalesce(
        sum(b.texts) FILTER (WHERE there.corpus = here.corpus)
        / nullif(sum(b.seconds) FILTER (WHERE there.corpus = here.corpus), 0),
        sum(b.texts) / nullif(sum(b.seconds), 0)
    ) AS texts_per_second
FROM store.evaluations AS e
JOIN store.corpus_versions AS here ON here.id = e.version_id
JOIN store.batches AS b ON b.detector_id = e.detector_id
JOIN store.corpus_versions AS there ON there.id = b.version_id
GROUP BY e.id
