package dev.blindfold.benchmarks.pool;

import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "crowd",
        description = "Thousands of clients on a small pool, each with its own settings and statements.")
public final class CrowdBenchmark implements Callable<Integer> {
    @Option(names = "--clients", description = "Clients that are connected, and all send at once.")
    int clients = 2000;

    @Option(names = "--pool", description = "The pool's size.")
    int size = 16;

    @Option(names = "--heap", description = "The proxy's heap, in MB.")
    int heap = 512;

    @Option(names = "--turns", description = "Look-ups and increments by each client, between two samples.")
    int turns = 10;

    @Override
    public Integer call() throws Exception {
        List<Holder> holders = new ArrayList<>();
        try (PooledProxy proxy = new PooledProxy(size, heap);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            proxy.sample("idle", 0);
            for (int number = 0; number < clients; number++) {
                holders.add(new Holder(proxy.database(), number));
            }
            proxy.sample(clients + " clients connected", 0);
            long each = 2L * turns * clients;
            for (int round = 1; round <= 3; round++) {
                long start = System.nanoTime();
                for (Future<Holder> done : threads.invokeAll(Lists.map(holders, this::work))) {
                    done.get();
                }
                double rate = each * 1e9 / (System.nanoTime() - start);
                proxy.sample("round " + round + ", " + Table.round(rate) + " a second", round * each);
            }
            String total = proxy.database().value("SELECT sum(balance) FROM accounts");
            if (!Long.toString(3 * each / 2).equals(total)) {
                throw new IllegalStateException("the increments add up to " + total);
            }
            for (Holder holder : holders) {
                holder.close();
            }
            proxy.sample("all gone", 3 * each);
        }
        return 0;
    }

    private Callable<Holder> work(Holder holder) {
        return () -> {
            for (int turn = 0; turn < turns; turn++) {
                holder.lookUp();
                holder.increment();
            }
            return holder;
        };
    }
}
