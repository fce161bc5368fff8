package dev.blindfold.benchmarks.pool;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Database;
import dev.blindfold.values.error.SqlState;
import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "soak", description = "A long mixed load on a pool, with samples of memory, threads and connections.")
public final class SoakBenchmark implements Callable<Integer> {
    @Option(names = "--seconds", description = "The length of the load.")
    int seconds = 300;

    @Option(names = "--samples", description = "How often it pauses for a sample.")
    int samples = 12;

    @Option(names = "--clients", description = "Clients that send at once.")
    int clients = 32;

    @Option(names = "--pool", description = "The pool's size.")
    int size = 16;

    @Option(names = "--heap", description = "The proxy's heap, in MB.")
    int heap = 256;

    private final AtomicLong steps = new AtomicLong();

    @Override
    public Integer call() throws Exception {
        try (PooledProxy proxy = new PooledProxy(size, heap);
                ExecutorService threads = Executors.newFixedThreadPool(clients)) {
            proxy.sample("idle", 0);
            for (int sample = 1; sample <= samples; sample++) {
                long end = System.nanoTime() + seconds * 1_000_000_000L / samples;
                List<Callable<Integer>> loops =
                        Lists.generate(clients, number -> () -> work(proxy.database(), number, end));
                for (Future<Integer> done : threads.invokeAll(loops)) {
                    done.get();
                }
                proxy.sample(seconds * sample / samples + " s", steps.get());
            }
        }
        return 0;
    }

    /** Each client leaves after some hundred steps, half the time in the middle of a transaction, and comes back. */
    private int work(Database database, int number, long end) throws SQLException {
        SplittableRandom random = new SplittableRandom(steps.get() * clients + number);
        while (System.nanoTime() - end < 0) {
            try (Holder holder = new Holder(database, number)) {
                for (int left = random.nextInt(1000); left > 0 && System.nanoTime() - end < 0; left--) {
                    step(holder, random);
                }
                if (random.nextBoolean()) {
                    holder.execute("BEGIN");
                    holder.increment();
                }
            }
        }
        return number;
    }

    private void step(Holder holder, SplittableRandom random) throws SQLException {
        long serial = steps.incrementAndGet();
        int id = random.nextInt(PooledProxy.ACCOUNTS);
        int kind = random.nextInt(1000);
        if (kind < 500) {
            holder.lookUp();
        } else if (kind < 700) {
            holder.increment();
        } else if (kind < 800) {
            holder.execute("INSERT INTO notes (note) VALUES ('note " + serial + "')");
            holder.execute("DELETE FROM notes WHERE id = lastval() RETURNING note");
        } else if (kind < 900) {
            holder.execute("BEGIN");
            holder.increment();
            holder.execute("SELECT upper(name) FROM accounts WHERE id = " + id);
            holder.execute(random.nextBoolean() ? "COMMIT" : "ROLLBACK");
        } else if (kind < 950) {
            holder.execute("SELECT md5(name) FROM accounts WHERE id BETWEEN %d AND %d ORDER BY balance"
                    .formatted(id, id + 50));
        } else if (kind < 970) {
            // A shape that is new to the proxy churns its caches and its parser.
            holder.execute("SELECT balance AS b" + serial + " FROM accounts WHERE name = 'person " + id + "'");
        } else if (kind < 990) {
            holder.expectError("SELECT balance / 0 FROM accounts WHERE id = " + id, SqlState.DIVISION_BY_ZERO);
        } else if (kind < 999) {
            holder.execute("SELECT pg_advisory_lock_shared(1)");
            holder.lookUp();
            holder.execute("SELECT pg_advisory_unlock_shared(1)");
        } else {
            holder.execute("CREATE TEMP TABLE scratch (n int)");
            holder.execute("DROP TABLE scratch");
        }
    }
}
