package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.SqlType;
import java.util.function.Function;

/**
 * Writes an expression so that the database stores what was declared, and evaluates something else. The declared part
 * then follows renames, has its dependencies, and is what catalog queries show. The database's planner folds it away.
 *
 * @param types gives the name of a type in SQL
 */
public record Carrier(Relation table, Function<SqlType, String> types) {
    /** Ends the printed form of a check whose work is left to the proxy. */
    public static final String LEFT_TO_PROXY = ", true, 'bf$'::text)";

    private static final String MARK = "'bf$'::pg_catalog.text";

    /** The physical part is SQL over cells and companions. */
    public Clause computing(Clause declared, String physical) {
        return new Clause("blindfold.as_written(%s, %s, %s, %2$s)".formatted(typed(declared), MARK, physical));
    }

    public Clause key(Clause declared, String physical) {
        return new Clause(
                "blindfold.as_written(%s, %s, %s, %s)".formatted(typed(declared), keyMark(declared), physical, MARK));
    }

    /** A key that is NULL in every row, and has the declared type for the index's method and operator class. */
    public Clause emptyKey(Clause declared) {
        return new Clause("blindfold.set_aside(%s, %s)".formatted(typed(declared), keyMark(declared)));
    }

    private static String keyMark(Clause declared) {
        return declared.looksLikeCall() ? MARK : "'bf$()'::pg_catalog.text";
    }

    /** Each encrypted column has its declared type, so PostgreSQL resolves the expression as on a plain table. */
    private String typed(Clause declared) {
        return declared.with(name -> table.column(name)
                        .filter(column -> column.encrypted() != null)
                        .map(column -> "(blindfold.value_of(%s, NULL::%s, %s))"
                                .formatted(
                                        Name.quote(name),
                                        types.apply(column.type().unmodified()),
                                        MARK))
                        .orElseGet(() -> Name.quote(name)))
                .sql();
    }
}
