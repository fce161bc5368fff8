package dev.blindfold.server.relabel;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.secrecy.PlainTarget;
import dev.blindfold.values.error.SqlException;
import java.util.function.Supplier;

/** {@code blindfold.follow}: a plain column that holds only NULLs takes the label of a secret that it is about to get. */
public final class Following {
    public static final String SETTING = "blindfold.follow";

    private Following() {}

    /** Plans a statement, and labels whatever columns have to follow for that. */
    public static <T> T planning(Context context, Supplier<T> planner) {
        while (true) {
            try {
                return planner.get();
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
        boolean listed = isListed(context, target.source());
        if (!target.table().isTable() || !(listed || isOn(context))) {
            return false;
        }
        SchemaWork work = new SchemaWork(context);
        if (!listed) {
            work.requireAdmin();
        }
        work.requireAccess(target.source());
        TableColumn column = TableColumn.of(target.table(), target.column()).root(work);
        // The first look spares the table a lock that would lead to nothing.
        if (hasValues(work, column)) {
            return false;
        }
        work.seize(column.table().oid());
        if (hasValues(work, column)) {
            return false;
        }
        Label label = Successors.fitting(work, column, target.source().label());
        new Labelling(work).label(column, label);
        work.changed();
        context.notice(
                "NOTICE",
                new SqlException(
                        "00000",
                        "column %s follows %s, so it gets the label '%s'"
                                .formatted(column, target.source().name(), LabelParser.print(label))));
        return true;
    }

    private static boolean isListed(Context context, EncryptedColumn source) {
        if (context.catalog().policy().entries().isEmpty()) {
            return false;
        }
        SchemaWork work = new SchemaWork(context);
        return work.editor().placements(source).stream()
                .filter(place -> place.kind() == 'r' || place.kind() == 'p')
                .filter(place -> !place.column().startsWith(Facet.HIDDEN_PREFIX))
                .anyMatch(place -> work.listed(TableColumn.of(work, new TableColumn.Id(place.oid(), place.column())))
                        .isPresent());
    }

    private static boolean hasValues(SchemaWork work, TableColumn column) {
        return !work.query("SELECT FROM %s WHERE num_nulls(%s) = 0 LIMIT 1"
                        .formatted(column.table().name().sql(), column.quoted()))
                .isEmpty();
    }
}
