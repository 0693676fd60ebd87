-- A word's semantic frame in each group of a corpus's texts.
SELECT f.*, (SELECT count(*) FROM store.frame_nodes WHERE frame_id = f.frame_id) AS nodes, kept.*
FROM store.current_frames AS f
CROSS JOIN LATERAL (
    SELECT
        count(*) AS links,
        avg((valence = 'negative')::int)::float8 AS negative_link_share,
        avg((valence = 'positive')::int)::float8 AS positive_link_share
    FROM store.frame_edges
    WHERE frame_id = f.frame_id
) AS kept
