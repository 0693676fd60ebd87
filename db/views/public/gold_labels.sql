-- The labels of each corpus's current version. No row means not annotated, which is not absent.
SELECT c.name AS corpus, i.item_id, label.emotion, label.present
FROM store.corpora AS c
JOIN store.labelled_items AS i USING (version_id)
CROSS JOIN unnest(i.labelled_emotions, i.gold) AS label (emotion, present)
WHERE label.present IS NOT NULL
