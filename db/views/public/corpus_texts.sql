-- The texts of each corpus's current version.
SELECT
    c.name AS corpus,
    i.item_id,
    i.split,
    t.text,
    i.attributes,
    i.words,
    i.position,
    i.scored,
    i.fold,
    i.duplicate_group,
    i.text_group
FROM store.corpora AS c
JOIN store.items AS i USING (version_id)
JOIN store.texts AS t ON t.id = i.text_id
