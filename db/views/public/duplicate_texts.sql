-- Texts that a corpus holds more than once.
SELECT
    c.name AS corpus,
    t.text,
    array_agg(i.item_id ORDER BY i.position) AS item_ids,
    array_remove(array_agg(DISTINCT i.split), NULL) AS splits,
    (
        SELECT count(*) > 0 FROM (
            SELECT
            FROM store.items AS twin CROSS JOIN unnest(twin.gold) WITH ORDINALITY AS g (present, place)
            WHERE twin.version_id = c.version_id AND twin.text_id = t.id
            GROUP BY g.place
            HAVING bool_or(g.present) AND NOT bool_and(g.present)
        ) AS disputed
    ) AS conflicting
FROM store.corpora AS c
JOIN store.items AS second ON second.version_id = c.version_id AND second.occurrence = 1
JOIN store.items AS i ON i.version_id = c.version_id AND i.text_id = second.text_id
JOIN store.texts AS t ON t.id = i.text_id
GROUP BY c.name, t.id
