package dev.blindfold.server.table;

import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.server.catalog.UnsharedCheck;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Carrier;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.tree.Lists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Has the catalog vouch for each {@link UnsharedCheck}. A column's entry lists those of all the tables that have it. */
final class UnsharedChecks {
    /** The table and all that inheritance ties to it; none unless one of them has such a check, or {@code $2} holds. */
    private static final String FAMILY = """
            WITH RECURSIVE family (oid) AS (
                SELECT $1::oid
                UNION
                SELECT CASE inhrelid WHEN family.oid THEN inhparent ELSE inhrelid END
                FROM family JOIN pg_inherits ON family.oid IN (inhrelid, inhparent))
            SELECT oid FROM family WHERE $2 OR EXISTS (
                SELECT FROM family member JOIN pg_constraint ON conrelid = member.oid
                WHERE contype = 'c' AND coninhcount = 0 AND (connoinherit OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = conrelid))
                  AND right(pg_get_expr(conbin, conrelid), length($3)) = $3)""";

    private UnsharedChecks() {}

    static boolean isKey(String definition) {
        return definition.startsWith(RowRule.Kind.UNSHARED_CHECK + " ");
    }

    /** Once the shared rules are recorded. */
    static void record(SchemaWork work, Relation table) {
        for (Relation member : family(work, table)) {
            List<TableColumn> own = TableColumn.encryptedIn(member).stream()
                    .filter(column -> !column.isInherited(work))
                    .toList();
            if (!own.isEmpty() && RowRules.hasParent(work, member)) {
                // What it shared with its children before it had a parent.
                own.forEach(column -> replace(
                        work,
                        column,
                        name -> !isKey(name) && !name.startsWith(RowRule.Kind.GENERATED + " "),
                        List.of()));
            }
            List<RowRule> rules = own.isEmpty()
                    ? List.of()
                    : Lists.map(
                            under(work, member),
                            check -> check.stored(
                                    check.validated()
                                                    && work.internally(
                                                            () -> RowChecks.isTimeless(work, new Clause(check.sql())))
                                            ? RowRule.Kind.CHECK
                                            : RowRule.Kind.STANDING_CHECK));
            own.forEach(column -> replace(work, column, UnsharedChecks::isKey, rules));
        }
    }

    /** Before DDL, which would otherwise vouch for a check that was made directly on the database. */
    static void requireRecorded(SchemaWork work, Relation table) {
        for (Relation member : Lists.concat(table.isEncrypted() ? List.of(table) : List.of(), family(work, table))) {
            under(work, member)
                    .forEach(check -> check.kindAmong(work.context().catalog().rowRules(member), member));
        }
    }

    private static List<UnsharedCheck> under(SchemaWork work, Relation table) {
        return UnsharedCheck.under(work.context().database(), table.oid(), RowRules.of(work, table));
    }

    private static List<Relation> family(SchemaWork work, Relation table) {
        boolean hadAny = work.context().catalog().rowRules(table).stream()
                .anyMatch(rule -> rule.kind() == RowRule.Kind.UNSHARED_CHECK);
        return work.query(FAMILY, SchemaWork.oid(table.oid()), hadAny, Carrier.LEFT_TO_PROXY).stream()
                .map(row -> work.relation(row.integer(0)))
                .filter(Relation::isEncrypted)
                .toList();
    }

    private static void replace(SchemaWork work, TableColumn column, Predicate<String> old, List<RowRule> rules) {
        String kind = StoredRules.kindOf(column.entry().id());
        Map<String, String> stored = work.context().catalog().definitions(kind);
        Map<String, @Nullable String> changes = new HashMap<>();
        stored.keySet().stream().filter(old).forEach(name -> changes.put(name, null));
        rules.forEach(rule -> changes.put(StoredRules.nameOf(rule), rule.sql()));
        changes.entrySet().removeIf(change -> Objects.equals(change.getValue(), stored.get(change.getKey())));
        if (!changes.isEmpty()) {
            work.editor().begin(List.of(column.table().oid()));
            work.editor().define(kind, changes);
        }
    }
}
