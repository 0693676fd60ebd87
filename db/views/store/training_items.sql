-- The annotated items that a detector may learn from: all but the held-out split.
SELECT i.*
FROM store.items AS i
JOIN store.corpus_versions AS v ON v.id = i.version_id
WHERE (v.scored_split IS NULL OR i.draw IS NULL)
  AND (true = ANY (i.gold) OR false = ANY (i.gold))
