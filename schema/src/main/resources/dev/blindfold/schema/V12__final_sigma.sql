-- A word that ends in a sigma is the same word with either small sigma, since both have one capital.
CREATE OR REPLACE FUNCTION blindfold.has_words(body text, wanted text) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_split_to_array(regexp_replace(lower(body), 'ς(?![[:alnum:]])', 'σ', 'g'), '[^[:alnum:]]+') || ARRAY['']
    @> regexp_split_to_array(regexp_replace(lower(wanted), 'ς(?![[:alnum:]])', 'σ', 'g'), '[^[:alnum:]]+');

CREATE FUNCTION blindfold.has_one_of_each(tokens bytea[], pairs bytea[]) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN NOT EXISTS (SELECT FROM generate_series(1, cardinality(pairs), 2) i WHERE NOT tokens && pairs[i : i + 1]);

-- Stored tokens keep the sigma that their text had, so a search sends both. This is not STRICT, so that the planner
-- inlines it and can use the index for @> and for &&.
CREATE FUNCTION blindfold.has_tokens(tokens bytea[], required bytea[], pairs bytea[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN tokens @> required AND (cardinality(pairs) = 0 OR (tokens && pairs AND blindfold.has_one_of_each(tokens, pairs)));
