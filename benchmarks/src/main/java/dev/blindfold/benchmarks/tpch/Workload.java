package dev.blindfold.benchmarks.tpch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.testkit.Database;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** TPC-H's tables, rows and queries at one scale. */
record Workload(double scale) {
    static final int QUERIES = 22;

    private static final Set<String> TOTALLED = Set.of("l_quantity", "l_extendedprice", "l_discount", "c_acctbal");

    /** Queries are numbered from 1. */
    String query(int number) {
        BigDecimal fraction = new BigDecimal("0.0001").divide(BigDecimal.valueOf(scale), MathContext.DECIMAL64);
        return statements("queries.sql").get(number - 1).replace(":fraction", fraction.toPlainString());
    }

    void loadPlain(Database database) throws SQLException, IOException {
        load(database, List.of());
    }

    /** Encrypts every column but the primary and foreign keys. With sums, those that the queries total get {@code sum} too. */
    void loadEncrypted(Database database, boolean sums) throws SQLException, IOException {
        Properties chosen = new Properties();
        try (InputStream in = resource("labels.properties")) {
            chosen.load(in);
        }
        List<String> labels = new ArrayList<>();
        for (TpchTable<?> table : TpchTable.getTables()) {
            for (TpchColumn<?> column : table.getColumns()) {
                String name = column.getColumnName();
                if (!name.endsWith("key") && !name.equals("l_linenumber")) {
                    labels.add("SECURITY LABEL FOR blindfold ON COLUMN %s.%s IS '%s'"
                            .formatted(
                                    table.getTableName(),
                                    name,
                                    chosen.getProperty(name, "store")
                                            + (sums && TOTALLED.contains(name) ? ", sum" : "")));
                }
            }
        }
        load(database, labels);
    }

    private void load(Database database, List<String> labels) throws SQLException, IOException {
        database.execute(statements("tables.sql").toArray(String[]::new));
        database.execute(labels.toArray(String[]::new));
        try (Connection connection = database.connect()) {
            for (TpchTable<?> table : TpchTable.getTables()) {
                copy(connection.unwrap(PGConnection.class), table);
            }
        }
        database.execute(statements("indexes.sql").toArray(String[]::new));
    }

    private void copy(PGConnection connection, TpchTable<?> table) throws SQLException, IOException {
        String sql = "COPY " + table.getTableName() + " FROM STDIN (DELIMITER '|')";
        try (OutputStream out = new PGCopyOutputStream(connection, sql)) {
            for (TpchEntity row : table.createGenerator(scale, 1, 1)) {
                // The generator ends each line with a delimiter.
                byte[] line = row.toLine().getBytes(UTF_8);
                line[line.length - 1] = '\n';
                out.write(line);
            }
        }
    }

    private static List<String> statements(String name) {
        try (InputStream in = resource(name)) {
            return List.of(new String(in.readAllBytes(), UTF_8).split(";\n"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static InputStream resource(String name) {
        return requireNonNull(Workload.class.getResourceAsStream(name), name);
    }
}
