-- What the trusted side may take from the schema: code that came through the proxy, or that an admin has adopted.
CREATE TABLE blindfold.definitions (
    kind       text NOT NULL,
    name       text NOT NULL,
    definition text NOT NULL
);

GRANT SELECT ON blindfold.definitions TO PUBLIC;

DO $$
BEGIN
    EXECUTE 'CREATE OR REPLACE VIEW blindfold.content AS ' || rtrim(pg_get_viewdef('blindfold.content'::regclass), ';')
         || ' UNION ALL SELECT ''definitions'', ARRAY[kind, name, definition], xmin FROM blindfold.definitions';
END $$;
