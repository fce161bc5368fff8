package dev.blindfold.server.pool;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.lease.Lease;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the {@link KnownCode} of one database fresh: at once after DDL through the pool, and otherwise within two seconds. */
final class CodeWatch {
    private static final Logger LOG = LoggerFactory.getLogger(CodeWatch.class);
    private static final Pattern SHARED_VARIABLE = Pattern.compile("\\b(GD|SD|_SHARED|globalThis)\\b");

    private static final String ERA = "(SELECT concat(sum(hashtext(s::text))) FROM pg_db_role_setting s)";

    private static final String LOGIN = "SELECT " + ERA + """
            , EXISTS (
                SELECT FROM pg_roles r, pg_database d WHERE rolname = $1 AND datname = current_database() AND datallowconn
                    AND rolcanlogin AND coalesce(rolvaliduntil > now(), true) AND has_database_privilege(r.oid, d.oid, 'CONNECT'))""";

    private static final String FINGERPRINT = Stream.of(
                    "pg_proc",
                    "pg_class",
                    "pg_trigger",
                    "pg_rewrite",
                    "pg_policy",
                    "pg_attrdef",
                    "pg_constraint",
                    "pg_operator",
                    "pg_cast")
            .map(table -> "SELECT xmin FROM " + table + " WHERE oid >= 16384")
            .collect(Collectors.joining(
                    " UNION ALL ",
                    "SELECT concat(count(*), ' ', sum(hashtext(xmin::text))), " + ERA + " FROM (",
                    ") written"));

    /** A routine's body comes only if its version is not among those given. */
    private static final String CODE = "SELECT * FROM blindfold.session_code($1)";

    private static final String SEQUENCES = """
            SELECT lower(c.relname), s.oid FROM pg_class s, pg_class c, LATERAL (
                SELECT s.oid
                UNION SELECT refobjid FROM pg_depend
                WHERE classid = 'pg_class'::regclass AND objid = s.oid AND refclassid = classid
                UNION SELECT adrelid FROM pg_depend JOIN pg_attrdef a ON classid = a.tableoid AND objid = a.oid
                WHERE refclassid = 'pg_class'::regclass AND refobjid = s.oid) drawing (oid)
            WHERE s.relkind = 'S' AND c.oid = drawing.oid""";

    private static final String REACHES = """
            SELECT lower(c.relname), lower(reached) FROM pg_class c JOIN (
                SELECT tgrelid, proname FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE NOT tgisinternal
                UNION SELECT adrelid, proname FROM pg_attrdef a JOIN pg_depend ON classid = a.tableoid AND objid = a.oid
                    JOIN pg_proc p ON refclassid = p.tableoid AND refobjid = p.oid
                UNION SELECT ev_class, relname FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
                    JOIN pg_class t ON refclassid = t.tableoid AND refobjid = t.oid WHERE r.oid >= 16384
                UNION SELECT inhparent, relname FROM pg_inherits JOIN pg_class t ON t.oid = inhrelid WHERE relkind IN ('r', 'p')
            ) reaches (relation, reached) ON c.oid = relation""";

    private record Reading(KnownCode code, String fingerprint, long changes, long at) {}

    private final CatalogService catalog;
    private final ReentrantLock reading = new ReentrantLock();
    private final AtomicLong changes = new AtomicLong();
    private volatile @Nullable Reading last;

    /** By each routine's version. Guarded by the lock. */
    private Map<String, Traces> bodies = Map.of();

    CodeWatch(CatalogService catalog) {
        this.catalog = catalog;
    }

    void changed() {
        changes.incrementAndGet();
    }

    /** For a client that is logging in: whether the database would let its role in. It also gets the latest era. */
    boolean admits(String role) {
        Row row = catalog.ask(database -> database.queryRepeated(LOGIN, role)).getFirst();
        Reading known = last;
        if (known != null && !known.code().era().equals(row.text(0))) {
            changed();
        }
        return row.flag(1);
    }

    KnownCode current() {
        Reading known = last;
        // While one thread makes the regular check, the others go on.
        if (known != null && known.changes() == changes.get() && (isFresh(known) || reading.isLocked())) {
            return known.code();
        }
        reading.lock();
        try {
            known = last;
            if (known == null || known.changes() != changes.get() || !isFresh(known)) {
                known = read(known);
                last = known;
            }
            return known.code();
        } finally {
            reading.unlock();
        }
    }

    private static boolean isFresh(Reading known) {
        return System.nanoTime() - known.at() < Lease.TERM.toNanos();
    }

    private Reading read(@Nullable Reading old) {
        long seen = changes.get();
        long now = System.nanoTime();
        try {
            return catalog.ask(database -> {
                Row state = database.query(FINGERPRINT).getFirst();
                String fingerprint = state.text(0) + " " + state.text(1);
                return new Reading(
                        old != null && old.fingerprint().equals(fingerprint)
                                ? old.code()
                                : new KnownCode(code(database), sequences(database), reaches(database), state.text(1)),
                        fingerprint,
                        seen,
                        now);
            });
        } catch (SqlException e) {
            if (old == null || !e.state().equals(SqlState.LOCK_NOT_AVAILABLE)) {
                throw e;
            }
            // DDL has locked a view or a table whose expression is to be printed. Its commit brings another reading.
            return new Reading(old.code(), "", seen, now);
        }
    }

    private List<KnownCode.Code> code(SqlChannel database) {
        Map<String, Traces> read = new HashMap<>();
        List<KnownCode.Code> code = new ArrayList<>();
        for (Row row : database.query(CODE, SqlArrays.texts(bodies.keySet()))) {
            Traces traces = row.isNull(4) ? bodies.getOrDefault(row.text(0), Traces.NONE) : traces(row);
            read.put(row.text(0), traces);
            // A column may have the name of an extension's function, and mistaking the two would cost a connection.
            String name = isCompiled(row) ? TraceReader.asCalled(row.text(1)) : row.optionalText(1);
            code.add(new KnownCode.Code(name, traces, row.flag(2)));
            if (row.flag(2) && !row.isNull(4) && traces.has(Trace.PINS)) {
                LOG.warn(
                        "Any statement may run {}, which can leave state that cannot follow a client. Each keeps its connection.",
                        row.isNull(1) ? "a view's or a table's expression" : "the routine " + row.text(1));
            }
        }
        bodies = read;
        return code;
    }

    private static boolean isCompiled(Row row) {
        return Set.of("c", "internal").contains(row.text(3));
    }

    private static Traces traces(Row row) {
        if (isCompiled(row)) {
            return Traces.of(Trace.UNREADABLE);
        }
        boolean foreign = !Set.of("sql", "plpgsql").contains(row.text(3));
        Traces traces = TraceReader.ofCode(row.text(4), foreign);
        if (!foreign) {
            return traces;
        }
        return traces.and(
                SHARED_VARIABLE.matcher(row.text(4)).find()
                        ? Traces.of(Trace.PINS)
                        : Traces.of(Trace.LEAVES_STATE, Trace.UNSETTLES));
    }

    private static List<KnownCode.Reach> reaches(SqlChannel database) {
        return Lists.map(database.query(REACHES), row -> new KnownCode.Reach(row.text(0), row.text(1)));
    }

    private static Map<String, Set<Integer>> sequences(SqlChannel database) {
        return database.query(SEQUENCES).stream()
                .collect(Collectors.groupingBy(
                        row -> row.text(0), Collectors.mapping(row -> row.integer(1), Collectors.toSet())));
    }
}
