package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;

/**
 * Foreign partitions of an encrypted table. A table that has had one has a mirror of each comparable cell: a generated
 * column of plain bytea, on which postgres_fdw sends a shard the conditions that it keeps back for a domain.
 */
public final class Shards {
    private static final String FOREIGN =
            "SELECT attrelid::regclass FROM attribute JOIN pg_class c ON c.oid = attrelid WHERE relkind = 'f'";

    private Shards() {}

    /** Runs CREATE FOREIGN TABLE ... PARTITION OF, and returns its tag. */
    public static String create(SchemaWork work, ParsedStatement statement, Name table, Mentions mentions) {
        if (work.created(table).isPresent()) {
            return work.forward(statement);
        }
        Relation parent = mentions.encrypted().getFirst();
        mentions.refuseColumnsIn(statement, "an expression of the new table");
        for (TableColumn column : TableColumn.encryptedIn(parent)) {
            work.requireAccess(column.entry());
            if (column.entry().key().format() == CellFormat.SPLICED) {
                throw SqlException.refusal(
                        "spliced column " + column + " cannot be kept on a shard",
                        "Its pages stay in this database. Label it store instead.");
            }
        }
        String tag = work.forward(statement);
        work.changed();
        for (TableColumn column : TableColumn.encryptedIn(parent)) {
            if (column.entry().key().format().isComparable()) {
                addMirror(work, column.root(work));
            }
        }
        work.changed();
        Audit.settle(
                work,
                TableColumn.encryptedIn(parent).getFirst().root(work).table().oid());
        return tag;
    }

    /** A table that is about to be attached needs every column of its parent. */
    public static void copyMirrors(SchemaWork work, Relation parent, int child) {
        for (TableColumn column : TableColumn.encryptedIn(parent)) {
            Relation table = work.relation(child);
            if (column.column().mirror() != null && table.column(column.name()).isPresent()) {
                addMirror(work, TableColumn.of(table, column.name()));
            }
        }
    }

    /** The proxy has no connection to a shard, so it could rewrite neither the rows nor the table there. */
    public static void refuseChange(SchemaWork work, TableColumn column) {
        for (Row foreign : column.query(work, FOREIGN)) {
            throw SqlException.refusal(
                    "the encryption of column " + column + " cannot change while foreign table " + foreign.text(0)
                            + " holds it",
                    "Label a partitioned table first, and then add shards with CREATE FOREIGN TABLE ... PARTITION OF.");
        }
    }

    /** After a crash or a restore, a shard could have rows whose tags the ledger has lost. */
    static void refuseTags(SchemaWork work, TableColumn column) {
        if (column.entry().facets().stream().anyMatch(Facet::isCounted)) {
            for (Row foreign : column.query(work, FOREIGN)) {
                throw SqlException.refusal(
                        "the index of column " + column + " cannot find rows in foreign table " + foreign.text(0),
                        "Its ledger stays in this database. Add index=off to lookup, and do without range.");
            }
        }
    }

    /** Before the cell's type changes, which a generated column would prevent. */
    public static void dropMirror(SchemaWork work, TableColumn column) {
        String mirror = column.column().mirror();
        if (mirror != null) {
            work.execute(column.alterTable() + "DROP " + Name.quote(mirror));
        }
    }

    private static void addMirror(SchemaWork work, TableColumn column) {
        work.execute(column.alterTable()
                + "ADD IF NOT EXISTS %s bytea GENERATED ALWAYS AS (%s::bytea) STORED"
                        .formatted(Name.quote(column.entry().mirror()), column.quoted()));
    }
}
