-- What the corpus suite checks in each item.
SELECT
    i.version_id,
    i.item_id,
    i.split,
    i.gold,
    t.text ~ '\S' AS has_text,
    coalesce(i.split, 'train') IN ('train', 'dev', 'test') AS known_split,
    cardinality(i.gold) = cardinality(v.emotions) AS right_width,
    NOT v.single_label OR cardinality(array_positions(i.gold, true)) <= 1 AS one_label
FROM store.items AS i
JOIN store.corpus_versions AS v ON v.id = i.version_id
JOIN store.texts AS t ON t.id = i.text_id
