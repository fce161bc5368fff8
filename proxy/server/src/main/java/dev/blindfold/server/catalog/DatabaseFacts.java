package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.finisher.DatabaseBuild;
import dev.blindfold.values.Collation;
import dev.blindfold.values.error.SetupException;

/** What does not change while the proxy runs. */
public record DatabaseFacts(DatabaseBuild build) {
    private static final int OLDEST_MAJOR = 15;

    /** The column that holds an ICU or builtin locale has been renamed between versions. */
    private static final String QUERY = """
            SELECT current_setting('server_version_num')::integer / 10000,
                   pg_encoding_to_char(encoding), coalesce(fields ->> 'datlocprovider', 'c'), datcollate, datctype,
                   coalesce(fields ->> 'datlocale', fields ->> 'daticulocale'),
                   coalesce(pg_database_collation_actual_version(oid), ''), coalesce(' ' || (fields ->> 'daticurules'), '')
            FROM pg_database d, to_jsonb(d) fields WHERE datname = current_database()""";

    public static DatabaseFacts read(SqlChannel database) {
        Row row = database.query(QUERY).getFirst();
        if (row.integer(0) < OLDEST_MAJOR) {
            throw new SetupException("Blindfold needs PostgreSQL " + OLDEST_MAJOR + " or later, not " + row.text(0));
        }
        if (!row.text(1).equals("UTF8")) {
            throw new SetupException("the database's encoding is " + row.text(1)
                    + ", but Blindfold needs UTF8: make it with `createdb --encoding=UTF8 --template=template0`");
        }
        char provider = row.text(2).charAt(0);
        Collation collation = provider == 'c'
                ? new Collation(provider, row.text(3), row.text(4), true)
                : new Collation(provider, row.text(5) + row.text(7), row.text(5), true);
        return new DatabaseFacts(new DatabaseBuild(row.integer(0), collation, row.text(6)));
    }

    /** This does change, with a failover. */
    public static boolean isReplica(SqlChannel database) {
        return database.query("SELECT pg_is_in_recovery()").getFirst().flag(0);
    }
}
