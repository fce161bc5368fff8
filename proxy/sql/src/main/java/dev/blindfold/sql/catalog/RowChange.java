package dev.blindfold.sql.catalog;

import java.util.Set;

/**
 * One kind of write to the tables of a name.
 *
 * @param columns those that an UPDATE assigns
 */
public record RowChange(String table, Trigger.Event event, Set<String> columns) {}
