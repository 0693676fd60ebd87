-- The annotators' answers in every corpus version.
SELECT versions.id AS version_id, item_id, annotator, emotion, present
FROM store.corpus_versions AS versions
JOIN store.votes
    ON votes.corpus_id = versions.corpus_id
    AND versions.id BETWEEN votes.first_version_id AND votes.last_version_id
