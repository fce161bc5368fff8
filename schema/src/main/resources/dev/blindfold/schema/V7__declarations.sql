-- What a user declared of a column and its ciphertext has no use for. Catalog queries show it, and it comes back when
-- the label goes.

-- Only a check that is not valid, is not enforced or has a comment has a row.
CREATE TABLE blindfold.check_notes (
    column_id integer,
    name      text,
    state     text NOT NULL,
    comment   text,
    PRIMARY KEY (column_id, name)
);

-- PostgreSQL's own text of a view that was there before the labels. It is sealed, like the query in blindfold.views.
CREATE TABLE blindfold.view_originals (
    schema_name   text,
    relation_name text,
    query         text NOT NULL,
    PRIMARY KEY (schema_name, relation_name)
);

GRANT SELECT ON blindfold.check_notes, blindfold.view_originals TO PUBLIC;

DO $$
BEGIN
    EXECUTE 'CREATE OR REPLACE VIEW blindfold.content AS ' || rtrim(pg_get_viewdef('blindfold.content'::regclass), ';')
         || ' UNION ALL SELECT ''check_notes'', ARRAY[column_id::text, name, state, comment], xmin FROM blindfold.check_notes'
         || ' UNION ALL SELECT ''view_originals'', ARRAY[schema_name, relation_name, query], xmin FROM blindfold.view_originals';
END $$;

