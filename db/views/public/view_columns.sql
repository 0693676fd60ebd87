-- The columns of all views, with their meanings.
SELECT
    c.relname::text AS view_name,
    a.attname::text AS column_name,
    format_type(a.atttypid, NULL) AS type,
    col_description(c.oid, a.attnum) AS meaning
FROM pg_class AS c
JOIN pg_attribute AS a ON a.attrelid = c.oid
WHERE c.relkind = 'v' AND c.relnamespace = 'public'::regnamespace
ORDER BY c.relname, a.attnum
