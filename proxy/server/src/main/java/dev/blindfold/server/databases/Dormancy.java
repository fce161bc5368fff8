package dev.blindfold.server.databases;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.Migrations;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import java.util.Set;

/**
 * Tools log in to {@code postgres} or a template only to manage other databases. Such a database gets no catalog until
 * a statement needs one, since a template would pass it on, and the role often may not create anything there.
 */
final class Dormancy {
    private static final String SUITS = """
            SELECT datname = 'postgres' OR datistemplate OR NOT has_database_privilege(oid, 'CREATE')
            FROM pg_database WHERE datname = current_database()""";

    private static final String USERS_OWN = """
            SELECT FROM pg_class
            WHERE relname = ANY ($1::name[]) AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
            UNION ALL
            SELECT FROM pg_proc
            WHERE proname = ANY ($2::name[]) AND pronamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
            UNION ALL
            SELECT FROM pg_namespace WHERE nspname = 'blindfold'""";

    private Dormancy() {}

    static boolean suits(SqlChannel database) {
        return database.query(SUITS).getFirst().flag(0) && !Migrations.exists(database, "state");
    }

    /** Whether the statement names only what PostgreSQL provides, and no other proxy has made a catalog meanwhile. */
    static boolean survives(SqlChannel database, ParsedStatement statement) {
        return database.query(USERS_OWN, names(Spellings.relations(statement)), names(Spellings.functions(statement)))
                .isEmpty();
    }

    private static Object names(Set<Name> names) {
        return SqlArrays.texts(names.stream().map(Name::name).toList());
    }
}