-- Gives its first argument, and costs nothing once the planner has inlined it. The second is a note in an index's
-- predicate or a domain's constraint. There it follows its object through renames, copies and dumps, and a COLLATE
-- clause on it depends on the collation as the user's own clause would.
CREATE FUNCTION blindfold.as_declared(condition boolean, note text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN condition;

-- A column's collation

CREATE FUNCTION blindfold.declare_collation(token text, id integer, declared regcollation) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
BEGIN
    PERFORM blindfold.lock_catalog(token);
    EXECUTE format('ALTER DOMAIN blindfold.%I DROP CONSTRAINT IF EXISTS collated', 'cell_' || id);
    EXECUTE format(
        'ALTER DOMAIN blindfold.%I ADD CONSTRAINT collated CHECK (blindfold.as_declared(true, ''''::text COLLATE %s)) NOT VALID',
        'cell_' || id, declared);
END $$;

-- Built-in collations leave no dependency, so the tree is read.
CREATE FUNCTION blindfold.noted_collation(domain oid) RETURNS oid
LANGUAGE sql STABLE STRICT
RETURN (SELECT substring(conbin::text FROM ':collOid (\d+)')::oid FROM pg_constraint WHERE contypid = domain AND conname = 'collated');

-- Older entries have no note, and go by what their key's collation does.
ALTER FUNCTION blindfold.declared_collation RENAME TO key_collation;

CREATE FUNCTION blindfold.declared_collation(domain oid) RETURNS oid
LANGUAGE sql STABLE STRICT RETURN coalesce(blindfold.noted_collation(domain), blindfold.key_collation(domain));

-- A column's storage

-- A cell has its column's storage, except that the defaults of bytea and of the declared type stand for each other.
-- So this goes both ways.
CREATE FUNCTION blindfold.swapped_storage(domain oid, storage "char") RETURNS "char"
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE storage WHEN 'x' THEN t.typstorage WHEN t.typstorage THEN 'x' ELSE storage END
        FROM blindfold.entry_of(domain) entry JOIN pg_type t ON t.oid = entry.declared_type);

-- A default

-- An enum's is stored as a bare label, which outlasts a change of the type's name.
CREATE FUNCTION blindfold.declared_default(stored text, relation oid, number smallint) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN concat(stored, (
    SELECT '::' || format_type(t.oid, NULL)
    FROM pg_attribute a JOIN pg_type t ON t.oid = (blindfold.declared_type(a.atttypid)).atttypid
    WHERE a.attrelid = relation AND a.attnum = number AND t.typtype = 'e'));

-- Checks

CREATE FUNCTION blindfold.declared_checks()
RETURNS TABLE (
    oid oid, conname name, connamespace oid, conrelid oid, conislocal boolean, coninhcount smallint, conkey smallint[],
    conbin text, convalidated boolean, conenforced boolean, comment text)
LANGUAGE plpgsql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT k.*, coalesce(note.state = 'VALID', true), coalesce(note.state <> 'NOT_ENFORCED', true),
           CASE WHEN k.conislocal THEN note.comment END
    FROM blindfold.added_checks() k LEFT JOIN (
        SELECT d.attrelid, n.* FROM blindfold.check_notes n, blindfold.declared(n.column_id) d
    ) note ON note.attrelid = k.conrelid AND note.name = k.conname::text COLLATE "default";
END $$;

CREATE OR REPLACE FUNCTION blindfold.pg_get_constraintdef(target oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(
    pg_catalog.pg_get_constraintdef(target, pretty),
    (SELECT 'CHECK (' || blindfold.unwrapped(conbin, pretty) || ')'
            || CASE WHEN NOT conenforced THEN ' NOT ENFORCED' WHEN NOT convalidated THEN ' NOT VALID' ELSE '' END
     FROM blindfold.declared_checks() WHERE oid = target LIMIT 1));

CREATE FUNCTION blindfold.added_comments() RETURNS TABLE (objoid oid, description text)
LANGUAGE plpgsql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT blindfold.invented_oid(d.attrelid, 'check ' || n.name), n.comment
    FROM blindfold.check_notes n, blindfold.declared(n.column_id) d WHERE n.comment IS NOT NULL AND NOT d.inherited;
END $$;

CREATE FUNCTION blindfold.obj_description(target oid, catalog name) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(
    pg_catalog.obj_description(target, catalog),
    (SELECT description FROM blindfold.added_comments() WHERE catalog = 'pg_constraint' AND objoid = target LIMIT 1));

CREATE FUNCTION blindfold.obj_description(target oid) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(pg_catalog.obj_description(target), blindfold.obj_description(target, 'pg_constraint'));

CREATE FUNCTION blindfold.added_dependencies() RETURNS TABLE (classid oid, objid oid, refobjid oid, refobjsubid integer, deptype "char")
LANGUAGE plpgsql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT 'pg_attrdef'::regclass::oid, d.oid, d.adrelid, d.adnum::integer, 'a'::"char" FROM blindfold.added_defaults() d
    UNION ALL
    SELECT 'pg_constraint'::regclass::oid, k.oid, k.conrelid, k.conkey[1], kind
    FROM blindfold.added_checks() k, unnest('{a,n}'::"char"[]) kind;
END $$;

-- Indexes. A key's note reads 'bf$', its place, a blank and its operator class, and is collated as the key is.

-- The notes in a printed predicate or definition.
CREATE FUNCTION blindfold.key_notes(printed text) RETURNS TABLE (place integer, class text, sorting text)
LANGUAGE sql IMMUTABLE STRICT
BEGIN ATOMIC
    SELECT part[1]::integer, nullif(replace(part[2], '''''', ''''), ''), part[3]
    FROM regexp_matches(printed, $re$, \(?'bf\$(\d+) ((?:[^']|'')*)'::"?text"?(?: COLLATE ((?:"[^"]*"|[^")])+))?$re$, 'g') part;
END;

CREATE FUNCTION blindfold.without_notes(printed text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT
RETURN CASE WHEN printed !~ $re$, \(?'bf\$\d+ $re$ THEN printed ELSE regexp_replace(
    regexp_replace(regexp_replace(printed, $re$, \(?'bf\$\d+ .*$re$, ''), '(("?blindfold"?\.)?"?as_declared"?\()+', ''),
    '(^| WHERE )true$', '') END;

-- The keys of an index that are companions, with the column and the facet that each is for.
CREATE FUNCTION blindfold.companion_keys(target oid) RETURNS TABLE (place integer, attnum smallint, attname name, facet text, type oid)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT k.place::integer, cell.attnum, cell.attname, split_part(companion.attname, '$', 3) COLLATE "default", cell.atttypid
    FROM pg_index i, unnest(i.indkey::int2[]) WITH ORDINALITY k (number, place), pg_attribute companion, pg_attribute cell
    WHERE i.indexrelid = target AND companion.attrelid = i.indrelid AND companion.attnum = k.number
      AND starts_with(companion.attname, 'bf$') AND cell.attrelid = i.indrelid AND NOT starts_with(cell.attname, 'bf$')
      AND cell.atttypid = to_regtype('blindfold.' || quote_ident('cell_' || split_part(companion.attname, '$', 2)));
END $$;

-- What a user wrote for a key that is a companion.
CREATE FUNCTION blindfold.declared_key(target oid, wanted integer, pretty boolean) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT format(
            CASE WHEN facet = 'grams' THEN '%2$I' WHEN (blindfold.declared_type(type)).atttypid = 'text'::regtype THEN '%s(%I)'
                 WHEN pretty THEN '%s(%I::text)' ELSE '%s((%I)::text)' END, facet, attname)
        FROM blindfold.companion_keys(target) WHERE place = wanted);

DROP FUNCTION blindfold.pg_get_indexdef(oid), blindfold.pg_get_indexdef(oid, integer, boolean), blindfold.declared_index;

CREATE FUNCTION blindfold.trigram_class() RETURNS text
LANGUAGE sql STABLE
RETURN concat((SELECT opcnamespace::regnamespace || '.' FROM pg_opclass
               WHERE opcname = 'gin_trgm_ops' AND NOT pg_opclass_is_visible(oid) LIMIT 1), 'gin_trgm_ops');

CREATE FUNCTION blindfold.declared_index(target oid, printed text, pretty boolean, trigrams text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition text := '';
    token      text;
    depth      integer := 0;
    keys       integer := 0;
    starting   boolean := false; -- whether the next word starts a key
    done       boolean := false;
BEGIN
    FOR token IN SELECT (regexp_matches(blindfold.without_notes(printed), $re$'[^']*'|(?:"[^"]*")+|[\w$]+|.$re$, 'g'))[1] LOOP
        IF starting AND token <> ' ' THEN
            keys := keys + 1;
            starting := false;
            SELECT concat_ws(' ', coalesce(blindfold.declared_key(target, keys, pretty), token), 'COLLATE ' || n.sorting,
                             CASE WHEN token LIKE '"bf$%$grams"' THEN trigrams ELSE n.class END)
            INTO token FROM (SELECT) one LEFT JOIN blindfold.key_notes(printed) n ON n.place = keys;
        END IF;
        depth := depth + CASE token WHEN '(' THEN 1 WHEN ')' THEN -1 ELSE 0 END;
        starting := starting OR (NOT done AND depth = 1 AND token IN ('(', ','));
        done := done OR (depth = 0 AND token = ')');
        definition := definition || token;
    END LOOP;
    RETURN definition;
END $$;

CREATE FUNCTION blindfold.pg_get_indexdef(target oid, place integer, pretty boolean) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE WHEN strpos(printed, 'bf$') = 0 THEN printed
                    WHEN place = 0 THEN blindfold.declared_index(target, printed, pretty, blindfold.trigram_class())
                    ELSE coalesce(blindfold.declared_key(target, place, pretty), printed) END
        FROM pg_catalog.pg_get_indexdef(target, place, pretty) printed);

-- Unlike the other, this one prints the table with its schema.
CREATE FUNCTION blindfold.pg_get_indexdef(target oid) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE WHEN strpos(printed, 'bf$') = 0 THEN printed
                    ELSE blindfold.declared_index(target, printed, false, blindfold.trigram_class()) END
        FROM pg_catalog.pg_get_indexdef(target) printed);

-- What pg_index would say of an index that has a cell or a companion among its keys, and null for any other.
CREATE FUNCTION blindfold.declared_keys(
    target oid, OUT indkey int2vector, OUT indcollation oidvector, OUT indclass oidvector, OUT folds boolean, OUT whole boolean)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    index     pg_index;
    predicate text;
    numbers   text;
    sortings  text;
    classes   text;
BEGIN
    SELECT * INTO index FROM pg_index WHERE indexrelid = target;
    IF NOT EXISTS (
        SELECT FROM pg_attribute a WHERE a.attrelid = index.indrelid AND a.attnum = ANY (index.indkey)
        AND (starts_with(a.attname, 'bf$') OR EXISTS (SELECT FROM blindfold.entry_of(a.atttypid))))
    THEN
        RETURN;
    END IF;
    predicate := pg_get_expr(index.indpred, index.indrelid);
    whole := blindfold.without_notes(predicate) = '';
    SELECT string_agg(CASE WHEN folded THEN 0 ELSE coalesce(c.attnum, k.number) END::text, ' ' ORDER BY k.place),
           string_agg(coalesce(to_regcollation(n.sorting)::oid, blindfold.declared_collation(domain), k.sorting)::text, ' ' ORDER BY k.place)
               FILTER (WHERE k.class IS NOT NULL),
           string_agg(coalesce((
               SELECT o.oid FROM pg_opclass o JOIN pg_type t ON t.oid = o.opcintype, pg_type wanted
               WHERE o.opcmethod = (SELECT relam FROM pg_class WHERE oid = target)
                 AND wanted.oid = CASE WHEN folded THEN 'text'::regtype ELSE (blindfold.declared_type(domain)).atttypid END
                 AND CASE WHEN c.facet = 'grams' THEN o.opcname = 'gin_trgm_ops'
                          WHEN n.class IS NOT NULL THEN o.opcname = (SELECT p[cardinality(p)] FROM parse_ident(n.class, false) p)
                          ELSE o.opcdefault AND (t.oid = wanted.oid
                              OR t.typname = CASE WHEN wanted.typtype = 'e' THEN 'anyenum' WHEN wanted.typtype = 'r' THEN 'anyrange'
                                                  WHEN wanted.typtype = 'm' THEN 'anymultirange' WHEN wanted.typcategory = 'A' THEN 'anyarray' END
                              OR (t.typispreferred AND EXISTS (
                                  SELECT FROM pg_cast WHERE (castsource, casttarget, castmethod) = (wanted.oid, t.oid, 'b')))) END
               ORDER BY t.oid <> wanted.oid LIMIT 1), k.class)::text, ' ' ORDER BY k.place) FILTER (WHERE k.class IS NOT NULL),
           bool_or(folded)
    INTO numbers, sortings, classes, folds
    FROM unnest(index.indkey::int2[], index.indcollation::oid[], index.indclass::oid[]) WITH ORDINALITY k (number, sorting, class, place)
    LEFT JOIN blindfold.companion_keys(target) c ON c.place = k.place
    LEFT JOIN blindfold.key_notes(predicate) n ON n.place = k.place
    LEFT JOIN pg_attribute a ON a.attrelid = index.indrelid AND a.attnum = k.number,
    coalesce(c.type, a.atttypid) domain, coalesce(c.facet <> 'grams', false) folded;
    -- These types have no cast from an array, but an assignment goes by way of text.
    indkey := numbers;
    indcollation := sortings;
    indclass := classes;
END $$;

CREATE OR REPLACE FUNCTION blindfold.pg_get_expr(tree pg_node_tree, relation oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT RETURN blindfold.without_notes(pg_catalog.pg_get_expr(tree, relation, pretty));

-- The expressions among an index's keys. Printed by itself, one that is not a call has parentheses that a list lacks.
CREATE FUNCTION blindfold.declared_expressions(target oid, pretty boolean) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE WHEN (blindfold.declared_keys(target)).folds THEN (
            SELECT string_agg(regexp_replace(blindfold.pg_get_indexdef(target, k.place::integer, pretty), '^\((.*)\)$', '\1'), ', ' ORDER BY k.place)
            FROM unnest((blindfold.declared_keys(target)).indkey::int2[]) WITH ORDINALITY k (number, place) WHERE k.number = 0)
        ELSE pg_catalog.pg_get_expr(indexprs, indrelid, pretty) END FROM pg_index WHERE indexrelid = target);

-- Only PostgreSQL can make a pg_node_tree, so a statement that prints trees gets text in their place: a real tree, the
-- OID of an index in angle brackets, or else SQL.
CREATE OR REPLACE FUNCTION blindfold.pg_get_expr(tree text, relation oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN CASE WHEN starts_with(tree, '<') THEN blindfold.declared_expressions(btrim(tree, '<>')::oid, pretty)
    WHEN NOT starts_with(tree, '{') THEN tree ELSE coalesce(
    (SELECT pg_catalog.pg_get_expr(adbin, relation, pretty) FROM pg_attrdef
     WHERE adrelid = relation AND adbin::text = tree LIMIT 1),
    (SELECT pg_catalog.pg_get_expr(conbin, relation, pretty) FROM pg_constraint
     WHERE conrelid = relation AND conbin::text = tree LIMIT 1),
    (SELECT pg_catalog.pg_get_expr(adbin, relation, pretty) FROM pg_attrdef WHERE adbin::text = tree LIMIT 1),
    (SELECT pg_catalog.pg_get_expr(conbin, relation, pretty) FROM pg_constraint WHERE conbin::text = tree LIMIT 1)) END;

-- Any other statement gets this one, where there is no real tree.
CREATE FUNCTION blindfold.some_tree() RETURNS pg_node_tree
LANGUAGE sql STABLE RETURN (SELECT conbin FROM pg_constraint WHERE conrelid = 'blindfold.state'::regclass AND contype = 'c' LIMIT 1);

-- Views. The database has a definition only sealed, so it can return one but cannot compute with it.

CREATE FUNCTION blindfold.unsealed(definition text) RETURNS text
LANGUAGE plpgsql STABLE STRICT COST 10000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF starts_with(definition, ' bf$view') THEN
        RAISE feature_not_supported USING
            MESSAGE = 'the definition of a view over encrypted columns can be returned by a SELECT, but not searched or copied',
            HINT = 'Select the definitions, and search them in the application.';
    END IF;
    RETURN definition;
END $$;

CREATE FUNCTION blindfold.pg_get_viewdef(searched boolean, target oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT COST 10000 RETURN blindfold.unsealed(blindfold.pg_get_viewdef(target, pretty));

CREATE FUNCTION blindfold.pg_get_viewdef(searched boolean, target oid, width integer) RETURNS text
LANGUAGE sql STABLE STRICT COST 10000 RETURN blindfold.unsealed(blindfold.pg_get_viewdef(target, width));

CREATE FUNCTION blindfold.pg_get_viewdef(searched boolean, target text, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT COST 10000 RETURN blindfold.unsealed(blindfold.pg_get_viewdef(target, pretty));

CREATE OR REPLACE FUNCTION blindfold.declared_view(target oid) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT ' ' || coalesce(o.query, v.query) || ';'
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN blindfold.views v ON v.schema_name = n.nspname::text COLLATE "default" AND v.relation_name = c.relname::text COLLATE "default"
        LEFT JOIN blindfold.view_originals o USING (schema_name, relation_name)
        WHERE c.oid = target);

-- Labels. An export makes views before it adds foreign keys, and a view WITH CHECK OPTION cannot be made until the
-- columns that it compares share their key. So their labels name that key.
CREATE OR REPLACE FUNCTION blindfold.added_labels()
RETURNS TABLE (objoid oid, objsubid integer, objnamespace oid, attname name, label text)
LANGUAGE plpgsql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reading (checked, relation, number) AS (
        SELECT c.oid, c.oid, 0 FROM pg_class c WHERE c.relkind = 'v' AND strpos(c.reloptions::text, 'check_option=') > 0
        UNION
        SELECT checked, d.refobjid, d.refobjsubid
        FROM reading JOIN pg_rewrite r ON r.ev_class = relation
        JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass),
    compared AS (
        SELECT unnest(array_agg(DISTINCT entry.id)) AS id
        FROM reading JOIN pg_attribute a ON a.attrelid = relation AND a.attnum = number, blindfold.entry_of(a.atttypid) entry
        GROUP BY checked, entry.key_id HAVING count(DISTINCT entry.id) > 1)
    SELECT d.attrelid, d.attnum::integer, d.relnamespace, d.attname,
           CASE WHEN strpos(entry.label, 'key=') > 0 OR entry.id NOT IN (SELECT id FROM compared) THEN entry.label
                ELSE entry.label || ', ' || coalesce(
                    min(substring(entry.label FROM 'key=[^,]*')) OVER same_key,
                    'key=shared_' || to_hex(hashtextextended(min(d.attrelid::regclass || '.' || d.attname) OVER same_key, 0))) END
    FROM blindfold.columns entry, blindfold.declared(entry.id) d WHERE NOT d.inherited
    WINDOW same_key AS (PARTITION BY entry.key_id);
END $$;
