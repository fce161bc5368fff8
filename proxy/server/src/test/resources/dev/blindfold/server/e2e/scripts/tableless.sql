-- A query that names no table and computes with a value keeps it from the database.
SELECT 1 AS ok WHERE coalesce(1 >= 0, true);
SELECT 1 AS ok WHERE coalesce(864209753101 >= 0, true);
SELECT 1 AS ok WHERE NOT ('Zebu7' IN ('a', 'b')) AND 'Zebu7' ~ '^Z' AND length('Zebu7') BETWEEN 1 AND 9;
SELECT 'Zebu7' IS NULL, starts_with('Zebu7', 'Z'), upper('Zebu7'), CASE WHEN 864209753102 > 5 THEN 'big' END;
SELECT 1 WHERE '{"a": "Zebu7"}'::jsonb ? 'a';
VALUES ('Zebu7' = '');
WITH given (name) AS (VALUES ('Zebu7')) SELECT count(*) FROM given WHERE name <> '';
SELECT EXISTS (SELECT FROM unnest(ARRAY['Zebu7']) name WHERE name LIKE 'Z%');
SELECT 1 WHERE 'Zebu7' <> '' AND '2001-02-03'::date <= current_date AND now() > '2001-02-03'::timestamptz;
SELECT 1 WHERE 'Zebu7' <> current_user;
SELECT 1 WHERE 'Zebu7'::integer > 0 /* fails */;
SELECT 1 WHERE 'Zebu7'::text > 0 /* fails */;
PREPARE fits (text) AS SELECT 1 WHERE $1 LIKE 'Z%';
EXECUTE fits ('Zebu7');
BEGIN;
SELECT 1 WHERE 864209753103 / 0 > 1 /* fails */;
SELECT 1 AS ok WHERE coalesce(864209753101 >= 0, true) /* fails */;
ROLLBACK;
-- What only the database can answer still goes there.
SELECT set_config('application_name', upper('probe'), false);
SELECT current_setting('application_name') = 'PROBE', to_regclass('people') IS NOT NULL, pg_try_advisory_xact_lock(hashtext('a'));
SELECT 'today'::date + 1 > '2001-02-03' /* refused */;
SELECT current_date + 1 > '2001-02-03', 'calm'::text = ANY (enum_range(NULL::mood)::text[]);
SELECT pg_partition_root('people') IS NULL;
SELECT sum(n) FROM generate_series(1, 5) n WHERE n > 2;
-- One that cannot be planned is not sent either.
SELECT xmlelement(name a, 'Zebu7') IS NULL /* refused */;
