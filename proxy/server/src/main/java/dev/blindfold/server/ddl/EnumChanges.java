package dev.blindfold.server.ddl;

import dev.blindfold.server.table.Enums;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.view.RenamedNames;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.Optional;

/** Protects the enums of encrypted columns, whose cells give PostgreSQL no dependency. */
final class EnumChanges {
    private static final String IN_USE = """
            SELECT FROM pg_catalog.pg_attribute
            WHERE atttypid OPERATOR(pg_catalog.=) pg_catalog.to_regtype($1)::pg_catalog.oid AND NOT attisdropped""";

    private EnumChanges() {}

    /** Judges a statement that has run; a refusal rolls it back. */
    static void audit(SchemaWork work, Node statement) {
        Optional<SqlType> renamed = statement.is("AlterEnumStmt") && statement.has("oldVal")
                ? work.context()
                        .catalog()
                        .type(Name.of(statement.names("typeName")).sql())
                : Optional.empty();
        renamed.ifPresent(type -> RenamedNames.refuseValue(work, type.oid(), statement.text("oldVal")));
        for (EncryptedColumn column : work.context().catalog().encryptedColumns()) {
            SqlType type = column.type();
            boolean harmed = !BuiltinTypes.isBuiltin(type)
                    && (renamed.filter(type::is).isPresent() || !Enums.isEnum(work, type));
            if (harmed && !work.query(IN_USE, "blindfold." + column.domain()).isEmpty()) {
                throw SqlException.refusal(
                        "cannot drop the type of encrypted column " + column.name() + ", or rename its values",
                        "Remove the column's label first, or drop the column.");
            }
        }
    }
}
