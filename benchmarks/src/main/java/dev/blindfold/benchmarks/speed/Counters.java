package dev.blindfold.benchmarks.speed;

import java.sql.SQLException;
import java.util.List;

/** A table with a {@code store} column that is added to. */
record Counters(int rows) {
    void create(Client client, boolean labels) throws SQLException {
        client.runUnprepared("CREATE TABLE counters (id integer PRIMARY KEY, n bigint) WITH (fillfactor = 80)");
        if (labels) {
            client.runUnprepared("SECURITY LABEL FOR blindfold ON COLUMN counters.n IS 'store'");
        }
        client.load("INSERT INTO counters VALUES (?, 0)", rows, id -> List.of(id));
    }

    void increment(Client client) throws SQLException {
        client.run("UPDATE counters SET n = n + 1 WHERE id = ?", client.below(rows));
    }

    List<Pgbench.Script> incrementScript() {
        return Pgbench.Script.of("""
                \\set id random(0, %d)
                UPDATE counters SET n = n + 1 WHERE id = :id;
                """.formatted(rows - 1));
    }
}
