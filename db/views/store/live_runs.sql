-- The runs whose process still holds its lock.
SELECT r.id
FROM store.runs AS r
JOIN pg_locks AS l
    ON (l.classid::bigint << 32 | l.objid::bigint) = hashtextextended('run ' || r.id, 0)
WHERE r.status = 'running' AND l.locktype = 'advisory' AND l.granted
