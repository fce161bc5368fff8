-- Checks, indexes and generated columns whose expressions read encrypted columns. The database's own object holds the
-- expression as declared, beside what the database is to evaluate. The text arguments mark where the parts end.

-- An encrypted column with its declared type. It stands only in parts that the planner folds away.
CREATE FUNCTION blindfold.value_of(cell anyelement, typed anycompatible, mark text) RETURNS anycompatible
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  RAISE feature_not_supported USING MESSAGE = 'the database cannot read the value of an encrypted column';
END $$;

CREATE FUNCTION blindfold.as_written(declared anyelement, mark text, physical anycompatible, end_mark text)
RETURNS anycompatible LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT physical';

CREATE FUNCTION blindfold.set_aside(declared anyelement, mark text) RETURNS anyelement
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT CASE WHEN false THEN declared END';

CREATE FUNCTION blindfold.is_translated(class oid, object oid) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
  SELECT FROM pg_depend
  WHERE classid = class AND objid = object AND refclassid = 'pg_proc'::regclass
    AND refobjid IN ('blindfold.as_written'::regproc, 'blindfold.set_aside'::regproc));

-- Leaves the declared parts of a printed definition. A mark brings the parentheses that an index's key needs.
-- Each pattern starts with an empty group that makes the whole match as short as it can be.
CREATE FUNCTION blindfold.declared_text(printed text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  calls   text := $re$(?:"?blindfold"?\.)?"?%s"?\($re$;
  mark    text := $re$, 'bf\$'::"?text"?\)$re$;
  part    text := $re$(.*?), 'bf\$(\(?)(\)?)'::"?text"?$re$;
  operand text := format(calls, 'value_of') || $re$((?:"[^"]*")+|[^,"]+), (?:[^$"]|"[^"]*"|\w\$\w)*?$re$ || mark;
BEGIN
  IF strpos(printed, E'\'bf$') = 0 THEN
    RETURN printed;
  END IF;
  printed := regexp_replace(printed, '(?:){1,1}?\(' || operand || '\)\[', '\1[', 'g');
  printed := regexp_replace(printed, '(?:){1,1}?' || operand, '\1', 'g');
  printed := regexp_replace(printed, '(?:){1,1}?' || format(calls, 'set_aside') || part || '\)', '\2\1\3', 'g');
  RETURN regexp_replace(printed, '(?:){1,1}?' || format(calls, 'as_written') || part || ', .*?' || mark, '\2\1\3', 'g');
END $$;

CREATE OR REPLACE FUNCTION blindfold.without_notes(printed text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT
RETURN CASE WHEN strpos(printed, E'\'bf$') = 0 THEN printed ELSE regexp_replace(
  regexp_replace(
    regexp_replace(blindfold.declared_text(printed), $re$, \(?'bf\$\d+ .*$re$, ''),
    '(("?blindfold"?\.)?"?as_declared"?\()+', ''),
  '(^| WHERE )true$', '') END;

-- Checks

CREATE OR REPLACE FUNCTION blindfold.pg_get_constraintdef(target oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN coalesce(
  blindfold.declared_text(pg_catalog.pg_get_constraintdef(target, pretty)),
  (SELECT 'CHECK (' || blindfold.unwrapped(conbin, pretty) || ')'
          || CASE WHEN NOT conenforced THEN ' NOT ENFORCED' WHEN NOT convalidated THEN ' NOT VALID' ELSE '' END
   FROM blindfold.declared_checks() WHERE oid = target LIMIT 1));

-- Indexes

CREATE OR REPLACE FUNCTION blindfold.pg_get_indexdef(target oid, place integer, pretty boolean) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE WHEN strpos(printed, 'bf$') = 0 THEN printed
                    WHEN place = 0 THEN blindfold.declared_index(target, printed, pretty, blindfold.trigram_class())
                    ELSE coalesce(blindfold.declared_key(target, place, pretty), blindfold.declared_text(printed)) END
        FROM pg_catalog.pg_get_indexdef(target, place, pretty) printed);

ALTER FUNCTION blindfold.declared_keys RENAME TO stored_keys;

-- As stored_keys, where a key that is set aside may also stand for a bare column. `folds` says that some key is an
-- expression.
CREATE FUNCTION blindfold.declared_keys(
  target oid, OUT indkey int2vector, OUT indcollation oidvector, OUT indclass oidvector, OUT folds boolean, OUT whole boolean,
  OUT translated boolean)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  index   pg_index;
  numbers text;
BEGIN
  SELECT k.indkey, k.indcollation, k.indclass, k.folds, k.whole INTO indkey, indcollation, indclass, folds, whole
  FROM blindfold.stored_keys(target) k;
  translated := blindfold.is_translated('pg_class'::regclass, target);
  IF NOT translated THEN
    RETURN;
  END IF;
  SELECT * INTO index FROM pg_index WHERE indexrelid = target;
  whole := blindfold.without_notes(pg_get_expr(index.indpred, index.indrelid)) = '';
  SELECT string_agg(coalesce(a.attnum, k.number)::text, ' ' ORDER BY k.place), bool_or(coalesce(a.attnum, k.number) = 0)
  INTO numbers, folds
  FROM unnest(coalesce(indkey, index.indkey)::int2[]) WITH ORDINALITY k (number, place)
  LEFT JOIN pg_attribute a ON k.number = 0 AND a.attrelid = index.indrelid
                          AND quote_ident(a.attname) = blindfold.pg_get_indexdef(target, k.place::integer, false);
  indkey := numbers;
END $$;

CREATE OR REPLACE FUNCTION blindfold.declared_expressions(target oid, pretty boolean) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN (SELECT CASE WHEN declared.folds OR declared.translated THEN (
                 SELECT string_agg(regexp_replace(blindfold.pg_get_indexdef(target, k.place::integer, pretty), '^\((.*)\)$', '\1'),
                                   ', ' ORDER BY k.place)
                 FROM unnest(declared.indkey::int2[]) WITH ORDINALITY k (number, place) WHERE k.number = 0)
               ELSE pg_catalog.pg_get_expr(indexprs, indrelid, pretty) END
        FROM pg_index, blindfold.declared_keys(target) declared WHERE indexrelid = target);

CREATE OR REPLACE FUNCTION blindfold.pg_get_expr(tree text, relation oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT
RETURN CASE WHEN starts_with(tree, '<') THEN blindfold.declared_expressions(btrim(tree, '<>')::oid, pretty)
            WHEN NOT starts_with(tree, '{') THEN tree ELSE blindfold.declared_text(coalesce(
  (SELECT pg_catalog.pg_get_expr(adbin, relation, pretty) FROM pg_attrdef WHERE adrelid = relation AND adbin::text = tree LIMIT 1),
  (SELECT pg_catalog.pg_get_expr(conbin, relation, pretty) FROM pg_constraint WHERE conrelid = relation AND conbin::text = tree LIMIT 1),
  (SELECT pg_catalog.pg_get_expr(adbin, relation, pretty) FROM pg_attrdef WHERE adbin::text = tree LIMIT 1),
  (SELECT pg_catalog.pg_get_expr(conbin, relation, pretty) FROM pg_constraint WHERE conbin::text = tree LIMIT 1))) END;

-- Generated columns that the proxy computes. Each is recorded for the entries of the encrypted columns that it involves.

CREATE FUNCTION blindfold.generated_columns() RETURNS TABLE (relation oid, number smallint, column_name name, expression text)
LANGUAGE plpgsql STABLE ROWS 5 SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
  RETURN QUERY
  WITH rule (entry, target, sql) AS MATERIALIZED (
    SELECT substr(kind, 10)::integer, substr(name, 11), definition FROM blindfold.definitions AS stored (kind, name, definition)
    WHERE starts_with(kind, 'rules of ') AND starts_with(name, 'GENERATED '))
  SELECT DISTINCT a.attrelid, a.attnum, a.attname, rule.sql
  FROM rule, blindfold.declared(rule.entry) d,
  LATERAL (SELECT * FROM pg_attribute WHERE attrelid = d.attrelid AND attname = rule.target::name OFFSET 0) a;
END $$;

CREATE OR REPLACE FUNCTION blindfold.added_defaults() RETURNS TABLE (oid oid, adrelid oid, adnum smallint, adbin text)
LANGUAGE plpgsql STABLE ROWS 20 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
  RETURN QUERY
  SELECT blindfold.invented_oid(d.attrelid, 'default ' || d.attname), d.attrelid, d.attnum, entry.default_sql
  FROM blindfold.columns entry, blindfold.declared(entry.id) d WHERE entry.default_sql IS NOT NULL
  UNION ALL
  SELECT blindfold.invented_oid(g.relation, 'default ' || g.column_name), g.relation, g.number, g.expression
  FROM blindfold.generated_columns() g;
END $$;

-- ADD COLUMN rewrites a table if the column's domain has a constraint, so a new domain gets its own afterwards.

CREATE FUNCTION blindfold.unconstrain_domain(token text, id integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  stored name;
BEGIN
  PERFORM blindfold.lock_catalog(token);
  FOR stored IN SELECT conname FROM pg_constraint WHERE contypid = format('blindfold.%I', 'cell_' || id)::regtype LOOP
    EXECUTE format('ALTER DOMAIN blindfold.%I DROP CONSTRAINT %I', 'cell_' || id, stored);
  END LOOP;
END $$;

CREATE FUNCTION blindfold.constrain_domain(token text, id integer, header bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM blindfold.lock_catalog(token);
  EXECUTE format(
    'ALTER DOMAIN blindfold.%I ADD CONSTRAINT encrypted CHECK (substr(VALUE, 1, %s) = %L::bytea)',
    'cell_' || id, length(header), header);
END $$;
