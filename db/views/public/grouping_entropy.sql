-- The entropy of the labels of the scored texts, for each corpus and each grouping of it.
WITH shares AS (
    SELECT
        g.base_corpus,
        g.grouping,
        g.classes,
        count(*) / sum(count(*)) OVER (PARTITION BY g.base_corpus, g.grouping, g.classes) AS share
    FROM store.corpus_groupings AS g
    JOIN store.labelled_items AS i USING (version_id)
    CROSS JOIN unnest(array_positions(i.gold, true)) AS label
    WHERE i.scored
    GROUP BY g.base_corpus, g.grouping, g.classes, label
)

SELECT base_corpus AS corpus, grouping, classes, sum(-share * log(2, share))::float8 AS entropy_bits
FROM shares
GROUP BY base_corpus, grouping, classes
