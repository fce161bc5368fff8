package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.Twins.DIGITS;
import static dev.blindfold.server.e2e.Twins.WORD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table hash-partitioned over two other servers, against the same rows in one plain table. */
class ShardsTest {
    private static final String COLUMNS =
            "(id integer NOT NULL, region integer DEFAULT 0, name text, salary numeric(16,2), notes text, bio text)";
    private static final int ROWS = 200;

    /** The tap is between the coordinator and the shard. */
    private record Shard(Cluster cluster, Database database, Tap tap) {}

    private static final List<Shard> SHARDS = new ArrayList<>();
    private static Stack stack;
    private static Twins twins;

    @BeforeAll
    static void shard() throws SQLException {
        stack = Stack.start();
        twins = new Twins(stack);
        twins.same("SET search_path = public");
        stack.plain().execute("CREATE TABLE staff " + COLUMNS);
        run("CREATE EXTENSION postgres_fdw");
        run("CREATE TABLE staff " + COLUMNS + " PARTITION BY HASH (id)");
        twins.label("staff.name", "equality, nocase");
        twins.label("staff.salary", "order, sum");
        twins.label("staff.notes", "search");
        twins.label("staff.bio", "store");
        run("CREATE INDEX ON staff (name)");
        for (int number = 0; number < 2; number++) {
            Cluster cluster = Cluster.start();
            Shard shard = new Shard(cluster, cluster.newDatabase(), Tap.to(cluster.port()));
            SHARDS.add(shard);
            run(
                    "CREATE SERVER s%d FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%d', dbname '%s', sslmode 'disable')"
                            .formatted(
                                    number, shard.tap().port(), shard.database().name()));
            run("CREATE USER MAPPING FOR CURRENT_USER SERVER s%d OPTIONS (user '%s', password '%s')"
                    .formatted(number, Cluster.USER, Cluster.PASSWORD));
            run(("CREATE FOREIGN TABLE staff_%1$d PARTITION OF staff FOR VALUES WITH (MODULUS 2, REMAINDER %1$d)"
                            + " SERVER s%1$d OPTIONS (table_name 'staff')")
                    .formatted(number));
            shard.database()
                    .execute(stack.proxy()
                            .run("", "shard", "staff_" + number)
                            .orThrow()
                            .output());
        }
        twins.same(IntStream.rangeClosed(1, ROWS)
                .mapToObj(id -> "(%1$d, %1$d %% 3, '%2$s %1$d', %3$s%4$02d.%5$02d, '%2$s w%1$d', '%2$s')"
                        .formatted(id, WORD, DIGITS, id % 100, id / 7))
                .collect(Collectors.joining(", ", "INSERT INTO staff VALUES ", ", (0, 0, NULL, NULL, NULL, NULL)")));
    }

    @AfterEach
    void noSecretHasReachedAShard() {
        drainShards();
    }

    @AfterAll
    static void stop() throws SQLException {
        twins.close();
        stack.close();
        for (Shard shard : SHARDS) {
            shard.tap().close();
            shard.cluster().close();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "name = '" + WORD + " 17'",
                "name IN ('" + WORD + " 17', '" + WORD + " 18')",
                "lower(name) = lower('" + WORD + " 17')",
                "salary > " + DIGITS + "98",
                "salary BETWEEN " + DIGITS + "10 AND " + DIGITS + "12 OR salary IS NULL",
                "blindfold.has_words(notes, 'w17')"
            })
    void theShardsDoTheFiltering(String filter) {
        drainShards();
        twins.same("SELECT id, name, salary, notes FROM staff");
        long whole = drainShards().stream().mapToLong(Tap.Traffic::returned).sum();

        assertThat(twins.same("SELECT id, name, salary, notes FROM staff WHERE " + filter)
                        .rows())
                .isNotEmpty();
        List<Tap.Traffic> traffic = drainShards();
        assertThat(traffic).allMatch(each -> each.contains("FROM public.staff WHERE"));
        assertThat(traffic.stream().mapToLong(Tap.Traffic::returned).sum()).isLessThan(whole / 10);
        assertThat(twins.throughProxy("EXPLAIN SELECT id FROM staff WHERE " + filter)
                        .rows()
                        .toString())
                .contains("Foreign Scan")
                .doesNotContain("Filter");
    }

