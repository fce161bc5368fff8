package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Scratch;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Adds a foreign key. Its ends must share a key before the database can. */
final class DeclaredKey {
    private static final String PRIMARY_KEY = """
            SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (number, place), pg_attribute
            WHERE contype = 'p' AND conrelid = $1 AND attrelid = conrelid AND attnum = number ORDER BY place""";

    private DeclaredKey() {}

    /** @param alter {@code ALTER TABLE} and the table's name */
    static void add(SchemaWork work, int table, String alter, Constraint.Reference key) {
        List<String> columns = key.columns();
        Optional<Relation> referenced = work.find(key.table());
        if (referenced.isPresent()) {
            int other = referenced.get().oid();
            List<String> targets =
                    key.targets().isEmpty() ? work.texts(PRIMARY_KEY, SchemaWork.oid(other)) : key.targets();
            // The database reports lists that do not match, and columns that do not exist.
            for (int index = 0; targets.size() == columns.size() && index < columns.size(); index++) {
                tie(work, work.relation(table), columns.get(index), work.relation(other), targets.get(index));
            }
        }
        work.runEdited(alter + " ADD " + key.sql());
        Audit.settle(work, table);
    }

    private static void tie(SchemaWork work, Relation table, String column, Relation referenced, String target) {
        if (table.column(column).isPresent() && referenced.column(target).isPresent()) {
            TableColumn near = TableColumn.of(table, column);
            TableColumn far = TableColumn.of(referenced, target);
            if (near.encrypted() != null || far.encrypted() != null) {
                // The key tests the values of each end against the other's.
                Stream.of(near, far)
                        .filter(end -> end.encrypted() != null)
                        .forEach(end -> work.requireAccess(end.entry()));
                Scratch.referencing(work, near.column().type(), far.column().type());
                // The database would report rows that have a partner as violations.
                if (!Comparison.areComparable(near.column().type(), far.column().type())) {
                    throw ForeignKey.cannotCompare("the foreign key", near.toString());
                }
                try {
                    new Labelling(work).tie(near, far);
                } catch (SqlException e) {
                    // What is a bad label there is a sound statement here.
                    throw e.state().equals(SqlState.INVALID_PARAMETER_VALUE)
                            ? SqlException.refusal(
                                    e.text(),
                                    "A foreign key puts its ends under one key. Give them the same type, collation and label.")
                            : e;
                }
            }
        }
    }
}
