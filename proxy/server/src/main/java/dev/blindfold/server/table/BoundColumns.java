package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Optional;

/** Keeps DDL from parting a bound column from the columns that identify its rows. */
public final class BoundColumns {
    private static final String PRIMARY_KEY = """
            SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY key (number, place), pg_attribute
            WHERE conrelid = $1 AND contype = 'p' AND attrelid = conrelid AND attnum = number ORDER BY place""";

    /** What has the database write the column without the proxy. */
    private static final String WRITERS = """
            SELECT 'the action of foreign key ' || conname FROM attribute JOIN pg_constraint ON conrelid = attrelid
            WHERE attnum = ANY (conkey) AND contype = 'f' AND (confupdtype IN ('c', 'n', 'd') OR confdeltype IN ('n', 'd'))
            UNION ALL
            SELECT pg_describe_object(classid, objid, 0) FROM attribute
            JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
            JOIN pg_rewrite r ON classid = r.tableoid AND objid = r.oid
            WHERE ev_type <> '1' AND strpos(ev_action::text, ':commandType 2 ') > 0
            UNION ALL
            SELECT 'its generation expression' FROM attribute WHERE attgenerated <> ''
            UNION ALL
            SELECT 'the server of foreign table ' || c.oid::regclass FROM attribute JOIN pg_class c ON c.oid = attrelid
            WHERE relkind = 'f'""";

    private BoundColumns() {}

    /**
     * The label with the primary key's columns in its option {@code row}. The catalog then vouches for them, and a dump
     * names them, which restores the label before the key.
     */
    public static Label complete(SchemaWork work, TableColumn column, Label label) {
        if (!label.has(Capability.BOUND)) {
            return label;
        }
        for (String name : label.row()) {
            if (column.table().column(name).isEmpty()) {
                throw new SqlException(
                        SqlState.INVALID_PARAMETER_VALUE,
                        "label option row names \"%s\", which is no column of %s"
                                .formatted(name, column.table().name().name()));
            }
        }
        List<String> row = Lists.concat(
                work.texts(PRIMARY_KEY, SchemaWork.oid(column.table().oid())).stream()
                        .filter(name -> !label.row().contains(name))
                        .toList(),
                label.row());
        if (row.isEmpty()) {
            throw SqlException.refusal(
                    "column " + column + " cannot be bound to its rows, because its table has no primary key",
                    "Add the key first, or name the columns that identify a row with the option row=.");
        }
        Label complete = label.withRow(row);
        requireToWork(work, column, complete);
        return complete;
    }

    /** Whether the table has the columns by which the label would know its rows. */
    public static boolean hasIdentity(SchemaWork work, TableColumn column, Label label) {
        return label.row().isEmpty()
                ? !work.query(PRIMARY_KEY, SchemaWork.oid(column.table().oid())).isEmpty()
                : label.row().stream()
                        .allMatch(name -> column.table().column(name).isPresent());
    }

    /** Refuses whatever would change a row's identity where the proxy cannot renew the binding. */
    static void requireToWork(SchemaWork work, TableColumn column, Label label) {
        for (String name : label.row()) {
            TableColumn part = TableColumn.of(column.table(), name);
            SqlType type = part.column().type();
            if (!BuiltinTypes.isBuiltin(type)
                    || Family.of(type) == Family.OPAQUE
                    || (part.encrypted() != null && part.entry().key().format() == CellFormat.SPLICED)) {
                throw SqlException.refusal(
                        "column " + part + " cannot identify the rows of bound column " + column,
                        "It has to be a number, boolean, string, bytea, uuid, date, time or timestamp, and not spliced.");
            }
            Optional<String> writer = part.query(work, WRITERS).stream()
                    .map(row -> row.text(0))
                    .findFirst()
                    .or(() -> RowRules.generating(work, part).map(_ -> "its generation expression"))
                    .or(() -> Optional.of(part.root(work).table())
                            .filter(root -> root.column(column.name()).isEmpty())
                            .map(root -> "a write to " + root.name().name()));
            if (writer.isPresent()) {
                throw SqlException.refusal(
                        "%s can change column %s, which identifies the rows of bound column %s"
                                .formatted(writer.get(), part, column),
                        "Only a write that the proxy computes can do that. Do without it, or take bound off the label.");
            }
        }
    }

    /** Before a column is dropped, or gets a type or values under which its rows would no longer be the same. */
    public static void refuseChange(TableColumn changed) {
        for (TableColumn bound : identifiedBy(changed.table(), changed.name())) {
            throw SqlException.refusal(
                    "column " + changed + " cannot be changed in this way while it identifies the rows of bound column "
                            + bound,
                    "Take bound off that column's label first, and add it again afterwards.");
        }
    }

    /** Once the column has its new name. The table is as it was before. */
    public static void followRename(SchemaWork work, Relation table, String from, String to) {
        for (TableColumn bound : identifiedBy(table, from)) {
            Label label = bound.entry().label();
            work.editor()
                    .updateColumn(work.editor()
                            .column(bound.entry().id())
                            .orElseThrow()
                            .withLabel(label.withRow(Lists.map(label.row(), name -> name.equals(from) ? to : name))));
        }
    }

    private static List<TableColumn> identifiedBy(Relation table, String column) {
        return TableColumn.encryptedIn(table).stream()
                .filter(it -> it.entry().label().row().contains(column))
                .toList();
    }
}
