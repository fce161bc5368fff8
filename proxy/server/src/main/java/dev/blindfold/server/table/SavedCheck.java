package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.sql.ddl.SqlText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A check of the database's that reads a column whose encryption is about to change, as it was declared. */
public record SavedCheck(
        int table, Constraint.Check check, @Nullable String comment) {
    /** Parents come first, and give their children the copies that are not listed. */
    private static final String ON_COLUMN = """
            SELECT conrelid, conname, blindfold.pg_get_constraintdef(k.oid), obj_description(k.oid, 'pg_constraint')
            FROM attribute JOIN pg_constraint k ON conrelid = attrelid AND contype = 'c' AND attnum = ANY (conkey)
            WHERE conislocal ORDER BY conrelid <> $1, coninhcount, k.oid""";

    /** Leaves out those that the column's entry is to keep. */
    public static List<SavedCheck> reading(SchemaWork work, TableColumn column, ColumnRules kept) {
        return column.query(work, ON_COLUMN).stream()
                .filter(row ->
                        kept.checks().stream().noneMatch(check -> check.name().equals(row.text(1))))
                .map(row -> new SavedCheck(
                        row.integer(0),
                        (Constraint.Check) Constraint.printed(row.text(1), row.text(2)),
                        row.optionalText(3)))
                .toList();
    }

    /** One that the column's entry has, or would have. */
    public static SavedCheck of(TableColumn column, EncryptedColumn.Check check) {
        return new SavedCheck(
                column.table().oid(),
                (Constraint.Check) Constraint.printed(check.name(), ColumnRules.definition(check, column)),
                check.comment());
    }

    public void drop(SchemaWork work) {
        work.execute("ALTER TABLE %s DROP CONSTRAINT %s".formatted(work.nameOf(table), Name.quote(check.name())));
    }

    /** Refuses what {@link #create} would, once the catalog supposes the labels. */
    public void rehearse(SchemaWork work) {
        Relation relation = work.relation(table);
        Clause condition = check.condition();
        if (Translation.ofCondition(work, relation, condition)
                .filter(it -> !it.hasConstants())
                .isEmpty()) {
            RowRules.requireNoBypass(
                    work, relation, List.of(new RowRule(RowRule.Kind.CHECK, check.name(), condition.sql())));
            new RowValues(table, condition, false).type(work);
        }
    }

    /** It is proven if the rows have the values that they had. */
    public void create(SchemaWork work, boolean proven) {
        RowChecks.add(work, work.relation(table), false, check, proven);
        if (comment != null) {
            work.execute("COMMENT ON CONSTRAINT %s ON %s IS %s"
                    .formatted(Name.quote(check.name()), work.nameOf(table), SqlText.literal(comment)));
        }
    }
}
