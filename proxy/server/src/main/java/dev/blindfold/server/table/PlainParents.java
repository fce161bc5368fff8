package dev.blindfold.server.table;

import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.List;

/**
 * A table with no encrypted column may have children with some. Statements on it go to the database as written, which is
 * right so long as they can change nothing that the proxy tests or computes for those children.
 */
public final class PlainParents {
    private static final String ANCESTORS = """
            WITH RECURSIVE above (oid) AS (
                SELECT inhparent FROM pg_inherits WHERE inhrelid = $1
                UNION SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = above.oid)
            SELECT oid FROM above ORDER BY oid""";

    private static final String ENCRYPTED = """
            SELECT oid FROM tree WHERE oid <> $1 AND EXISTS (
                SELECT FROM pg_attribute, blindfold.entry_of(atttypid) WHERE attrelid = tree.oid AND atttypid >= 16384 AND attinhcount = 0) ORDER BY oid""";

    private PlainParents() {}

    /** The tables below it that have encrypted columns of their own. */
    public static List<Relation> labelledUnder(SchemaWork work, Relation parent) {
        return parent.kind() == 'r' ? relations(work, SchemaWork.TREE + ENCRYPTED, parent) : List.of();
    }

    /** Refuses the table's rules that an UPDATE of a plain ancestor would get past. */
    static void requireOutOfReach(SchemaWork work, Relation table, List<RowRule> rules) {
        for (Relation parent : rules.isEmpty() ? List.<Relation>of() : relations(work, ANCESTORS, table)) {
            if (!parent.isEncrypted() && Lists.any(rules, rule -> bearsOn(rule, parent))) {
                throw SqlException.refusal(
                        "an UPDATE of %s, which has no encrypted column, would get past a check or generated column of its child %s"
                                .formatted(parent.name().name(), table.name().name()),
                        "Label a column of the parent too. Without that, a rule over encrypted columns can read no inherited"
                                + " column, and a check has to be valid and not depend on the time.");
            }
        }
    }

    private static boolean bearsOn(RowRule rule, Relation parent) {
        return rule.kind() == RowRule.Kind.STANDING_CHECK
                || (rule.kind() == RowRule.Kind.UNSHARED_CHECK
                        && rule.name().startsWith(RowRule.Kind.STANDING_CHECK + " "))
                || StoredRules.columnsOf(rule).stream()
                        .anyMatch(name -> parent.column(name).isPresent());
    }

    private static List<Relation> relations(SchemaWork work, String query, Relation table) {
        return Lists.map(work.query(query, SchemaWork.oid(table.oid())), row -> work.relation(row.integer(0)));
    }
}
