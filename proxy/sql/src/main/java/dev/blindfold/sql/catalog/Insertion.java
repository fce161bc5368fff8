package dev.blindfold.sql.catalog;

import java.util.List;
import java.util.Map;

/**
 * Where the database puts a row that is inserted into a view, as far as the proxy has to fill it in.
 *
 * @param shown for each column of the view that leads to such an encrypted column of a table, that column's id
 * @param hidden the names of such columns that the view leaves out
 */
public record Insertion(Map<String, Integer> shown, List<String> hidden) {
    public static final Insertion NONE = new Insertion(Map.of(), List.of());
}
