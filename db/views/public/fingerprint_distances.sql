-- How far two detectors' fingerprints lie apart, on the cells that both have.
SELECT
    corpus,
    generator,
    a.detector AS detector_a,
    b.detector AS detector_b,
    sqrt(avg((a.share - b.share) ^ 2)) AS distance
FROM fingerprints AS a
JOIN fingerprints AS b USING (corpus, generator, intended, detected, texts)
WHERE a.detector <> b.detector
GROUP BY corpus, generator, a.detector, b.detector
