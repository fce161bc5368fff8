package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/**
 * A foreign key whose ON DELETE action leads to a trigger that only the proxy can fire.
 *
 * @param referenced the columns of the deleted row that are the statement's parameters
 * @param sql the statement that takes the action
 */
public record Cascade(String name, List<String> referenced, String sql) {
    /** Those that reference a table, in the order in which the database would act on them. */
    public static List<Cascade> from(SqlChannel database, int table) {
        return Lists.map(
                database.query("SELECT * FROM blindfold.cascades($1)", Integer.toUnsignedString(table)), row -> {
                    String child = (row.flag(3) ? "" : "ONLY ") + new Name(row.text(1), row.text(2)).sql();
                    String value = row.text(4).equals("n") ? " = NULL" : " = DEFAULT";
                    String action = row.text(4).equals("c")
                            ? "DELETE FROM " + child
                            : "UPDATE " + child + " SET "
                                    + String.join(
                                            ", ",
                                            Lists.map(SqlArrays.names(row.text(7)), it -> Name.quote(it) + value));
                    List<String> key = SqlArrays.names(row.text(5));
                    List<String> tests = Lists.generate(key.size(), i -> Name.quote(key.get(i)) + " = $" + (i + 1));
                    return new Cascade(
                            row.text(0),
                            SqlArrays.names(row.text(6)),
                            action + " WHERE " + String.join(" AND ", tests));
                });
    }
}
