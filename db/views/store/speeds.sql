-- Texts a second: as measured on this corpus, else wherever the detector's predictions were made.
-- The few texts that were new to it say little about a corpus.
SELECT
    e.id AS evaluation_id,
    coalesce(
        CASE WHEN sum(b.texts) FILTER (WHERE there.corpus = here.corpus)
                  >= least(1000, coalesce(nullif(e.n, 0), here.texts) / 2)
        THEN sum(b.texts) FILTER (WHERE there.corpus = here.corpus)
            / nullif(sum(b.seconds) FILTER (WHERE there.corpus = here.corpus), 0)
        END,
        sum(b.texts) / nullif(sum(b.seconds), 0)
    ) AS texts_per_second
FROM store.evaluations AS e
JOIN store.corpus_versions AS here ON here.id = e.version_id
JOIN store.batches AS b ON b.detector_id = e.detector_id
JOIN store.corpus_versions AS there ON there.id = b.version_id
GROUP BY e.id, here.id
