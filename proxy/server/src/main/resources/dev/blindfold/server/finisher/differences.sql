-- What changed between major versions. Run when the database's version is not this server's, it makes each change
-- between the two a refusal. The server runs the file as one statement string, so no blank line may follow a semicolon.
CREATE SCHEMA unguarded;
GRANT USAGE ON SCHEMA unguarded TO finisher;
CREATE TEMP VIEW versions AS
SELECT current_setting('blindfold.database_major')::int AS database, current_setting('server_version_num')::int / 10000 AS own;
CREATE TEMP VIEW crossed AS
SELECT since, own > database AS only_here FROM versions, generate_series(least(database, own) + 1, greatest(database, own)) since;
CREATE FUNCTION blindfold.refuse(what text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  RAISE feature_not_supported USING MESSAGE = what, CONSTRAINT = 'blindfold_versions';
END $$;
--
-- Functions that the database does not have yet are hidden, so that a name resolves as it does there.
--
UPDATE pg_proc SET pronamespace = 'unguarded'::regnamespace
FROM crossed JOIN (VALUES
  (16, 'any_value|array_(sample|shuffle)|date_(add|subtract)|erfc?|random_normal|system_user'),
  (16, 'jsonb?_(object_)?agg_(strict|unique|unique_strict)|pg_input_\w+|pg_split_walfile_name'),
  (16, 'generate_series(?=\(1184 1184 1186 25\))'),
  (17, '(icu_)?unicode_version|unicode_assigned|jsonb_populate_record_valid|to_(bin|oct|regtypemod)|xmltext'),
  (17, 'uuid_extract_\w+|pg_basetype|random(?=\(\d)|timezone(?=\(\d+\))'),
  (18, 'array_(reverse|sort)|casefold|crc32c?|l?gamma|uuidv[47]|hash(bool|bytea|date)(extended)?'),
  (18, 'bytea(_larger|_smaller)?|record_(larger|smaller)|(int[248]|reverse|max|min)(?=\((17|2249)\))')
) added(since, signature) USING (since)
WHERE only_here AND proname || '(' || proargtypes::text || ')' ~ ('^(' || signature || ')\(');
DELETE FROM pg_cast USING pg_proc p WHERE p.oid = castfunc AND pronamespace = 'unguarded'::regnamespace;
--
-- Functions whose answer changed for some arguments. Each gets a stand-in, for its operators and casts too, that looks
-- at the arguments first. ARGUMENTS is all of them as one text.
--
CREATE TEMP TABLE changed AS
SELECT * FROM (VALUES
  (16, '(pow|power|numeric_power)\(numeric,numeric\)', '$2 = trunc($2)', 'a whole power of a numeric'),
  (16, 'width_bucket\(float8,float8,float8,int4\)',
   'CASE WHEN $1 > least($2, $3) AND $1 < greatest($2, $3) THEN ($1 - $2) / ($3 - $2) = 1
      OR trunc($4 * ($1 - $2) / ($3 - $2) + 1) <> trunc($4 * (($1 - $2) / ($3 - $2))) + 1 END',
   'width_bucket at this edge of a bucket'),
  (16, 'timestamp(tz)?_mi\(.*', 'isfinite(greatest($1, $2)) AND greatest($1, $2) > ''280000-01-01''',
   'the difference of times so far apart'),
  (16, 'to_char\(int4,text\)|to_number\(.*', '$2 ~* ''V''', 'the pattern V'),
  (16, 'right\(text,int4\)', '$2 < -2147483647', 'right with the least integer'),
  (17, '(timestamp(tz)?_mi|age)\(timestamp\w*,.*', 'NOT (isfinite($1) AND isfinite($2))', 'an infinite interval'),
  (17, 'age\(timestamp\w*\)', 'NOT isfinite($1)', 'an infinite interval'),
  (17, 'interval_mul\(.*', 'abs($2) = ''Infinity''', 'an infinite interval'),
  (17, 'mul_d_interval\(.*', 'abs($1) = ''Infinity''', 'an infinite interval'),
  (17, 'make_interval\(.*', 'greatest(abs($1::int8) * 12 + abs($2::int8), abs($3::int8) * 7 + abs($4::int8),
      abs($5::int8) + abs($6::int8) / 60 + abs($7) / 3600) > 2147483647', 'so large an interval'),
  (17, 'to_(date|timestamp)\(text,text\)', '$2 ~* ''TZ(?![HM])|OF''', 'reading the patterns TZ and OF'),
  (18, '(extract|date_part)\(text,interval\)', '$1 ~* ''^w'' OR $1 ~* ''^q'' AND date_trunc(''month'', $2) < ''0''',
   'the week of an interval, or the quarter of a negative one'),
  (18, 'date_trunc\(text,timestamp(tz)?\)',
   'NOT isfinite($2) AND $1 !~* ''^(second|minute|hour|day|week|month|quarter|year)$''', 'truncating an infinite time'),
  (18, 'date_trunc\(text,timestamptz,text\)', 'NOT isfinite($2)', 'truncating an infinite time'),
  (18, '(bool|numeric|int[248]|float[48])\(jsonb\)', '$1 = ''null''', 'a cast of JSON''s null'),
  (18, 'jsonb?_strip_nulls\(\w+,bool\)', '$2', 'stripping nulls from arrays'),
  (18, 'to_char\((numeric|int[48]|float[48]),text\)|to_number\(.*', '$2 ~* ''RN''', 'the pattern RN'),
  (18, 'timezone\(text,.*', '$1 ~* ''^([a-z]{2,4}t|ms[kd])$'' AND $1 !~* ''gmt'' AND NOT blindfold.is_in_utc()',
   'a zone''s abbreviation, unless the session is in UTC'),
  (18, '(\w*to_ts(vector|query)|ts_headline|ts_lexize|ts_match_t[tq])\(.*',
   'ARGUMENTS ~* ''\m[aeo]([bdfgmnprt])\1(ed|ing)''', 'the stem of a word such as "added"'),
  (18, '(\w*to_ts(vector|query)|ts_headline|ts_lexize)\(reg.*', '$1::text ~ ''german|romanian''', 'stemming in this language'),
  (18, '(\w*to_ts(vector|query)|ts_headline|ts_match_t[tq])\((?!reg).*',
   'get_current_ts_config()::text ~ ''german|romanian''', 'stemming in this language')
) changed(since, signature, condition, what)
UNION ALL
SELECT since, '(is_normalized|normalize)\(.*', '$1 ~ ''[\u0870-\u08ff\u1ab0-\u1aff\U00010000-\U0001efff]''',
  'normalizing recent additions to Unicode'
FROM crossed;
CREATE FUNCTION blindfold.is_in_utc() RETURNS boolean LANGUAGE sql STABLE
RETURN current_setting('TimeZone') ~* '^(etc/)?(utc|gmt)$';
DO $$
DECLARE
  f record;
  stand_in oid;
BEGIN
  FOR f IN
    WITH functions AS MATERIALIZED (
      SELECT p.oid, proname, provolatile,
        proname || '(' || string_agg(typname, ',' ORDER BY n) || ')' AS typed, string_agg('$' || n, ', ' ORDER BY n) AS passed
      FROM pg_proc p, unnest(proargtypes) WITH ORDINALITY argument(type, n) JOIN pg_type t ON t.oid = type
      WHERE pronamespace = 'pg_catalog'::regnamespace GROUP BY p.oid)
    SELECT oid, proname, provolatile, passed,
      pg_get_function_arguments(oid) AS arguments, pg_get_function_result(oid) AS result,
      string_agg(format('IF (%s) THEN PERFORM blindfold.refuse(%L); END IF;',
        replace(condition, 'ARGUMENTS', 'concat_ws('' '', ' || passed || ')'), what), ' ') AS guards
    FROM changed JOIN crossed USING (since) JOIN functions ON typed ~ ('^(' || signature || ')$')
    GROUP BY oid, proname, provolatile, passed
  LOOP
    UPDATE pg_proc SET pronamespace = 'unguarded'::regnamespace WHERE oid = f.oid;
    EXECUTE format('CREATE FUNCTION pg_catalog.%I(%s) RETURNS %s LANGUAGE plpgsql STRICT %s AS %L',
      f.proname, f.arguments, f.result, CASE f.provolatile WHEN 'i' THEN 'IMMUTABLE' ELSE 'STABLE' END,
      format('BEGIN %s RETURN unguarded.%I(%s); END', f.guards, f.proname, f.passed));
    SELECT max(oid) INTO stand_in FROM pg_proc;
    UPDATE pg_operator SET oprcode = stand_in WHERE oprcode = f.oid;
    UPDATE pg_cast SET castfunc = stand_in WHERE castfunc = f.oid;
  END LOOP;
END $$;
--
-- Text that the versions read differently, as a value of these types or inside an array or a range of them. Java reads
-- the patterns too. Casts from text are checked here; Differences.java checks literals and parameters.
--
CREATE TABLE blindfold.spellings AS
WITH spelled(since, types, pattern, unless_in_utc) AS (VALUES
  (16, '_?(int[248]|numeric|jsonpath|(int[48]|num)(multi)?range)', '[0-9a-f]_[0-9a-f]|0[xob][0-9a-f_]', false),
  (16, '_?(numeric|num(multi)?range)', '[0-9.]e\s+[-+0-9]', false),
  (16, '_?oid', '(^|[^0-9])0[0-9x]', false),
  (16, '_?(date|time(stamp)?(tz)?|(date|ts|tstz)(multi)?range)',
   '[+]infinity|(epoch|infinity)\s+\w|\w\s+-?(epoch|infinity)|(^|[^a-z])[ymdhsj]\s*[0-9]+\s*[ymdhsj]([^a-z]|$)', false),
  (17, '_?interval|cstring', 'infinity|ago\s+\w|^\s*y[0-9]|[0-9]\s*[a-z]+\s+(?!ago)[a-z]', false),
  (17, '_?jsonpath', '[.]\s*(bigint|boolean|date|decimal|integer|number|string|time(stamp)?(_tz)?)\s*[(]', false),
  (17, '_.*', '^\s*([{]\s*[{]\s*[{}]|[{]\s*[{][^"]*[{]\s*[{]|\[[0-9]+[-+])', false),
  (18, '_?(date|time(stamp)?(tz)?|(date|ts|tstz)(multi)?range)',
   '(^|[^a-z/_])(?!gmt|oct|sat|sept)([a-z]{2,4}t|ms[kd])([^a-z/_]|$)', true))
SELECT t.oid AS type, pattern, unless_in_utc
FROM spelled JOIN crossed USING (since) JOIN pg_type t ON typname ~ ('^(' || types || ')$') AND t.oid < 10000;
GRANT SELECT ON blindfold.spellings TO finisher;
CREATE FUNCTION blindfold.check_spelling(wanted oid, spelling text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM blindfold.refuse('this spelling of a value of type ' || format_type(wanted, NULL))
  FROM blindfold.spellings WHERE type = wanted AND spelling ~* pattern AND NOT (unless_in_utc AND blindfold.is_in_utc());
END $$;
DO $$
DECLARE
  c record;
BEGIN
  FOR c IN
    SELECT source, type::regtype AS target, format('pg_catalog.%I(%s)', typname, source) AS reader,
      string_agg(pattern, '|') AS pattern
    FROM blindfold.spellings JOIN pg_type t ON t.oid = type, unnest('{text,varchar,bpchar}'::regtype[]) source
    WHERE typtype <> 'p' AND typelem NOT IN (SELECT oid FROM pg_type WHERE typtype IN ('p', 'c')) GROUP BY source, type, typname
  LOOP
    -- It is named after the type, for casts that are written as calls.
    -- RETURN reads the text as PostgreSQL would have, since it does not use an explicit cast.
    EXECUTE format('CREATE FUNCTION %s RETURNS %s LANGUAGE plpgsql STRICT STABLE AS %L', c.reader, c.target, format(
      'BEGIN IF $1 ~* %L THEN PERFORM blindfold.check_spelling(%s, $1); END IF; RETURN $1; END', c.pattern, c.target::oid));
    EXECUTE format('CREATE CAST (%s AS %s) WITH FUNCTION %s', c.source, c.target, c.reader);
  END LOOP;
END $$;
