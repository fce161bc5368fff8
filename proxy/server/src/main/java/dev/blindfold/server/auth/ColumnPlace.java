package dev.blindfold.server.auth;

import java.util.Set;

/**
 * The names by which rights know an encrypted column.
 *
 * @param schemas those in which a table of this name has it; none while it is temporary or not committed
 * @param ambiguous whether several schemas have an encrypted table of this name
 */
public record ColumnPlace(Set<String> schemas, String table, String column, boolean ambiguous) {}
