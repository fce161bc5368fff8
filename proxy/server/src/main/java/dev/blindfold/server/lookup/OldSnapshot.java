package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.Stamp;
import dev.blindfold.server.catalog.Tampering;
import dev.blindfold.server.lease.Lease;
import dev.blindfold.sql.catalog.Name;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A label rewrites its table, and PostgreSQL shows a rewritten table as empty to every older snapshot. This gives such
 * a transaction 40001 for whatever leads to the table, even if no encrypted column is on the way.
 */
final class OldSnapshot {
    private static final String FIXED = """
            SELECT version, mac FROM blindfold.state
            WHERE pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.!~~) 'read %'""";

    private final CatalogView session;
    private final Shared shared;

    OldSnapshot(CatalogView session) {
        this.session = session;
        shared = session.shared();
    }

    void check(Described relation) {
        if (relation.fixedSnapshot()) {
            check(relation.stamp(), List.of(relation.oid()), List.of(), "");
        }
    }

    void checkCode(Collection<Integer> routines, String code) {
        for (Row row : session.database().query(FIXED)) {
            check(Stamp.read(row, 0), List.of(), routines, code);
        }
    }

    private void check(Stamp seen, Collection<Integer> relations, Collection<Integer> routines, String code) {
        int pid = session.claims().pid();
        Lease lease = shared.leases().current();
        if (!isBehind(seen) && !lease.hasMarks(pid)) {
            return;
        }
        List<Row> known = reach(session.database(), relations, routines, code);
        List<Row> pending = latest(known, code).stream()
                .filter(row -> !row.isNull(4) && lease.isPending(row.text(3), pid))
                .toList();
        // The lock waits for a label in progress, and then keeps the next one out.
        pending.forEach(
                row -> session.database().describe("SELECT FROM " + nameIn(row).sql(), List.of()));
        if (!pending.isEmpty()) {
            shared.leases().renew().sound();
        }
        if (isBehind(seen)) {
            requireSameFiles(latest(known, code));
        }
    }

    private void requireSameFiles(List<Row> latest) {
        Map<Integer, Integer> files = reach(session.database(), oids(latest, false), List.of(), "").stream()
                .filter(row -> !row.isNull(4))
                .collect(Collectors.toMap(row -> row.integer(1), row -> row.integer(4)));
        for (Row row : latest) {
            if (!row.isNull(4) && files.getOrDefault(row.integer(1), row.integer(4)) != row.integer(4)) {
                throw Tampering.concurrentChange("relation " + nameIn(row));
            }
        }
    }

    private boolean isBehind(Stamp seen) {
        return !seen.equals(session.inForce(seen).stamp());
    }

    /** The snapshot cannot see the views that a label has made again, nor can others see what this transaction made. */
    private List<Row> latest(List<Row> known, String code) {
        return shared.control().run(database -> reach(database, oids(known, false), oids(known, true), code));
    }

    private static List<Row> reach(
            SqlChannel database, Collection<Integer> relations, Collection<Integer> routines, String code) {
        return database.query(
                "SELECT * FROM blindfold.reach($1, $2, $3)", SqlArrays.oids(relations), SqlArrays.oids(routines), code);
    }

    private static List<Integer> oids(List<Row> rows, boolean routines) {
        return rows.stream()
                .filter(row -> row.flag(0) == routines)
                .map(row -> row.integer(1))
                .toList();
    }

    private static Name nameIn(Row row) {
        return new Name(row.text(2), row.text(3));
    }
}
