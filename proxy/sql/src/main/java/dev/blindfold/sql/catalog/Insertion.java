package dev.blindfold.sql.catalog;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Where the database puts a row that is inserted into a view, as far as the proxy has to fill it in.
 *
 * @param shown for each column of the view that leads to such an encrypted column of a table, that column's id
 * @param hidden the names of such columns that the view leaves out
 * @param rules the table's, in its own names
 * @param ruled the columns of the view whose change calls for one of those
 */
public record Insertion(Map<String, Integer> shown, List<String> hidden, List<RowRule> rules, Set<String> ruled) {
    public static final Insertion NONE = new Insertion(Map.of(), List.of(), List.of(), Set.of());
}
