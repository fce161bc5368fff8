package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.IndexCreation;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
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
        IndexCreation index = IndexCreation.of(statement);
        UnaryOperator<String> runner =
                index.concurrent() ? work.context()::runAlone : work.context().database()::execute;
        Relation table = work.find(index.table()).filter(Relation::isEncrypted).orElse(null);
        if (table == null) {
            return SchemaWork.forward(statement, runner);
        }
        try {
            // A concurrent build commits by itself, so nothing is left to an audit.
            String tag = create(work, index, table, runner);
            if (table.kind() == 'p') {
                PartitionIndex.nameCopies(work, table);
            }
            return tag;
        } catch (SqlException e) {
            throw tooLong(e, "table " + table.name().name()).with(SqlException.POSITION, null);
        }
    }

    static String create(SchemaWork work, IndexCreation index, Relation table, UnaryOperator<String> runner) {
        IndexText text = new IndexText(work, index, table);
        IndexCreation physical = text.physical();
        String tag = runner.apply(physical.sql());
        text.uselessFor()
                .ifPresent(
                        column -> work.context()
                                .notice(
                                        "NOTICE",
                                        new SqlException(
                                                        "00000",
                                                        "index %s cannot help on the ciphertext of column %s, and stays empty"
                                                                .formatted(physical.name(), column.name()))
                                                .with(
                                                        SqlException.HINT,
                                                        (column.facets().contains(Facet.PATHS)
                                                                        ? "The label json keeps an index of its own. This one"
                                                                        : "It")
                                                                + " is kept for catalog queries and dumps, and is filled when the label is removed.")));
        return tag;
    }

    /** Refuses a unique index or constraint on the column if equal values would get different cells. */
    public static void requireUniqueToWork(SchemaWork work, TableColumn column, EncryptedColumn entry) {
        if (!entry.key().format().isComparable()) {
            for (Row index : column.query(work, UNIQUE)) {
                throw notComparable("unique index " + index.text(0), entry);
            }
        }
    }

    /** Explains the database's complaint that an entry does not fit a btree page. */
    public static SqlException tooLong(SqlException error, String owner) {
        return error.text().startsWith("index row") ? tooLong(owner) : error;
    }

    public static SqlException tooLong(String owner) {
        return new SqlException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "an encrypted value of " + owner + " is too long for a btree index")
                .with(
                        SqlException.HINT,
                        "An entry holds about 2,600 bytes of a value. With order it holds under 300, unless the label has ope=prefix.");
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

    public static SqlException notComparable(String index, EncryptedColumn column) {
        return SqlException.refusal(
                index + " cannot compare the randomized cells of column " + column.name(),
                "Add equality to the column's label.");
    }
}
