package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.definition.Digests;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Carrier;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A check that only the proxy can test, and that some of a table's partitions or children have, by the database's word.
 * The catalog vouches for its text, among the rules of each encrypted column.
 *
 * @param bounds the condition that the rows of each of the tables meet, if they are partitions
 * @param everywhere whether the table and all below it have the check
 */
public record UnsharedCheck(
        String name, String sql, boolean validated, List<Integer> tables, List<String> bounds, boolean everywhere) {
    /** Those of a table and all below it, which has these rules in the catalog. */
    public static List<UnsharedCheck> under(SqlChannel database, int table, List<RowRule> stored) {
        Set<String> shared = stored.stream()
                .filter(rule -> rule.kind() == RowRule.Kind.CHECK || rule.kind() == RowRule.Kind.STANDING_CHECK)
                .map(RowRule::name)
                .collect(Collectors.toSet());
        Map<List<String>, List<Row>> alike = database
                .query(
                        "SELECT * FROM blindfold.carried_checks($1, $2)",
                        Integer.toUnsignedString(table),
                        Carrier.LEFT_TO_PROXY)
                .stream()
                .filter(row -> !shared.contains(row.text(0)))
                .collect(Collectors.groupingBy(
                        row -> List.of(row.text(0), row.text(1)), LinkedHashMap::new, Collectors.toList()));
        return Lists.map(
                List.copyOf(alike.values()),
                rows -> new UnsharedCheck(
                        rows.getFirst().text(0),
                        rows.getFirst().text(1),
                        rows.stream().allMatch(row -> row.flag(2)),
                        Lists.map(rows, row -> row.integer(3)),
                        Lists.map(rows, row -> Objects.requireNonNullElse(row.optionalText(4), "true")),
                        rows.size() == rows.getFirst().number(5)));
    }

    /** The rules that a write to a table has to keep, from those that the catalog has for it. */
    public static List<RowRule> resolve(SqlChannel database, Relation table, List<RowRule> stored) {
        return Stream.concat(
                        stored.stream().filter(rule -> rule.kind() != RowRule.Kind.UNSHARED_CHECK),
                        under(database, table.oid(), stored).stream().map(check -> check.applied(table, stored)))
                .sorted(StoredRules.ORDER)
                .toList();
    }

    /** As the catalog keeps it. Its name there is its kind and a digest, since two tables may use one name. */
    public RowRule stored(RowRule.Kind kind) {
        return new RowRule(RowRule.Kind.UNSHARED_CHECK, kind + " " + Digests.of(sql), sql);
    }

    /** Refuses one that the catalog does not vouch for. */
    public RowRule.Kind kindAmong(List<RowRule> rules, Relation table) {
        return Stream.of(RowRule.Kind.STANDING_CHECK, RowRule.Kind.CHECK)
                .filter(kind -> rules.contains(stored(kind)))
                .findFirst()
                .orElseThrow(() -> StoredRules.unrecorded(name, table));
    }

    private RowRule applied(Relation table, List<RowRule> rules) {
        RowRule.Kind kind = kindAmong(rules, table);
        if (everywhere || table.kind() != 'p') {
            return new RowRule(kind, name, sql, everywhere ? List.of() : tables);
        }
        // Nothing vouches for the bounds, so they must not get to see a secret.
        Clause within = new Clause("(" + String.join(") OR (", bounds) + ")");
        if (!within.secretsIn(table).isEmpty()
                || Trees.contains(within.tree(), it -> it instanceof Expr.Subquery || it instanceof Expr.Star)) {
            throw StoredRules.unrecorded(name, table);
        }
        return new RowRule(kind, name, "CASE WHEN " + Printer.print(within.tree()) + " THEN " + sql + " END");
    }
}
