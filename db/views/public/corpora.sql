-- The current version of each corpus, with its credit and terms.
SELECT * FROM corpus_history WHERE is_current
