-- The labels of every stored version of each corpus.
SELECT v.corpus, i.item_id, label.emotion, label.present, v.version
FROM store.corpus_versions AS v
JOIN store.labelled_items AS i ON i.version_id = v.id
CROSS JOIN unnest(i.labelled_emotions, i.gold) AS label (emotion, present)
WHERE label.present IS NOT NULL
