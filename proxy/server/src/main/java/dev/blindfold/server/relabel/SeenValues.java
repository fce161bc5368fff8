package dev.blindfold.server.relabel;

import dev.blindfold.server.policy.DottedName;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SqlException;
import org.slf4j.LoggerFactory;

/** Reports a column that comes under a line of the policy file only after the database has seen its values. */
public final class SeenValues {
    private SeenValues() {}

    /** Does nothing for a column that is encrypted or empty. The names are those under which it was filled. */
    public static void report(SchemaWork work, Policy.Entry entry, TableColumn column, Name table, String name) {
        if (column.encrypted() != null || !Following.hasValues(work, column, null)) {
            return;
        }
        String text = "%s: the database saw the values of %s before this line covered them. List %s.%s too"
                .formatted(entry, column, DottedName.print(table), DottedName.print(name));
        work.context().notice("WARNING", new SqlException("01000", text));
        // Most migration tools drop warnings.
        LoggerFactory.getLogger(SeenValues.class).warn("{}", text);
    }
}
