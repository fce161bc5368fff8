package dev.blindfold.client.sample;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** The sample's tables, and invented rows that are the same on every run. */
final class SampleData {
    static final int STAFF = 10_000;

    private static final int BATCH = 100;
    private static final int MONTHS = 60;
    private static final List<String> DEPARTMENTS = List.of("design", "finance", "research", "sales", "support");
    private static final List<String> FUNDS = List.of("bonds", "growth", "property");
    private static final List<String> LANGUAGES =
            List.of("Arabic", "Dutch", "Hindi", "Korean", "Polish", "Portuguese", "Swahili", "Welsh");
    private static final List<String> HOBBIES =
            List.of("archery", "baking", "chess", "climbing", "fencing", "pottery", "rowing", "sailing");

    private static final String TABLES = """
            CREATE TABLE staff (
                id integer PRIMARY KEY,
                department text NOT NULL,
                email text NOT NULL UNIQUE,
                hired date NOT NULL,
                salary numeric(9, 2) NOT NULL,
                notes text,
                account text);
            CREATE TABLE returns (id integer PRIMARY KEY, fund text NOT NULL, factor numeric(4, 3) NOT NULL);
            """;
    private static final String LABELS = """
            SECURITY LABEL FOR blindfold ON COLUMN staff.email IS 'equality';
            SECURITY LABEL FOR blindfold ON COLUMN staff.hired IS 'range, min=2000-01-01, max=2040-01-01';
            SECURITY LABEL FOR blindfold ON COLUMN staff.salary IS 'range, total, min=0, max=200000';
            SECURITY LABEL FOR blindfold ON COLUMN staff.notes IS 'search';
            SECURITY LABEL FOR blindfold ON COLUMN staff.account IS 'lookup, bound';
            SECURITY LABEL FOR blindfold ON COLUMN returns.factor IS 'product';
            """;

    private final Random random = new Random(1);

    private SampleData() {}

    /** Loads in one transaction, so tables that exist are complete. Returns whether there was anything to do. */
    static boolean loadOnce(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            try (ResultSet tables = connection.getMetaData().getTables(null, connection.getSchema(), "staff", null)) {
                if (tables.next()) {
                    return false;
                }
            }
            connection.setAutoCommit(false);
            statement.execute(TABLES);
            statement.execute(LABELS);
            SampleData data = new SampleData();
            data.insertStaff(connection);
            data.insertReturns(connection);
            connection.commit();
            connection.setAutoCommit(true);
            statement.execute("ANALYZE staff, returns");
            return true;
        }
    }

    /** Many rows to a statement, since each statement claims its tags in a round trip of its own. */
    private void insertStaff(Connection connection) throws SQLException {
        String rows = String.join(", ", Collections.nCopies(BATCH, "(?, ?, ?, ?, ?, ?, ?)"));
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO staff VALUES " + rows)) {
            int place = 0;
            for (int id = 1; id <= STAFF; id++) {
                insert.setInt(++place, id);
                insert.setString(++place, pick(DEPARTMENTS));
                insert.setString(++place, "employee" + id + "@example.com");
                insert.setObject(++place, LocalDate.of(2005, 1, 1).plusDays(random.nextInt(7_000)));
                insert.setBigDecimal(++place, BigDecimal.valueOf(random.nextInt(3_000_000, 15_000_000), 2));
                insert.setString(++place, "Speaks " + pick(LANGUAGES) + ", and enjoys " + pick(HOBBIES) + ".");
                insert.setString(++place, "XX" + (1_000_000_000_000L + id * 829_348_951L));
                if (id % BATCH == 0) {
                    insert.executeUpdate();
                    place = 0;
                }
            }
        }
    }

    private void insertReturns(Connection connection) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO returns VALUES (?, ?, ?)")) {
            for (int row = 0; row < MONTHS * FUNDS.size(); row++) {
                insert.setInt(1, row + 1);
                insert.setString(2, FUNDS.get(row % FUNDS.size()));
                insert.setBigDecimal(3, BigDecimal.valueOf(random.nextInt(970, 1_045), 3));
                insert.addBatch();
            }
            insert.executeBatch();
        }
    }

    private String pick(List<String> words) {
        return words.get(random.nextInt(words.size()));
    }
}
