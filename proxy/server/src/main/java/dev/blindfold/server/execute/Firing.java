package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Relation;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One call of a trigger's function.
 *
 * @param when BEFORE, AFTER or INSTEAD OF
 * @param level ROW or STATEMENT
 * @param operation INSERT, UPDATE, DELETE or TRUNCATE
 * @param system those of the old row's system columns that are known
 * @param transitions the rows of each transition table, by its name
 */
public record Firing(
        String name,
        String when,
        String level,
        String operation,
        Relation table,
        List<String> arguments,
        Value.@Nullable Row old,
        Value.@Nullable Row proposed,
        Map<String, Value> system,
        Map<String, List<Value.Row>> transitions) {}
