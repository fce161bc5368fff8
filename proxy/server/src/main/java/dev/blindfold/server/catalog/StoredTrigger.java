package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A trigger as its author declared it, by the database's word.
 *
 * @param root the table that it was made on: another, if it is a partition's copy
 * @param fires whether it is enabled for this session
 * @param head its CREATE TRIGGER, up to WHEN
 * @param tail the same, from EXECUTE on
 * @param moved whether the database has only a placeholder
 * @param replaceable whether the session's role owns the table
 */
public record StoredTrigger(
        int oid,
        int relation,
        Name table,
        Name root,
        Trigger declared,
        StoredRoutine function,
        boolean fires,
        String head,
        String tail,
        boolean moved,
        boolean replaceable) {
    // The bits of pg_trigger.tgtype.
    private static final int EACH_ROW = 1;
    private static final int BEFORE = 2;
    private static final Map<Integer, Trigger.Event> EVENTS = Map.of(
            4, Trigger.Event.INSERT, 8, Trigger.Event.DELETE, 16, Trigger.Event.UPDATE, 32, Trigger.Event.TRUNCATE);
    private static final int INSTEAD = 64;

    public static List<StoredTrigger> on(SqlChannel database, Collection<Integer> tables) {
        return tables.isEmpty() ? List.of() : read(database, SqlArrays.oids(tables));
    }

    public static List<StoredTrigger> all(SqlChannel database) {
        return read(database, null);
    }

    /** All those of the tables that have a deferrable one. */
    public static List<StoredTrigger> besideDeferrable(SqlChannel database) {
        String tables = "SELECT DISTINCT tgrelid FROM pg_catalog.pg_trigger WHERE tgdeferrable AND NOT tgisinternal";
        return on(database, Lists.map(database.query(tables), row -> row.integer(0)));
    }

    public String name() {
        return declared.name();
    }

    public boolean isCopy() {
        return !root.equals(table);
    }

    public boolean sharesEventWith(StoredTrigger other) {
        return !Collections.disjoint(declared.events(), other.declared.events());
    }

    @Override
    public String toString() {
        return "trigger " + name() + " on " + table;
    }

    private static List<StoredTrigger> read(SqlChannel database, @Nullable String tables) {
        List<Row> rows = database.query("SELECT * FROM blindfold.stored_triggers($1)", tables);
        Map<Integer, StoredRoutine> functions =
                StoredRoutine.withOids(database, Lists.map(rows, row -> row.integer(9))).stream()
                        .collect(Collectors.toMap(StoredRoutine::oid, it -> it));
        List<StoredTrigger> triggers = new ArrayList<>();
        for (Row row : rows) {
            StoredRoutine function = functions.get(row.integer(9));
            // It has been dropped meanwhile, or is another session's.
            if (function != null) {
                triggers.add(new StoredTrigger(
                        row.integer(0),
                        row.integer(1),
                        new Name(row.text(2), row.text(3)),
                        new Name(row.text(4), row.text(5)),
                        CompiledTriggers.readable(declared(row, function.code())),
                        function,
                        row.flag(8),
                        row.text(12),
                        row.text(14),
                        row.flag(15),
                        row.flag(20)));
            }
        }
        return triggers;
    }

    private static Trigger declared(Row row, Code function) {
        int type = row.integer(7);
        List<String> arguments = List.of(new String(HexFormat.of().parseHex(row.text(10)), UTF_8).split("\0", -1));
        return new Trigger(
                row.text(6),
                (type & INSTEAD) != 0
                        ? Trigger.Timing.INSTEAD
                        : (type & BEFORE) != 0 ? Trigger.Timing.BEFORE : Trigger.Timing.AFTER,
                (type & EACH_ROW) != 0,
                EVENTS.entrySet().stream()
                        .filter(it -> (type & it.getKey()) != 0)
                        .map(Map.Entry::getValue)
                        .collect(Collectors.toCollection(() -> EnumSet.noneOf(Trigger.Event.class))),
                SqlArrays.names(row.text(11)),
                row.optionalText(13),
                row.optionalText(16),
                row.optionalText(17),
                !row.flag(18)
                        ? Trigger.Deferral.NEVER
                        : row.flag(19) ? Trigger.Deferral.INITIALLY_DEFERRED : Trigger.Deferral.INITIALLY_IMMEDIATE,
                function,
                arguments.subList(0, arguments.size() - 1),
                false,
                null);
    }
}
