package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Set;

/**
 * Keeps the row type of an encrypted table out of use. A value of it is written with plaintext where cells belong, and
 * the proxy would not know to encrypt it.
 */
public final class RowTypes {
    /** The relation whose row, or array of rows, a type is. It runs under the client's search path. */
    private static final String RELATION = """
            SELECT c.oid FROM pg_catalog.pg_type t, pg_catalog.pg_class c, pg_catalog.pg_type r
            WHERE t.oid OPERATOR(pg_catalog.=) pg_catalog.to_regtype($1)::pg_catalog.oid
              AND r.oid OPERATOR(pg_catalog.=) ANY (ARRAY[t.oid, t.typelem])
              AND c.oid OPERATOR(pg_catalog.=) r.typrelid AND c.relkind OPERATOR(pg_catalog.<>) 'c'""";

    private static final String USERS = """
            SELECT pg_describe_object(classid, objid, objsubid), typname FROM tree JOIN pg_type t ON typrelid = tree.oid
            JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid IN (t.oid, typarray) AND deptype = 'n'
            WHERE classid <> 'pg_proc'::regclass
            LIMIT 1""";

    private RowTypes() {}

    /** Judges a statement before the database sees it. */
    public static void refuseIn(SchemaWork work, ParsedStatement statement) {
        // A routine of such a type runs on the trusted side.
        if (SchemaStatement.typesOnlyRoutines(statement)) {
            return;
        }
        Spellings.typesOfColumns(statement).forEach(name -> refuseTypeOfColumn(work, name));
        Set<Name> types = Spellings.types(statement);
        types.removeIf(type -> "pg_catalog".equals(type.schema()));
        for (Name type : types) {
            for (Row row : work.context().database().query(RELATION, type.sql())) {
                work.editor()
                        .relation(row.integer(0))
                        .filter(Relation::isEncrypted)
                        .ifPresent(table -> {
                            throw refusal("this statement", table.name().name());
                        });
            }
        }
    }

    /** Refuses what took up the row type while the table was plain: a column, a domain and so on. */
    public static void requireUnused(SchemaWork work, Relation table) {
        for (Row user : work.query(SchemaWork.TREE + USERS, SchemaWork.oid(table.oid()))) {
            throw refusal(user.text(0), user.text(1));
        }
    }

    /** {@code table.column%TYPE} would be the cell's domain. */
    private static void refuseTypeOfColumn(SchemaWork work, List<String> name) {
        work.context().catalog().relation(Name.of(name.subList(0, name.size() - 1))).stream()
                .flatMap(table -> TableColumn.encryptedIn(table).stream())
                .filter(column -> column.name().equals(name.getLast()))
                .forEach(column -> {
                    throw SqlException.refusal(
                            "%TYPE cannot take the type of encrypted column " + column, "Write the type out.");
                });
    }

    private static SqlException refusal(String user, String table) {
        return SqlException.refusal(
                user + " cannot use the row type of " + table + ", which has encrypted columns",
                "Its values would not be encrypted. List the columns and their types instead.");
    }
}
