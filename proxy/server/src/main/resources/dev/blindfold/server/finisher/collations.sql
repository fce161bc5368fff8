-- Copies a user's collation, once, under a name that stands for its definition. A client's statement cannot, since its
-- transaction is read-only.
CREATE FUNCTION blindfold.copy_collation(provider text, locale text, sorting text, folding text, deterministic boolean,
  rules text, OUT name text, OUT version text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
  options text := concat_ws(', ',
    'provider = ' || CASE provider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
    'locale = ' || quote_literal(locale), 'lc_collate = ' || quote_literal(sorting), 'lc_ctype = ' || quote_literal(folding),
    'deterministic = ' || deterministic, 'rules = ' || quote_literal(rules));
BEGIN
  name := 'blindfold.c' || left(encode(sha256(convert_to(options, 'UTF8')), 'hex'), 40);
  IF to_regcollation(name) IS NULL THEN
    LOCK pg_collation IN SHARE ROW EXCLUSIVE MODE;
    EXECUTE format('CREATE COLLATION IF NOT EXISTS %s (%s)', name, options);
  END IF;
  version := coalesce(pg_collation_actual_version(name::regcollation), '');
END $$;
