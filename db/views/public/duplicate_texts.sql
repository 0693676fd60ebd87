-- Texts that a corpus holds more than once.
SELECT
    c.name AS corpus,
    (SELECT text FROM store.texts WHERE id = copies.text_id) AS text,
    copies.item_ids,
    copies.splits,
    EXISTS (
        SELECT
        FROM store.gold CROSS JOIN unnest(gold.gold) WITH ORDINALITY AS label (present, place)
        WHERE gold.version_id = c.version_id AND gold.item_key = ANY (copies.item_keys)
        GROUP BY label.place
        HAVING bool_or(label.present) AND NOT bool_and(label.present)
    ) AS conflicting
FROM store.corpora AS c
CROSS JOIN LATERAL (
    SELECT
        text_id,
        array_agg(item_key) AS item_keys,
        array_agg(item_id ORDER BY position) AS item_ids,
        array_remove(array_agg(DISTINCT split), NULL) AS splits
    FROM (
        SELECT text_id, item_key, item_id, position, split, count(*) OVER (PARTITION BY text_id) AS copies
        FROM store.items WHERE version_id = c.version_id
    ) AS counted
    WHERE copies > 1
    GROUP BY text_id
) AS copies
