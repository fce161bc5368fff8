package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Makes the indexes that labels can use. */
public final class Indexes {
    private static final String UNIQUE = """
            SELECT c.relname FROM attribute
            JOIN pg_index i ON i.indrelid = attrelid AND attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
            JOIN pg_class c ON c.oid = i.indexrelid
            WHERE i.indisunique ORDER BY c.oid LIMIT 1""";

    private Indexes() {}

    public static String create(SchemaWork work, ParsedStatement statement) {
        Node node = statement.node();
        UnaryOperator<String> runner = node.flag("concurrent")
                ? work.context()::runAlone
                : work.context().database()::execute;
        Relation table =
                work.find(node.child("relation")).filter(Relation::isEncrypted).orElse(null);
        if (table == null) {
            return SchemaWork.forward(statement, runner);
        }
        // A concurrent build commits by itself, so nothing is left to an audit.
        Set<String> names = Mentions.referencesIn(node);
        names.removeIf(name -> table.column(name).isPresent());
        if (names.contains("") || names.contains(table.name().name())) {
            throw Dependents.refusal(
                    "an index on the whole row",
                    TableColumn.encryptedIn(table).getFirst().toString());
        }
        try {
            String tag = runner.apply(translate(work, statement, table));
            if (table.kind() == 'p') {
                PartitionIndex.nameCopies(work, table);
            }
            return tag;
        } catch (SqlException e) {
            throw tooLong(e, "table " + table.name().name()).with(SqlException.POSITION, null);
        }
    }

    /** CREATE INDEX on a table with encrypted columns, as the database is to run it. */
    static String translate(SchemaWork work, ParsedStatement statement, Relation table) {
        return new IndexText(statement, IndexText.columnsOf(table))
                .physical(
                        names -> freeName(work, table, names),
                        key -> judged(work, statement.node().text("accessMethod"), key));
    }

    private static KeyNote judged(SchemaWork work, String method, IndexText.Key key) {
        String type = key.facet() == Facet.CELL ? work.spelling(key.column().type()) : "text";
        return key.note()
                .judged(
                        work,
                        key.facet() == Facet.GRAMS ? "btree" : method,
                        type + Collations.clause(work, key.column()));
    }

    /** Refuses a unique index or constraint on the column if equal values would get different cells. */
    static void requireUniqueToWork(SchemaWork work, TableColumn column, EncryptedColumn entry) {
        if (!entry.key().format().isComparable()) {
            for (Row index : column.query(work, UNIQUE)) {
                throw notComparable("unique index " + index.text(0), entry);
            }
        }
    }

    /** Explains the database's complaint that an entry does not fit a btree page. */
    public static SqlException tooLong(SqlException error, String owner) {
        return error.text().startsWith("index row")
                ? new SqlException(
                                SqlState.PROGRAM_LIMIT_EXCEEDED,
                                "an encrypted value of " + owner + " is too long for a btree index")
                        .with(
                                SqlException.HINT,
                                "An entry holds about 2,600 bytes of a value with equality, and under 300 with order.")
                : error;
    }

    static String freeName(SchemaWork work, Relation table, List<String> columns) {
        return ObjectNames.choose(
                table.name().name(),
                String.join("_", columns),
                "idx",
                name -> !work.query(
                                "SELECT FROM pg_class c JOIN pg_class t USING (relnamespace) WHERE t.oid = $1 AND c.relname = $2",
                                SchemaWork.oid(table.oid()),
                                name)
                        .isEmpty());
    }

    static SqlException notComparable(String index, EncryptedColumn column) {
        return SqlException.refusal(
                index + " cannot compare the randomized cells of column " + column.name(),
                "Add equality to the column's label.");
    }
}
