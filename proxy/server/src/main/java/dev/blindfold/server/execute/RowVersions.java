package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.plan.Locks;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Locks versions of a table's rows, and follows them to their latest. */
final class RowVersions {
    /** A version's tableoid and ctid, as text. */
    record Address(String table, String tuple) {}

    private static final String ADDRESSES = """
            ROWS FROM (pg_catalog.unnest($1::pg_catalog.oid[]), pg_catalog.unnest($2::pg_catalog.tid[]))
              WITH ORDINALITY AS asked (rel, tuple, position)""";

    private final Context context;
    private final Locks.Table table;

    RowVersions(Context context, Locks.Table table) {
        this.context = context;
        this.table = table;
    }

    static SqlException changed() {
        return new SqlException(SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")
                .with(SqlException.DETAIL, "A row has changed since the proxy judged it, and cannot be judged again.");
    }

    /** Returns the positions of the versions that are now locked, and so still the latest. */
    Set<Integer> lock(List<Address> versions) {
        // The lateral subquery takes the locks in the order given.
        String sql = """
            SELECT position FROM %s, LATERAL (
              SELECT t.ctid FROM %s t
              WHERE t.tableoid OPERATOR(pg_catalog.=) asked.rel AND t.ctid OPERATOR(pg_catalog.=) asked.tuple %s) locked (tuple)
            WHERE locked.tuple::pg_catalog.text OPERATOR(pg_catalog.=) asked.tuple::pg_catalog.text""".formatted(ADDRESSES, table.sql(), table.lock());
        return query(sql, versions).stream().map(row -> row.integer(0) - 1).collect(Collectors.toSet());
    }

    /** The latest version of each row, unless it is gone. A snapshot must be open that still sees the given ones. */
    List<Optional<Address>> latest(List<Address> versions) {
        List<Optional<Address>> latest = new ArrayList<>(Collections.nCopies(versions.size(), Optional.empty()));
        // A role may have the right to read a table, and not its partition, where only an unchanged row can be told.
        String sql = """
            SELECT position, follows, (
              SELECT t.ctid FROM %2$s t
              WHERE t.tableoid OPERATOR(pg_catalog.=) latest.rel AND t.ctid OPERATOR(pg_catalog.=) latest.tuple)
            FROM (SELECT position, rel, follows,
                    CASE WHEN follows THEN pg_catalog.currtid2(rel::pg_catalog.regclass::pg_catalog.text, tuple) ELSE tuple END
                  FROM %1$s, pg_catalog.has_table_privilege(rel, 'SELECT') follows
                  OFFSET 0) latest (position, rel, follows, tuple)""".formatted(ADDRESSES, table.sql());
        for (Row row : query(sql, versions)) {
            int index = row.integer(0) - 1;
            if (!row.isNull(2)) {
                latest.set(index, Optional.of(new Address(versions.get(index).table(), row.text(2))));
            } else if (!row.flag(1)) {
                throw changed();
            }
        }
        return latest;
    }

    void requireUnchanged(List<Address> versions) {
        List<Optional<Address>> latest = latest(versions);
        for (int i = 0; i < versions.size(); i++) {
            if (!latest.get(i).orElse(versions.get(i)).equals(versions.get(i))) {
                throw changed();
            }
        }
    }

    private List<Row> query(String sql, List<Address> versions) {
        return context.database().query(sql, array(versions, Address::table), array(versions, Address::tuple));
    }

    private static String array(List<Address> versions, Function<Address, String> part) {
        return versions.stream().map(it -> '"' + part.apply(it) + '"').collect(Collectors.joining(",", "{", "}"));
    }
}
