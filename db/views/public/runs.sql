-- Every flow run, with its software, hardware and work.
SELECT
    r.id AS run_id,
    r.flow,
    r.status,
    r.error,
    r.started_at,
    extract(epoch FROM r.finished_at - r.started_at)::float8 AS seconds,
    (SELECT coalesce(sum(texts), 0) FROM store.batches WHERE run_id = r.id) AS texts_computed,
    r.parameters,
    r.packages,
    r.hardware
FROM store.runs AS r
