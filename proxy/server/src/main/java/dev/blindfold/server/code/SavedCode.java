package dev.blindfold.server.code;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The routines and triggers around a change of labels. Those that the database has bound to a column make way for it. */
public final class SavedCode {
    private static final String BOUND = """
            SELECT DISTINCT d.objid, d.classid = 'pg_trigger'::regclass
            FROM attribute a JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid
            WHERE d.refobjsubid = a.attnum AND d.classid IN ('pg_trigger'::regclass, 'pg_proc'::regclass)""";

    private static final String READING = """
            SELECT DISTINCT objid FROM pg_depend
            WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY ($1::oid[]) AND classid = 'pg_proc'::regclass""";

    private final SchemaWork work;
    private final Relocation relocation;
    private final Placeholders placeholders;
    private final boolean isFirstLabel;
    private final Set<String> tables = new HashSet<>();
    private final List<Placeholders.Lifted> triggers = new ArrayList<>();
    private final List<SavedRoutine> routines = new ArrayList<>();

    private SavedCode(SchemaWork work) {
        this.work = work;
        relocation = new Relocation(work, Relocation.Authority.ADOPTS);
        placeholders = new Placeholders(work);
        isFirstLabel = work.context().catalog().encryptedRelations().isEmpty();
    }

    public static SavedCode lift(SchemaWork work, List<TableColumn> columns) {
        SavedCode saved = new SavedCode(work);
        columns.forEach(saved::lift);
        return saved;
    }

    /** Before these views are dropped. */
    public void liftFrom(List<String> views) {
        if (!views.isEmpty()) {
            List<Integer> oids = Lists.map(views, work::oidOf);
            park(Lists.map(work.query(READING, SqlArrays.oids(oids)), row -> row.integer(0)));
            routines.addAll(SavedRoutine.usingRowsOf(work, oids));
            routines.forEach(routine -> routine.drop(work));
        }
    }

    /** After the columns have changed. A WHEN comes back as a placeholder, since it may not bind to cells. */
    public void restore() {
        for (Placeholders.Lifted lifted : triggers) {
            StoredTrigger trigger = lifted.trigger();
            String condition = trigger.declared().condition();
            placeholders.putBack(lifted, condition, trigger.moved() || condition != null);
            if (!trigger.moved() && condition != null) {
                relocation.parked(trigger, Vouchers.keyOf(trigger), Vouchers.KEPT);
            }
        }
        if (isFirstLabel || !work.context().catalog().bodies().areNeeded()) {
            relocation.settleAll();
        } else {
            relocation.settle(tables);
        }
    }

    /** After the views above the columns have been made again, if there were any. */
    public void finish(boolean viewsChanged) {
        routines.forEach(routine -> routine.create(work));
        if (viewsChanged) {
            relocation.settle(tables);
        }
        relocation.report();
    }

    private void lift(TableColumn column) {
        tables.add(column.table().name().name());
        Map<Boolean, List<Integer>> bound = column.query(work, BOUND).stream()
                .collect(Collectors.partitioningBy(
                        row -> row.flag(1), Collectors.mapping(row -> row.integer(0), Collectors.toList())));
        SqlChannel database = work.context().database();
        park(requireNonNull(bound.get(false)));
        List<Integer> oids = requireNonNull(bound.get(true));
        StoredTrigger.on(
                        database,
                        oids.isEmpty() ? List.of() : work.tree(column.table().oid()))
                .stream()
                .filter(trigger -> oids.contains(trigger.oid()) && !trigger.isCopy())
                .forEach(trigger -> triggers.add(placeholders.lift(trigger)));
    }

    /** A placeholder depends on no table. */
    private void park(List<Integer> unquoted) {
        for (StoredRoutine routine : StoredRoutine.withOids(work.context().database(), unquoted)) {
            Vouchers vouchers = work.context().catalog().vouchers();
            if (vouchers.isAltered(routine)) {
                throw SqlException.refusal(
                        Vouchers.alteration(routine), "Review it, and run `blindfold catalog accept`.");
            }
            relocation.vouchNamesakes(routine, vouchers);
            placeholders.place(routine, true);
            relocation.parked(routine, Vouchers.keyOf(routine), Vouchers.MOVED);
        }
    }
}
