package dev.blindfold.server.relabel;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.ListedKeys;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.secrecy.PlainTarget;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** {@code blindfold.follow}: a plain column that holds only NULLs takes the label of a secret that it is about to get. */
public final class Following {
    public static final String SETTING = "blindfold.follow";

    /** Django drops the default as soon as it has added the column, but PostgreSQL remembers it for the older rows. */
    private static final String FILLER = """
            SELECT CASE WHEN atthasmissing THEN quote_nullable((attmissingval::text::text[])[1])
                        WHEN adbin::text NOT LIKE '%:funcformat 0%' THEN pg_get_expr(adbin, adrelid) END
            FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            WHERE attrelid = $1 AND attname = $2""";

    private Following() {}

    /** Plans a statement, and labels whatever columns have to follow for that. */
    public static <T> T planning(Context context, Supplier<T> planner) {
        while (true) {
            try {
                T plan = planner.get();
                context.catalog().rowsPlanned();
                return plan;
            } catch (SqlException e) {
                if (PlainTarget.behind(e)
                        .filter(target -> label(context, target))
                        .isEmpty()) {
                    throw e;
                }
            }
        }
    }

    /** The database keeps the setting, so SET LOCAL, RESET and rollback work as usual. */
    public static boolean isOn(Context context) {
        String text = context.database()
                .query("SELECT pg_catalog.current_setting($1, true)", SETTING)
                .getFirst()
                .optionalText(0);
        return text != null && !text.isEmpty() && FinishSettings.flag(SETTING, text);
    }

    private static boolean label(Context context, PlainTarget target) {
        Optional<Policy.Entry> origin = originOf(context, target.source());
        boolean listed = origin.isPresent();
        if (!target.table().isTable() || !(listed || isOn(context))) {
            return false;
        }
        SchemaWork work = new SchemaWork(context);
        if (!listed) {
            work.requireAdmin();
        }
        work.requireAccess(target.source());
        TableColumn column = TableColumn.of(target.table(), target.column()).root(work);
        // Frameworks add a column that is NOT NULL with a default, and fill it afterwards.
        String filler = listed ? constantDefault(work, column) : null;
        // The first look spares the table a lock that would lead to nothing.
        if (hasValues(work, column, filler)) {
            return false;
        }
        work.seize(column.table().oid());
        if (hasValues(work, column, filler)) {
            return false;
        }
        Label label = Successors.fitting(work, column, target.source().label().unbound());
        try {
            new Labelling(work).label(column, label);
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw e;
            }
            String remedy = e.fields().getOrDefault(SqlException.HINT, "");
            throw SqlException.refusal(
                    "column %s would take the label '%s' from %s: %s"
                            .formatted(
                                    column,
                                    LabelParser.print(label),
                                    target.source().name(),
                                    e.text()),
                    "%s To give it a label of its own, list %s in the policy file, or use SECURITY LABEL."
                            .formatted(remedy, column.fullName())
                            .strip());
        }
        work.changed();
        Optional.ofNullable(TableColumn.of(work, column.id()).encrypted())
                .ifPresent(entry -> origin.ifPresent(line -> new ListedKeys(work).mark(entry.key(), line)));
        context.notice(
                "NOTICE",
                new SqlException(
                        "00000",
                        "column %s follows %s, so it gets the label '%s'"
                                .formatted(column, target.source().name(), LabelParser.print(label))));
        return true;
    }

    private static Optional<Policy.Entry> originOf(Context context, EncryptedColumn source) {
        if (context.catalog().policy().entries().isEmpty()) {
            return Optional.empty();
        }
        SchemaWork work = new SchemaWork(context);
        return new ListedKeys(work)
                .originOf(source)
                .or(() -> work.editor().placements(source).stream()
                        .filter(place -> place.kind() == 'r' || place.kind() == 'p')
                        .filter(place -> !place.column().startsWith(Facet.HIDDEN_PREFIX))
                        .flatMap(place ->
                                work
                                        .listed(TableColumn.of(work, new TableColumn.Id(place.oid(), place.column())))
                                        .stream())
                        .findFirst());
    }

    /** As SQL: the column's default, or failing that the one which it was added with. */
    static @Nullable String constantDefault(SchemaWork work, TableColumn column) {
        return work.query(FILLER, SchemaWork.oid(column.table().oid()), column.name())
                .getFirst()
                .optionalText(0);
    }

    /** Whether a row has anything but NULL or the filler. */
    static boolean hasValues(SchemaWork work, TableColumn column, @Nullable String filler) {
        String other = filler == null
                ? ""
                : " AND %s::text <> (%s)::%s::text"
                        .formatted(
                                column.quoted(),
                                filler,
                                work.internally(
                                        () -> work.spelling(column.column().type())));
        return !work.query("SELECT FROM %s bf$sample WHERE num_nulls(%s) = 0%s LIMIT 1"
                        .formatted(column.table().name().sql(), column.quoted(), other))
                .isEmpty();
    }
}
