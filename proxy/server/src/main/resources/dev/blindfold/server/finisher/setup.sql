-- This file travels as a program argument, which is only ASCII where no locale is set.
CREATE ROLE finisher LOGIN;
-- It makes the users' types and functions, in copies of this database.
CREATE ROLE definer LOGIN;
ALTER ROLE definer SET check_function_bodies = off;
ALTER DEFAULT PRIVILEGES FOR ROLE definer GRANT USAGE ON SCHEMAS TO finisher;
REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC;
DROP SCHEMA public;
ALTER ROLE finisher SET default_transaction_read_only = on;
-- Volatile functions are those that could write to disk, signal another client's work or leave state in a session.
UPDATE pg_proc SET proacl = ARRAY[makeaclitem(proowner, proowner, 'EXECUTE', false)]
-- The proxy fills in those that clients' queries may call here.
WHERE provolatile = 'v' AND proname <> ALL ('{set_config,pg_sleep,TRUSTED}');
GRANT EXECUTE ON FUNCTION pg_collation_actual_version TO definer;
-- The same two functions as in the catalog's schema, for values that are finished here.
CREATE SCHEMA blindfold;
GRANT USAGE ON SCHEMA blindfold TO finisher;
CREATE FUNCTION blindfold.has_words(body text, wanted text) RETURNS boolean LANGUAGE sql IMMUTABLE STRICT
RETURN regexp_split_to_array(regexp_replace(lower(body), U&'\03C2(?![[:alnum:]])', U&'\03C3', 'g'), '[^[:alnum:]]+') || ARRAY['']
    @> regexp_split_to_array(regexp_replace(lower(wanted), U&'\03C2(?![[:alnum:]])', U&'\03C3', 'g'), '[^[:alnum:]]+');
CREATE AGGREGATE blindfold.product(numeric) (STYPE = numeric, SFUNC = numeric_mul);
-- What a write does to an element, a slice or a field. The path has a kind, a count and that many operands for each step.
-- PL/pgSQL plans a line when it first runs, so each needs to suit only the types that reach it.
-- coalesce with NULL takes a value out of its domain, which has to hold only once the value is put back.
CREATE FUNCTION blindfold.with_part(whole anyelement, part anycompatible, VARIADIC path text[]) RETURNS anyelement
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  n integer := path[2];
  k text[] := path[3:2 + n];
  rest text[] := path[3 + n:];
  i integer[];
BEGIN
  CASE path[1]
  WHEN 'field' THEN
    -- The operands are the field that changes, and an array of all of them.
    EXECUTE (SELECT 'SELECT ' || string_agg(
        format(CASE name WHEN k[1] THEN 'blindfold.with_part(coalesce(($1).%I, NULL), $2, VARIADIC $3)'
          ELSE '($1).%I' END, name),
        ', ' ORDER BY place)
      FROM unnest(k[2]::text[]) WITH ORDINALITY AS fields (name, place))
    INTO whole USING whole, part, rest;
  WHEN 'element' THEN
    i := k;
    CASE n
      WHEN 1 THEN whole[i[1]] :=
        blindfold.with_part(coalesce(whole[i[1]], NULL), part, VARIADIC rest);
      WHEN 2 THEN whole[i[1]][i[2]] :=
        blindfold.with_part(coalesce(whole[i[1]][i[2]], NULL), part, VARIADIC rest);
      WHEN 3 THEN whole[i[1]][i[2]][i[3]] :=
        blindfold.with_part(coalesce(whole[i[1]][i[2]][i[3]], NULL), part, VARIADIC rest);
      WHEN 4 THEN whole[i[1]][i[2]][i[3]][i[4]] :=
        blindfold.with_part(coalesce(whole[i[1]][i[2]][i[3]][i[4]], NULL), part, VARIADIC rest);
      WHEN 5 THEN whole[i[1]][i[2]][i[3]][i[4]][i[5]] :=
        blindfold.with_part(coalesce(whole[i[1]][i[2]][i[3]][i[4]][i[5]], NULL), part, VARIADIC rest);
      WHEN 6 THEN whole[i[1]][i[2]][i[3]][i[4]][i[5]][i[6]] :=
        blindfold.with_part(coalesce(whole[i[1]][i[2]][i[3]][i[4]][i[5]][i[6]], NULL), part, VARIADIC rest);
    END CASE;
  WHEN 'slice' THEN
    -- An empty operand is a bound that is left out, which is an error unless the array has bounds.
    FOR bound IN 1..n LOOP
      IF k[bound] IS DISTINCT FROM '' THEN
        i[bound] := k[bound];
      ELSIF cardinality(whole) > 0 OR array_position(k, NULL) > 0 THEN
        i[bound] := coalesce(
          CASE bound % 2 WHEN 1 THEN array_lower(whole, bound / 2 + 1) ELSE array_upper(whole, bound / 2) END, 1);
      ELSE
        whole[:] := part;
        RETURN whole;
      END IF;
    END LOOP;
    CASE n / 2
      WHEN 1 THEN whole[i[1]:i[2]] := part;
      WHEN 2 THEN whole[i[1]:i[2]][i[3]:i[4]] := part;
      WHEN 3 THEN whole[i[1]:i[2]][i[3]:i[4]][i[5]:i[6]] := part;
      WHEN 4 THEN whole[i[1]:i[2]][i[3]:i[4]][i[5]:i[6]][i[7]:i[8]] := part;
      WHEN 5 THEN whole[i[1]:i[2]][i[3]:i[4]][i[5]:i[6]][i[7]:i[8]][i[9]:i[10]] := part;
      WHEN 6 THEN whole[i[1]:i[2]][i[3]:i[4]][i[5]:i[6]][i[7]:i[8]][i[9]:i[10]][i[11]:i[12]] := part;
    END CASE;
  WHEN 'key', 'index' THEN
    -- A number in first place makes an array of a NULL document, where a key makes an object.
    IF path[1] = 'index' THEN
      whole := coalesce(whole, '[]');
    END IF;
    CASE n
      WHEN 1 THEN whole[k[1]] := part;
      WHEN 2 THEN whole[k[1]][k[2]] := part;
      WHEN 3 THEN whole[k[1]][k[2]][k[3]] := part;
      WHEN 4 THEN whole[k[1]][k[2]][k[3]][k[4]] := part;
      WHEN 5 THEN whole[k[1]][k[2]][k[3]][k[4]][k[5]] := part;
      WHEN 6 THEN whole[k[1]][k[2]][k[3]][k[4]][k[5]][k[6]] := part;
    END CASE;
  ELSE
    RETURN part;
  END CASE;
  RETURN whole;
END $$;
