-- Each labelled item of an evaluation, with its labels in the order of its version's emotions.
SELECT items.*, labels.gold
FROM store.scored_items AS items
JOIN store.item_labels AS labels
    ON labels.item_key = items.item_key
    AND items.version_id BETWEEN labels.first_version_id AND labels.last_version_id
