-- Figures that the two papers report. They are theirs, not measured here.
SELECT reported_by, paper_table, corpus, detector, nullif(emotion, '') AS emotion, metric, value, low, high
FROM store.published_results
