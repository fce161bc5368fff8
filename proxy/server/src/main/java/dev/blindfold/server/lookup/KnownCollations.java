package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.Collation;
import java.util.Optional;

/** Goes between the names of a database's collations and what they do, which is all that a key remembers. */
public final class KnownCollations {
    /** The column that names an ICU or builtin locale differs between versions. */
    private static final String DESCRIBED = """
            SELECT * FROM (
              SELECT c.collprovider::pg_catalog.text AS provider,
                     pg_catalog.concat_ws(' ', coalesce(c.collcollate, locale), j OPERATOR(pg_catalog.->>) 'collicurules') AS sorting,
                     coalesce(c.collctype, locale) AS folding, c.collisdeterministic, n.nspname, c.collname, c.oid
              FROM pg_catalog.pg_collation c
              JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) c.collnamespace,
              pg_catalog.to_jsonb(c) j,
              coalesce(j OPERATOR(pg_catalog.->>) 'colllocale', j OPERATOR(pg_catalog.->>) 'colliculocale') locale
              WHERE c.collprovider OPERATOR(pg_catalog.<>) 'd'
                AND c.collencoding OPERATOR(pg_catalog.=) ANY (ARRAY[-1, pg_catalog.pg_char_to_encoding('UTF8')])) d
            """;

    private KnownCollations() {}

    /** Empty for the database's default. */
    public static Optional<Collation> named(SqlChannel database, Name name) {
        return database
                .query(DESCRIBED + "WHERE oid OPERATOR(pg_catalog.=) $1::pg_catalog.regcollation", name.sql())
                .stream()
                .map(KnownCollations::read)
                .findFirst();
    }

    /** The oldest that does this, so a built-in one if there is any. */
    public static Optional<Name> nameOf(SqlChannel database, Collation collation) {
        if (collation.equals(Collation.C)) {
            return Optional.of(new Name("pg_catalog", "C"));
        }
        return database
                .query(DESCRIBED + "WHERE sorting OPERATOR(pg_catalog.=) $1 ORDER BY oid", collation.collate())
                .stream()
                .filter(row -> read(row).equals(collation))
                .map(row -> new Name(row.text(4), row.text(5)))
                .findFirst();
    }

    private static Collation read(Row row) {
        return new Collation(row.text(0).charAt(0), row.text(1), row.text(2), row.flag(3));
    }
}
