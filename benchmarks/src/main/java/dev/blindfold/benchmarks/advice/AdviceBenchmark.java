package dev.blindfold.benchmarks.advice;

import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times the two commands as a user runs them, each in a new JVM with the launcher's options, on a database that has never seen the proxy. */
@Command(name = "advice", description = "blindfold advise and blindfold policy plan on many tables and statements.")
public final class AdviceBenchmark implements Callable<Integer> {
    /** One table in so many also has a view, a check, and a trigger that reads a personal column. */
    private static final int ENTANGLED = 10;

    private static final int PERSONAL_COLUMNS = 3;

    /** Each has the table, and then a name that makes it distinct. */
    private static final List<String> STATEMENTS = List.of(
            "SELECT id AS %2$s, email, last_name FROM %1$s WHERE id = $1",
            "SELECT id AS %2$s FROM %1$s WHERE email = $1",
            "SELECT id AS %2$s FROM %1$s WHERE upper(email) = upper($1) LIMIT 21",
            "SELECT id AS %2$s FROM %1$s WHERE last_name ILIKE $1 ORDER BY id LIMIT 20",
            "SELECT id AS %2$s FROM %1$s WHERE salary BETWEEN $1 AND $2",
            "SELECT status, sum(salary) AS %2$s FROM %1$s GROUP BY status",
            "SELECT a.id AS %2$s, b.email FROM %1$s a JOIN %1$s b ON a.parent = b.id WHERE b.status = $1",
            "INSERT INTO %1$s (id, email, last_name, salary) VALUES ($1, $2, $3, $4) RETURNING id AS %2$s",
            "UPDATE %1$s SET last_name = $1 WHERE id = $2 RETURNING id AS %2$s",
            "DELETE FROM %1$s WHERE email IN ($1, $2) RETURNING id AS %2$s");

    @Option(names = "--tables", description = "Tables, each with three personal columns and 100 rows.")
    int tables = 1000;

    @Option(names = "--statements", description = "Distinct statements.")
    int statements = 10_000;

    @Override
    public Integer call() throws IOException {
        Table results = new Table("command", "seconds");
        try (Cluster cluster = Cluster.start()) {
            Database database = cluster.newDatabase();
            database.execute(
                    IntStream.range(0, tables).mapToObj(AdviceBenchmark::table).toArray(String[]::new));
            database.execute("ANALYZE");
            try (ProxyProcess proxy =
                    ProxyProcess.init(database).withJvmOptions("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")) {
                Path queries = Files.write(
                        proxy.home().resolveSibling("queries.sql"),
                        IntStream.range(0, statements).mapToObj(this::statement).toList());
                String advice = time(results, proxy, "advise", "--queries", queries.toString());
                Files.writeString(proxy.home().resolve("policy"), advice);
                String plan = time(results, proxy, "policy", "plan");
                String expected = String.format(Locale.ROOT, "Nothing blocks: %,d columns", tables * PERSONAL_COLUMNS);
                if (advice.contains("Warning") || !plan.contains(expected)) {
                    throw new IllegalStateException("the advice or the plan is not the expected one:\n"
                            + advice.lines().limit(20).collect(Collectors.joining("\n")) + "\n"
                            + plan.lines().toList().getLast());
                }
            }
        }
        results.print(String.format(Locale.ROOT, "%,d tables and %,d statements", tables, statements));
        return 0;
    }

    private static String time(Table results, ProxyProcess proxy, String... command) {
        long start = System.nanoTime();
        String output = proxy.run("", command).orThrow().output();
        results.add(command[0] + " " + command[1], (System.nanoTime() - start) / 1e9);
        return output;
    }

    private String statement(int number) {
        return STATEMENTS.get(number / tables % STATEMENTS.size()).formatted("t" + number % tables, "s" + number) + ";";
    }

    private static String table(int number) {
        String plain = """
                CREATE TABLE t%1$d (id int PRIMARY KEY, parent int REFERENCES t%2$d, email varchar(254) UNIQUE,
                    last_name text DEFAULT '', salary numeric(10,2), status text, title text, made timestamptz DEFAULT now());
                INSERT INTO t%1$d SELECT n, NULL, n || '@example.com', 'Name ' || n, n, 'open', 'Item ' || n FROM generate_series(1, 100) n;
                """;
        String entangled = """
                ALTER TABLE t%1$d ADD CHECK (salary >= 0);
                CREATE VIEW v%1$d AS SELECT id, lower(email) FROM t%1$d;
                CREATE FUNCTION tidy%1$d() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.email := lower(NEW.email); RETURN NEW; END';
                CREATE TRIGGER tidy BEFORE INSERT ON t%1$d FOR EACH ROW EXECUTE FUNCTION tidy%1$d();
                """;
        return (plain + (number % ENTANGLED == 0 ? entangled : "")).formatted(number, number / 2);
    }
}