    @Test
    void aPreparedFilterStaysOnTheShards() throws SQLException {
        try (Twins prepared = new Twins(stack, "prepareThreshold=1")) {
            prepared.same("SET plan_cache_mode = force_generic_plan");
            drainShards();
            assertThat(prepared.same("SELECT id FROM public.staff WHERE name = ?", WORD + " 5")
                            .rows())
                    .hasSize(1);
            assertThat(drainShards()).allMatch(each -> each.contains("$mirror\" = $1"));
        }
    }

    @Test
    void sumsAreExactAndTheRestIsAsUsual() {
        twins.same("SET blindfold.finish = off");
        twins.same("SELECT sum(salary), avg(salary), min(salary), max(salary), count(name) FROM staff");
        assertThat(twins.traffic().contains("paillier_sum")).isTrue();
        twins.same("SELECT region, sum(salary * region) FROM staff WHERE salary > " + DIGITS + "50 GROUP BY region");
        twins.same("SELECT salary, count(*) FROM staff WHERE salary < " + DIGITS + "09 GROUP BY salary HAVING salary > "
                + DIGITS + "03 ORDER BY salary");
        twins.same("SELECT a.id, b.id FROM staff a, staff b WHERE a.name = b.name AND a.salary > " + DIGITS + "97");
        twins.same(
                "SELECT name FROM staff a WHERE id < 9 GROUP BY name HAVING EXISTS (SELECT FROM staff WHERE name = a.name)");
        twins.same("RESET blindfold.finish");
        twins.same("SELECT upper(bio) || name FROM staff WHERE salary > " + DIGITS + "97 ORDER BY 1");
    }

    @Test
    void writesReachTheRightRows() throws SQLException, IOException {
        twins.same("BEGIN");
        try {
            twins.same("UPDATE staff SET name = '" + WORD + " renamed' WHERE name = '" + WORD + " 3'");
            twins.same("UPDATE staff SET salary = salary + 0.01 WHERE salary > " + DIGITS + "90 RETURNING id, salary");
            twins.same("DELETE FROM staff WHERE salary < " + DIGITS + "05");
            twins.same("DELETE FROM staff WHERE reverse(name) LIKE '77%'");
            for (var connection : List.of(twins.plain(), twins.proxied())) {
                Jdbc.copier(connection)
                        .copyIn(
                                "COPY staff (id, name, salary) FROM STDIN",
                                new StringReader("900\t" + WORD + "\t1.50\n"));
            }
            twins.same("SELECT * FROM staff WHERE name IN ('" + WORD + "', '" + WORD + " renamed')");
            twins.same("SELECT sum(salary) FROM staff");
            twins.same("TABLE staff");
        } finally {
            twins.same("ROLLBACK");
        }
    }

    @Test
    void theShardsHoldCiphertextWhichTheCommandsExamine() throws SQLException {
        for (Shard shard : SHARDS) {
            assertThat(Integer.valueOf(shard.database().value("SELECT count(*) FROM staff")))
                    .isBetween(50, 150);
            assertThat(Tools.run("pg_dump", shard.database(), ""))
                    .containsPattern("USING btree \\(\"bf\\$\\d+\\$mirror\"\\)")
                    .contains("USING gin")
                    .doesNotContain(WORD, DIGITS, "blindfold");
        }
        assertThat(stack.proxy().run("", "verify").orThrow().output()).contains("staff_0.salary", "staff_1.salary");
        assertThat(stack.proxy().run("", "audit").output()).contains("values: " + ROWS + ",");
        assertThat(stack.proxy().run("", "shard", "staff"))
                .isEqualTo(new Machine.Outcome(1, "blindfold: staff is not a foreign table (42809)\n"));
        assertThat(Tools.run("pg_dump", stack.proxied(), "", "--schema-only")).doesNotContain("bf$");
    }

