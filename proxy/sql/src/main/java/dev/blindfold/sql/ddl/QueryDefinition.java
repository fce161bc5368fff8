package dev.blindfold.sql.ddl;

import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Name;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that has the database keep a query or an expression over rows, or the result of one. */
public sealed interface QueryDefinition {
    /** CREATE VIEW. A CHECK OPTION is among the destination's clauses, as the option that PostgreSQL makes of it. */
    record View(Destination view, boolean replace, boolean checked, WrittenQuery query) implements QueryDefinition {}

    /** CREATE TABLE AS, SELECT INTO or CREATE MATERIALIZED VIEW. */
    record Copy(Destination target, boolean materialized, boolean ifNotExists, boolean withData, WrittenQuery query)
            implements QueryDefinition {}

    /**
     * CREATE POLICY or ALTER POLICY. Each condition comes as {@code SELECT FROM table WHERE condition}.
     *
     * @param head the statement up to its conditions
     */
    record Policy(
            String name,
            Name table,
            String head,
            @Nullable WrittenQuery using,
            @Nullable WrittenQuery check) implements QueryDefinition {}

    /** CREATE RULE. Its condition, if it has one, comes as the WHERE of a query. */
    record Rule(
            String name,
            Name relation,
            String event,
            @Nullable WrittenQuery condition,
            List<WrittenQuery> actions) implements QueryDefinition {}

    record Refresh(Name view, boolean concurrently, boolean withData) implements QueryDefinition {}
}
