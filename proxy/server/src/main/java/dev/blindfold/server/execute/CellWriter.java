package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.lookup.Triggers;
import dev.blindfold.server.splice.Splices;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.secrecy.Clock;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes everything that a write of an encrypted column stores, once the value has passed the column's checks. */
public final class CellWriter {
    /** Fewer values than this are not worth handing to other threads. */
    private static final int PARALLEL_FROM = 64;

    private final Context context;
    private final EncryptedColumn column;
    private final List<Optional<String>> pinnedChecks;
    private final Supplier<Optional<String>> dropping;
    private final UserTypes types;
    private @Nullable DatabaseTime time;

    /** For values that are stored already, and so meet no trigger. */
    public CellWriter(Context context, EncryptedColumn column) {
        this(context, column, Optional::empty);
    }

    /** The supplier names a {@linkplain Triggers#dropping trigger that may drop the row}, and is asked if a check fails. */
    public CellWriter(Context context, EncryptedColumn column, Supplier<Optional<String>> dropping) {
        this.dropping = dropping;
        this.context = context;
        this.column = column;
        types = context.catalog().userTypes();
        pinnedChecks = Lists.map(column.checks(), check -> Clock.pinned(check.sql()));
    }

    static CellWriter forRows(Context context, EncryptedColumn column) {
        return new CellWriter(context, column, () -> Triggers.dropping(context.database(), column));
    }

    /** The facets of a value of the column's type; none for NULL. This may use the database. */
    public Map<Facet, byte[]> seal(@Nullable Datum value) {
        return sealAll(Collections.singletonList(value)).getFirst();
    }

    public List<Map<Facet, byte[]>> sealAll(List<@Nullable Datum> values) {
        check(values);
        return sealChecked(values);
    }

    /** For values that have passed {@link #check}. */
    List<Map<Facet, byte[]>> sealChecked(List<@Nullable Datum> values) {
        Function<Datum, Map<Facet, byte[]>> sealer = sealer();
        boolean spliced = column.key().format() == CellFormat.SPLICED;
        IntFunction<Map<Facet, byte[]>> seal =
                i -> Optional.ofNullable(values.get(i)).map(sealer).orElse(Map.of());
        List<Map<Facet, byte[]>> sealed = spliced || values.size() < PARALLEL_FROM
                ? Lists.generate(values.size(), seal)
                : IntStream.range(0, values.size()).parallel().mapToObj(seal).toList();
        new Tagger(context, column).complete(values, sealed);
        return sealed;
    }

    /** Seals without checking, and leaves the counted facets to a {@link Tagger}. Any thread may call it, except for a spliced column, which may use the database. */
    public Function<Datum, Map<Facet, byte[]>> sealer() {
        loadTime();
        if (column.key().format() == CellFormat.SPLICED) {
            Splices splices = context.splices(column);
            return value -> Map.of(Facet.CELL, splices.write(value));
        }
        Cells cells = context.catalog().cells(column);
        Set<Facet> facets = cells.facets();
        Values codec = context.values();
        return value -> cells.seal(value, facets, codec);
    }

    private void loadTime() {
        if (time == null && Lists.any(pinnedChecks, Optional::isPresent)) {
            time = DatabaseTime.read(context.database());
        }
    }

    /**
     * Evaluates the column's domain and CHECK constraints, which the database cannot, and throws 23514 for one that fails. After
     * {@link #sealer}, any thread may call it.
     */
    public void check(List<@Nullable Datum> values) {
        if (!column.isChecked() || values.isEmpty()) {
            return;
        }
        Plan.Carrier carrier = Plan.Carrier.of(column.type());
        ArrayBuilder array = new ArrayBuilder(carrier.element());
        for (Datum value : values) {
            array.add(value == null ? null : carrier.asText() ? context.values().print(value) : value.bytes());
        }
        // DDL allows checks under no collation but this and the default.
        boolean bytewise =
                types.isCollatable(column.type()) && column.key().collation().equals(Collation.C);
        String collate = bytewise ? " COLLATE pg_catalog.\"C\"" : "";
        List<Parameter> parameters = new ArrayList<>(List.of(Parameter.from(array.build())));
        String typed = "pg_catalog.unnest($1)::" + types.spelling(column.type());
        if (column.userDomain() != null) {
            String cast = "SELECT pg_catalog.count(value) FROM (SELECT %s::%s AS value) AS checked"
                    .formatted(typed, types.spelling(column.declaredType()));
            context.finisher().query(context.settings(), new Request(cast, parameters, Formats.TEXT));
        }
        if (column.checks().isEmpty()) {
            return;
        }
        String from = typed + collate + " AS value";
        loadTime();
        if (time != null) {
            parameters.addAll(List.of(time.started(), time.present()));
            from += ", $2 AS " + Clock.STARTED + ", $3 AS " + Clock.PRESENT;
        }
        String tests = IntStream.range(0, pinnedChecks.size())
                .mapToObj(i -> pinnedChecks.get(i).orElse(column.checks().get(i).sql()))
                .map(check -> "pg_catalog.bool_or(NOT (" + check + "\n))")
                .collect(Collectors.joining(", "));
        String sql = "SELECT " + tests + " FROM (SELECT " + from + ") AS checked";
        Row failed = context.finisher()
                .query(context.settings(), new Request(sql, parameters, Formats.TEXT))
                .getFirst();
        for (int i = 0; i < column.checks().size(); i++) {
            if (!failed.isNull(i) && failed.flag(i)) {
                String table = column.table();
                String name = column.checks().get(i).name();
                Optional<String> trigger = dropping.get();
                if (trigger.isPresent()) {
                    throw SqlException.refusal(
                            "a value fails check " + name + " of encrypted column " + column.name()
                                    + ", which cannot wait to see whether trigger " + trigger.get() + " drops the row",
                            "Write a value that passes the check.");
                }
                throw new SqlException(
                                SqlState.CHECK_VIOLATION,
                                "new row for relation \"" + table + "\" violates check constraint \"" + name + "\"")
                        .with('t', table)
                        .with('n', name);
            }
        }
    }
}