    @Test
    void aRestoredCoordinatorServesTheSameShards(@TempDir Path folder) throws SQLException {
        String dump = folder.resolve("dump").toString();
        Tools.run("pg_dump", stack.behind(), "", "--format=custom", "--file=" + dump);
        Database restored = stack.cluster().newDatabase();
        Tools.run("pg_restore", restored, "", "--exit-on-error", dump);
        try (ProxyProcess proxy = ProxyProcess.init(restored)) {
            Machine.run(
                            new ProcessBuilder(
                                    "cp",
                                    stack.proxy().home().resolve("master.key").toString(),
                                    proxy.home().toString()),
                            "")
                    .orThrow();
            String query = "SELECT sum(salary) FROM staff WHERE salary > " + DIGITS + "50";
            assertThat(proxy.serve().database().value(query))
                    .isEqualTo(stack.plain().value(query));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SECURITY LABEL FOR blindfold ON COLUMN staff.region IS 'store'",
                "SECURITY LABEL FOR blindfold ON COLUMN staff.name IS NULL",
                "SECURITY LABEL FOR blindfold ON COLUMN staff.bio IS 'equality'",
                "ALTER TABLE staff DETACH PARTITION staff_0",
                "CREATE FOREIGN TABLE heir () INHERITS (staff_0) SERVER s0",
                "CREATE TABLE files (id int, body bytea) PARTITION BY LIST (id);"
                        + " SECURITY LABEL FOR blindfold ON COLUMN files.body IS 'splice';"
                        + " CREATE FOREIGN TABLE files_0 PARTITION OF files DEFAULT SERVER s0",
                "CREATE TABLE cards (id int, pin text) PARTITION BY LIST (id);"
                        + " SECURITY LABEL FOR blindfold ON COLUMN cards.pin IS 'store';"
                        + " CREATE FOREIGN TABLE cards_0 (id int, pin text) SERVER s0;"
                        + " ALTER TABLE cards ATTACH PARTITION cards_0 DEFAULT"
            })
    void whatWouldHaveToRewriteAShardIsRefused(String sql) {
        Answer answer = twins.throughProxy(sql);
        assertThat(answer.state()).as(answer.message()).isEqualTo("0A000");
    }

    @Test
    void mirrorsStayOutOfTheWayOfOtherDdl() {
        run("CREATE TABLE mixed (id integer, pin text, spare text) PARTITION BY LIST (id)");
        twins.label("mixed.pin", "equality");
        twins.label("mixed.spare", "order");
        run("CREATE TABLE mixed_1 PARTITION OF mixed FOR VALUES IN (1)");
        run("INSERT INTO mixed VALUES (1, 'one', 'x')");
        run("CREATE FOREIGN TABLE mixed_9 PARTITION OF mixed FOR VALUES IN (9) SERVER s0");
        run("ALTER FOREIGN TABLE mixed_9 OPTIONS (batch_size '100')");
        run("ALTER TABLE mixed DROP spare, ADD extra integer");
        run("CREATE TABLE mixed_2 (LIKE mixed INCLUDING ALL)");
        run("INSERT INTO mixed_2 VALUES (2, 'two')");
        run("ALTER TABLE mixed ATTACH PARTITION mixed_2 FOR VALUES IN (2)");
        run("CREATE VIEW known AS SELECT id FROM mixed WHERE pin IS NOT NULL AND id < 9 AND id IN (1, 2)");
        assertThat(run("SELECT id FROM mixed WHERE id IN (1, 2) AND pin IN ('one', 'two')")
                        .count())
                .isEqualTo(2);
        run("ALTER TABLE mixed DETACH PARTITION mixed_1");
        assertThat(run("SELECT id FROM mixed_1 WHERE pin = 'one'").count()).isOne();
        run("DROP FOREIGN TABLE mixed_9");
        twins.label("mixed.pin", "store");
        assertThat(run("SELECT * FROM mixed JOIN known USING (id)").rows().toString())
                .isEqualTo("[[2, two, null]]");
        run("DROP TABLE mixed, mixed_1 CASCADE");
    }

    private static Answer run(String sql) {
        Answer answer = twins.throughProxy(sql);
        assertThat(answer.message()).as(sql).isEmpty();
        return answer;
    }

    private static List<Tap.Traffic> drainShards() {
        List<Tap.Traffic> traffic =
                SHARDS.stream().map(shard -> shard.tap().drain()).toList();
        assertThat(traffic).as("a secret reached a shard").noneMatch(Twins::hasSecret);
        return traffic;
    }
}
