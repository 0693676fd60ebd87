-- The detectors that `distill` has made.
SELECT
    s.name AS student,
    s.spec #>> '{teaching,teacher,name}' AS teacher,
    v.corpus,
    v.version,
    cardinality(l.text_ids) AS drawn_texts
FROM store.students AS s
JOIN store.lessons AS l ON l.id = s.lesson_id
JOIN store.corpus_versions AS v ON v.id = l.version_id
