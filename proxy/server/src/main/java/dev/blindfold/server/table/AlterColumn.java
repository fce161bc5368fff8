package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Changes one encrypted column.
 *
 * @param only whether the statement leaves the table's children out
 */
public record AlterColumn(SchemaWork work, TableColumn column, boolean only) {
    /** Takes the table, and returns the column as it then is. */
    public TableColumn seize() {
        if (column.table().kind() != 'r' && column.table().kind() != 'p') {
            throw SqlException.refusal(
                    "encrypted column " + column + " cannot be altered in a view or a shard",
                    "Alter the table's column.");
        }
        column.requireRoot(work);
        work.seize(column.table().oid());
        if (only && work.tree(column.table().oid()).size() > 1) {
            throw SqlException.refusal(
                    "encrypted column " + column + " cannot change without its partitions and children",
                    "Leave ONLY and NO INHERIT out.");
        }
        TableColumn now = TableColumn.of(work, column.id());
        if (now.encrypted() == null) {
            throw new SqlException(
                    SqlState.SERIALIZATION_FAILURE, "could not serialize access due to a concurrent label");
        }
        return now;
    }

    /** Runs SET DEFAULT or DROP DEFAULT. */
    public void setDefault(String subcommand) {
        String defaultSql = ColumnRules.madeBy(work, column, column.entry().type(), subcommand)
                .defaultSql();
        // A backup repeats the parent's default for each partition.
        if (Objects.equals(defaultSql, column.entry().defaultSql())) {
            return;
        }
        work.context().identity().requireWrite(column.entry());
        EncryptedColumn entry = seize().entry();
        work.editor().updateColumn(new ColumnRules(defaultSql, entry.checks()).applyTo(entry));
    }

    public void drop(String alter, boolean cascade) {
        // A column that is added under its name would take its place, with values of the user's choice.
        work.context().identity().requireWrite(column.entry());
        boolean inherited = column.isInherited(work);
        // The database has the right words for these.
        TableColumn now = inherited || column.table().kind() == 'v' ? column : seize();
        if (!inherited
                && now.query(work, "SELECT FROM attribute WHERE attislocal").size() > 1) {
            throw SqlException.refusal(
                    "encrypted column " + column + " cannot be dropped while a child would keep it",
                    "Use NO INHERIT on the child first.");
        }
        work.runEdited(Stream.concat(now.column().hidden().stream(), Stream.of(now.name()))
                .map(name -> "DROP " + Name.quote(name) + (cascade ? " CASCADE" : ""))
                .collect(Collectors.joining(", ", alter + " ", "")));
        work.editor().vacate(now.table(), now.name(), now.entry().label());
    }
}
