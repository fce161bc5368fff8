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
-- What SET does to a part of an encrypted array or jsonb value.
CREATE FUNCTION blindfold.with_element(whole anyarray, part anycompatible, VARIADIC at integer[]) RETURNS anyarray
LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
  CASE cardinality(at) WHEN 1 THEN whole[at[1]] := part; WHEN 2 THEN whole[at[1]][at[2]] := part;
    ELSE whole[at[1]][at[2]][at[3]] := part; END CASE;
  RETURN whole; END $$;
CREATE FUNCTION blindfold.with_slice(whole anyarray, part anycompatible, low integer, high integer) RETURNS anyarray
LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN whole[low:high] := part; RETURN whole; END $$;
CREATE FUNCTION blindfold.with_key(whole jsonb, part jsonb, VARIADIC at text[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
  CASE cardinality(at) WHEN 1 THEN whole[at[1]] := part; WHEN 2 THEN whole[at[1]][at[2]] := part;
    ELSE whole[at[1]][at[2]][at[3]] := part; END CASE;
  RETURN whole; END $$;
