package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** The label {@code total}. */
class TotalsTest {
    private static final String TABLE = """
            CREATE TABLE bill (id serial PRIMARY KEY, ward int, rate numeric(12,2), small smallint, big bigint, fee numeric(14,2) DEFAULT 1.5, wide numeric(60,10))
            INSERT INTO bill (ward, rate, small, big, fee, wide) SELECT n % 3, n - 20.25, -n, n * 77777777777, n - 9.25, n * -1e40 + 0.5 FROM generate_series(1, 40) n
            label bill.small total
            label bill.big total, equality
            label bill.fee total
            label bill.wide total
            """;

    private static final String TOTALS =
            "SELECT ward, sum(small), avg(small), sum(big), avg(big), sum(fee), avg(fee), sum(wide) FROM bill GROUP BY ward ORDER BY ward\n";

    @Test
    void theDatabaseAddsUp() throws SQLException {
        SchemaScript.check(TABLE + """
                INSERT INTO bill (ward, small, big, fee, wide) VALUES (5, -32768, -9223372036854775808, -999999999999.99, -1e49), (5, -32768, -9223372036854775808, 864209753101.5, 9e49), (6, NULL, NULL, NULL, NULL), (7, 32767, 9223372036854775807, 'NaN', 'NaN'), (7, 1, 9223372036854775807, 1, 1)
                UPDATE bill SET rate = CASE id WHEN 41 THEN 9999999999.99 WHEN 42 THEN 3 WHEN 44 THEN 0 ELSE 1 END WHERE id > 40
                SET blindfold.finish = off
                """ + TOTALS + """
                SELECT sum(fee), avg(fee) FROM bill WHERE id < 0
                SELECT ward, sum(fee * rate), sum(wide * rate), sum(big * -rate), avg(small * ward) FROM bill GROUP BY ward ORDER BY ward
                SELECT sum(2 * fee - wide + 1), sum(fee) FILTER (WHERE ward = 1), coalesce(sum(fee), 0) FROM bill WHERE ward < 7
                SELECT sum(a.fee) FROM bill a JOIN bill b USING (ward) WHERE ward < 7
                SELECT ward, sum(CASE WHEN id < 9 THEN wide END) FROM bill GROUP BY ROLLUP (ward) ORDER BY ward
                SELECT sum(fee) FROM (SELECT fee FROM bill WHERE id < 4 UNION ALL SELECT fee FROM bill WHERE id < 9) both_parts
                SELECT id, (SELECT sum(fee) FROM bill b WHERE b.id < a.id) FROM bill a WHERE id < 4 ORDER BY id
                RESET blindfold.finish
                UPDATE bill SET rate = 'NaN' WHERE id = 1
                SELECT ward, sum(small * rate) FROM bill GROUP BY ward ORDER BY ward
                SELECT ward, sum(fee) FROM bill GROUP BY ward HAVING sum(fee) > 0 ORDER BY 2, 1
                SELECT sum(fee) FILTER (WHERE small < -5), sum(fee) FROM bill WHERE ward < 7
                SELECT id, sum(fee) OVER (ORDER BY id) FROM bill WHERE id < 4 ORDER BY id
                """);
    }

    @Test
    void everyWriteKeepsTheTotals() throws SQLException {
        SchemaScript.check(TABLE + """
                UPDATE bill SET fee = 7, wide = 8 WHERE ward = 1
                UPDATE bill SET fee = fee + 1, big = big - 1 WHERE ward = 2
                INSERT INTO bill (ward, fee, wide) SELECT 3, fee, wide FROM bill
                INSERT INTO bill (id, fee) VALUES (1, 5), (900, 6) ON CONFLICT (id) DO UPDATE SET fee = bill.fee + excluded.fee, wide = 3
                MERGE INTO bill USING (VALUES (2), (901)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET small = NULL WHEN NOT MATCHED THEN INSERT (id, ward) VALUES (n, 4)
                CREATE FUNCTION doubled() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.fee := NEW.fee * 2; RETURN NEW; END'
                CREATE TRIGGER doubled BEFORE INSERT ON bill FOR EACH ROW EXECUTE FUNCTION doubled()
                INSERT INTO bill (ward, fee) VALUES (4, 3.33)
                DROP FUNCTION doubled CASCADE
                ALTER TABLE bill ALTER small TYPE bigint, ALTER wide TYPE numeric(90,10)
                """ + TOTALS + """
                CREATE VIEW bills AS SELECT ward, fee, wide FROM bill
                CREATE TABLE kept AS SELECT ward, fee, wide FROM bill
                SET blindfold.finish = off
                SELECT sum(fee), sum(wide) FROM bills
                SELECT sum(fee), sum(wide) FROM kept
                """);
    }

    @Test
    void copyFillsTheCompanionsAndASumSendsSixteenBytesARow() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table("t", "day date, n int, wide numeric(40)", "n total", "wide total");
            twins.copyIn("COPY t FROM STDIN", "2020-01-01\t-5\t1e39\n2020-01-01\t\\N\t\\N\n");
            twins.copyIn(
                    "COPY t (n, wide) FROM STDIN", "7\t-3e30\n".repeat(1000).getBytes(StandardCharsets.UTF_8));
            twins.same("SELECT sum(wide) FROM t");
            twins.same("SELECT sum(n), avg(n) FROM t");
            twins.same("SELECT sum(n), avg(n) FROM t");
            assertThat(twins.traffic().returned()).isBetween(16_000L, 20_000L);
        }
    }

    @Test
    void anAlteredTotalIsRefused() throws SQLException {
        StringBuilder script = new StringBuilder(TABLE);
        for (String word : new String[] {"mac", "low", "high", "rest"}) {
            script.append(change(word, "%1$I + 1"))
                    .append("!XX001 bill.wide | SELECT sum(wide) FROM bill\n")
                    .append("!XX001 bill.wide | SELECT sum(wide * ward) FROM bill\n")
                    .append(change(word, "%1$I - 1"))
                    .append("SELECT sum(wide) FROM bill\n");
        }
        SchemaScript.check(script + change("nonce", "NULL") + "!XX001 bill.fee | SELECT avg(fee) FROM bill");
    }

    /** The database's own count of the cells would be three. */
    @Test
    void anAverageDividesByTheValuesThatItsTotalVouchesFor() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE bill (id int, n int)
                INSERT INTO bill VALUES (1, NULL), (2, 10), (3, 20)
                label bill.n total
                behind UPDATE bill SET n = (SELECT n FROM bill WHERE id = 2) WHERE id = 1 =>
                SELECT avg(n) FROM bill
                """);
    }

    private static String change(String companion, String value) {
        return "behind DO $$ DECLARE name text; BEGIN FOR name IN SELECT attname FROM pg_attribute"
                + " WHERE attrelid = 'bill'::regclass AND attname LIKE '%$" + companion + "' LOOP"
                + " EXECUTE format('UPDATE bill SET %1$I = " + value + " WHERE id = 1', name); END LOOP; END $$ =>\n";
    }
}
