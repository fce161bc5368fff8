package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import java.util.List;

/**
 * The view or table that a statement makes from a query.
 *
 * @param persistence TEMPORARY, UNLOGGED or empty
 * @param columns the names of its first columns
 * @param clauses what stands between those and AS, as SQL
 */
public record Destination(Name name, String persistence, List<String> columns, String clauses) {
    public static Destination of(Name name, List<String> columns, String clauses) {
        return new Destination(name, "", columns, clauses);
    }

    public boolean isTemporary() {
        return persistence.equals("TEMPORARY");
    }

    /** The statement up to its query. The kind is TABLE, VIEW or MATERIALIZED VIEW. */
    public String head(String kind) {
        return "CREATE %s %s %s %s AS ".formatted(persistence, kind, name.sql(), clauses);
    }
}
