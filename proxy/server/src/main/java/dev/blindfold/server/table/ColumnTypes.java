package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import org.jspecify.annotations.Nullable;

/** The users' types that encrypted columns have. */
public final class ColumnTypes {
    private static final String DOMAIN = """
            SELECT oid, pg_get_expr(typdefaultbin, 0), (
                SELECT min(refobjid) FROM pg_depend
                WHERE classid = t.tableoid AND objid = t.oid AND refclassid = 'pg_class'::regclass)
            FROM pg_type t WHERE typtype = 'd' AND oid = $1""";

    private ColumnTypes() {}

    public static EncryptedColumn.@Nullable UserDomain domainOf(SchemaWork work, TableColumn column) {
        return column.encrypted() != null
                ? column.entry().userDomain()
                : column.column().domain() == 0
                        ? null
                        : domain(work, column, SqlType.of(column.column().domain()));
    }

    /** Null unless the type is a domain. */
    public static EncryptedColumn.@Nullable UserDomain domain(SchemaWork work, TableColumn column, SqlType type) {
        if (BuiltinTypes.isBuiltin(type)) {
            return null;
        }
        for (Row row : work.query(DOMAIN, SchemaWork.oid(type.oid()))) {
            if (!row.isNull(2)) {
                throw SqlException.refusal(
                        "the default of the domain of encrypted column " + column + " cannot use a sequence",
                        "The database would know the value. Take the default off the domain.");
            }
            return new EncryptedColumn.UserDomain(type, row.optionalText(1));
        }
        return null;
    }

    /** Only the trusted side ever sees the values, so it has to have their type. */
    public static void requirePortable(SchemaWork work, TableColumn column, SqlType type) {
        SessionCatalog catalog = work.context().catalog();
        if (!catalog.isPortable(type)) {
            throw new SqlException(
                            SqlState.INVALID_PARAMETER_VALUE,
                            "encrypted column " + column
                                    + " cannot have a type that only its own database can read and check")
                    .with(
                            SqlException.DETAIL,
                            catalog.userDefinitions()
                                    .whyNot(type.oid())
                                    .map(why -> "The " + why + ".")
                                    .orElse(null))
                    .with(
                            SqlException.HINT,
                            "Use a built-in type, or one that is made of built-in types and pure functions.");
        }
    }
}
