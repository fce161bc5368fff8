package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Takes every lock that a {@link Conversion} needs, without making a client the victim of a deadlock. The victim is
 * whoever has waited for deadlock_timeout while a cycle stands, so this gives up before anybody can have.
 */
final class SwitchLocks {
    /** LOCK on a view would lock all that the view reads. To give it its own owner locks it alone. */
    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String TAKE = """
            DO $$
            DECLARE
                patience interval := current_setting('deadlock_timeout');
                before   text := current_setting('lock_timeout');
                deadline timestamptz;
                wanted   record;
            BEGIN
                SELECT least(clock_timestamp() + least(patience / 2, '1 s'), min(waitstart) + patience * 0.75) INTO deadline
                FROM pg_locks WHERE NOT granted AND waitstart > clock_timestamp() - patience * 1.5
                                AND pid IN (SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database WHERE datname = current_database());
                FOR wanted IN
                    SELECT c.oid, relkind, relowner FROM unnest('%s'::oid[]) WITH ORDINALITY listed (oid, place)
                    JOIN pg_class c USING (oid) WHERE relkind IN ('r', 'p', 'v') ORDER BY place
                LOOP
                    PERFORM set_config('lock_timeout', greatest(1, 1000 * extract(epoch FROM deadline - clock_timestamp()))::int::text, true);
                    EXECUTE CASE wanted.relkind
                        WHEN 'v' THEN format('ALTER VIEW %%s OWNER TO %%s', wanted.oid::regclass, wanted.relowner::regrole)
                        ELSE format('LOCK TABLE ONLY %%s', wanted.oid::regclass) END;
                END LOOP;
                PERFORM set_config('lock_timeout', before, true);
            EXCEPTION WHEN lock_not_available THEN
                RAISE lock_not_available USING DETAIL = wanted.oid, MESSAGE = 'other transactions keep using ' || wanted.oid::regclass || (
                    SELECT coalesce(' (prepared: ' || string_agg(DISTINCT quote_literal(gid), ', ') || ')', '')
                    FROM pg_prepared_xacts JOIN pg_locks own ON own.transactionid = transaction AND own.pid IS NULL
                    JOIN pg_locks held USING (virtualtransaction) WHERE held.relation = wanted.oid);
            END $$""";

    /** This lock stops no reader or writer, and to wait for it past deadlock_timeout cancels an autovacuum. */
    @SuppressWarnings("InlineFormatString") // Too long to read in place.
    private static final String DISLODGE = """
            DO $$
            BEGIN
                PERFORM set_config('lock_timeout', (2000 * extract(epoch FROM current_setting('deadlock_timeout')::interval))::int::text, true);
                EXECUTE coalesce((SELECT format('LOCK TABLE ONLY %%s IN SHARE UPDATE EXCLUSIVE MODE', oid::regclass)
                                  FROM pg_class WHERE oid = %s AND relkind = 'r'), '');
            END $$""";

    /** Those that were busy, the latest last. It is asked for first, so the order comes to be the clients' own. */
    private final List<Integer> busy = new ArrayList<>();

    /** For a transaction of its own, between attempts. */
    void dislodgeVacuum(SchemaWork work) {
        if (!busy.isEmpty()) {
            work.execute(DISLODGE.formatted(SchemaWork.oid(busy.getLast())));
        }
    }

    /** Gives 55P03 if they are not to be had in time. */
    void take(SchemaWork work, List<Change> changes) {
        String oids = needed(work, changes).stream()
                .sorted(Comparator.comparingInt(oid -> -busy.lastIndexOf(oid)))
                .map(SchemaWork::oid)
                .collect(Collectors.joining(",", "{", "}"));
        try {
            work.execute(TAKE.formatted(oids));
        } catch (SqlException e) {
            String relation = e.fields().get('D');
            if (!e.state().equals(SqlState.LOCK_NOT_AVAILABLE) || relation == null) {
                throw e;
            }
            busy.add(Integer.parseUnsignedInt(relation));
            throw e.with('D', null);
        }
        changes.forEach(change -> work.seize(change.column().table().oid()));
    }

    /** In the order in which a statement takes them: a view before its table, a foreign key's table before its target. */
    private static Set<Integer> needed(SchemaWork work, List<Change> changes) {
        List<TableColumn> columns = changes.stream().map(Change::column).toList();
        Set<Integer> needed = new LinkedHashSet<>();
        changes.forEach(change -> needed.add(work.oidOf(
                RewriteStage.nameFor(requireNonNull(change.target()).id()).sql())));
        SavedView.affectedBy(work, columns).reversed().forEach(view -> needed.add(work.oidOf(view.name())));
        List<ForeignKey.Pair> pairs = columns.stream()
                .flatMap(column -> ForeignKey.touching(work, column).stream())
                .flatMap(key -> key.pairs().stream())
                .toList();
        pairs.forEach(pair -> needed.addAll(work.tree(pair.referencing().table())));
        pairs.forEach(pair -> needed.addAll(work.tree(pair.referenced().table())));
        columns.forEach(column -> needed.addAll(work.tree(column.table().oid())));
        return needed;
    }
}
