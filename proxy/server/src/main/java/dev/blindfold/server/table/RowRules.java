package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Keeps the catalog's record of the checks and generated columns that the proxy evaluates over a table's rows. */
public final class RowRules {
    /** The foreign keys whose actions write a column, which the database does without the proxy. */
    private static final String ACTIONS = SchemaWork.TREE + """
            SELECT conname, attname FROM tree JOIN pg_constraint ON conrelid = tree.oid
            JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
            WHERE contype = 'f' AND (confupdtype IN ('c', 'n', 'd') OR confdeltype IN ('n', 'd'))""";

    private RowRules() {}

    /** Those that the table shares with its parents and children. */
    public static List<RowRule> of(SchemaWork work, Relation table) {
        return work.context().catalog().rowRules(table).stream()
                .filter(rule -> rule.kind() != RowRule.Kind.UNSHARED_CHECK)
                .toList();
    }

    public static List<RowRule> generated(SchemaWork work, Relation table) {
        return of(work, table).stream()
                .filter(rule -> rule.kind() == RowRule.Kind.GENERATED)
                .toList();
    }

    public static Optional<RowRule> generating(SchemaWork work, TableColumn column) {
        return generated(work, column.table()).stream()
                .filter(rule -> rule.name().equals(column.name()))
                .findFirst();
    }

    /** The generated columns that read a column. */
    public static List<String> generatedFrom(SchemaWork work, TableColumn column) {
        return generated(work, column.table()).stream()
                .filter(rule -> new Clause(rule.sql()).names().contains(column.name()))
                .map(RowRule::name)
                .toList();
    }

    /** With no expression, makes the column an ordinary one. */
    public static void generate(SchemaWork work, TableColumn column, @Nullable String sql) {
        List<RowRule> rules = new ArrayList<>(of(work, column.table()));
        rules.removeIf(
                rule -> rule.kind() == RowRule.Kind.GENERATED && rule.name().equals(column.name()));
        if (sql != null) {
            rules.add(new RowRule(RowRule.Kind.GENERATED, column.name(), sql));
        }
        store(work, column.table(), rules);
    }

    /** Once the column has its new name. The checks follow by themselves. */
    public static void followRename(SchemaWork work, Relation table, String from, String to) {
        if (of(work, table).isEmpty()) {
            UnsharedChecks.record(work, table);
            return;
        }
        String printed = work.texts("SELECT quote_ident($1)", to).getFirst();
        UnaryOperator<String> spelling = name -> name.equals(from)
                ? printed
                : work.texts("SELECT quote_ident($1)", name).getFirst();
        store(
                work,
                table,
                Lists.concat(
                        hasParent(work, table) ? checks(work, table) : RowChecks.passedOn(work, table),
                        Lists.map(
                                generated(work, table),
                                rule -> new RowRule(
                                        rule.kind(),
                                        rule.name().equals(from) ? to : rule.name(),
                                        new Clause(rule.sql()).with(spelling).sql()))));
        UnsharedChecks.record(work, table);
    }

    /** Records the checks as DDL has left them, and refuses rules that some write would get past. */
    static void settle(SchemaWork work, Relation table) {
        if (table.isEncrypted() && !hasParent(work, table)) {
            store(work, table, Lists.concat(generated(work, table), RowChecks.passedOn(work, table)));
        }
        UnsharedChecks.record(work, table);
        requireNoBypass(work, table, work.context().catalog().rowRules(table));
    }

    /** Refuses rules that the database would get past, by a foreign key's action or for a plain parent. */
    public static void requireNoBypass(SchemaWork work, Relation table, List<RowRule> rules) {
        PlainParents.requireOutOfReach(work, table, rules);
        for (Row action : rules.isEmpty() ? List.<Row>of() : work.query(ACTIONS, SchemaWork.oid(table.oid()))) {
            for (RowRule rule : rules) {
                if (StoredRules.columnsOf(rule).contains(action.text(1))) {
                    throw SqlException.refusal(
                            "the action of foreign key %s writes column %s.%s, and cannot apply %s, which uses an encrypted column"
                                    .formatted(action.text(0), table.name().name(), action.text(1), describe(rule)),
                            "Use NO ACTION, RESTRICT or ON DELETE CASCADE.");
                }
            }
        }
    }

    /** Before DDL, which would otherwise vouch for a check that was made or changed directly on the database. */
    public static void requireRecorded(SchemaWork work, Relation table) {
        for (RowRule check : RowChecks.carriedBy(work, table)) {
            if (checks(work, table).stream()
                    .anyMatch(rule ->
                            rule.name().equals(check.name()) && !rule.sql().equals(check.sql()))) {
                throw StoredRules.unrecorded(check.name(), table);
            }
        }
        UnsharedChecks.requireRecorded(work, table);
    }

    /** Runs a statement that may rename or drop what the checks of any table use. */
    public static String following(SchemaWork work, Supplier<String> statement) {
        List<Integer> tables = RowChecks.tables(work);
        tables.forEach(table -> requireRecorded(work, work.relation(table)));
        String tag = statement.get();
        if (!tables.isEmpty()) {
            work.changed();
            tables.forEach(table -> work.editor().relation(table).ifPresent(found -> settle(work, found)));
        }
        return tag;
    }

    private static void store(SchemaWork work, Relation table, List<RowRule> rules) {
        List<RowRule> recorded = of(work, table);
        if (Set.copyOf(rules).equals(Set.copyOf(recorded))
                && TableColumn.encryptedIn(table).stream()
                        .allMatch(column -> changes(work, column, rules).isEmpty())) {
            return;
        }
        requireRoot(work, table);
        work.seize(table.oid());
        for (TableColumn column : TableColumn.encryptedIn(table)) {
            work.editor().define(StoredRules.kindOf(column.entry().id()), changes(work, column, rules));
        }
    }

    private static Map<String, @Nullable String> changes(SchemaWork work, TableColumn column, List<RowRule> rules) {
        Map<String, String> stored = work.context()
                .catalog()
                .definitions(StoredRules.kindOf(column.entry().id()));
        Map<String, @Nullable String> changes = new HashMap<>();
        stored.keySet().stream().filter(name -> !UnsharedChecks.isKey(name)).forEach(name -> changes.put(name, null));
        rules.stream()
                .filter(rule -> StoredRules.columnsOf(rule).contains(column.name()))
                .forEach(rule -> changes.put(StoredRules.nameOf(rule), rule.sql()));
        changes.entrySet().removeIf(change -> Objects.equals(change.getValue(), stored.get(change.getKey())));
        return changes;
    }

    public static void requireRoot(SchemaWork work, Relation table) {
        if (hasParent(work, table)) {
            throw SqlException.refusal(
                    "table %s cannot have generated columns of its own that involve encrypted columns"
                            .formatted(table.name().name()),
                    "A partition or child shares them with its parent. Change the parent instead.");
        }
    }

    private static List<RowRule> checks(SchemaWork work, Relation table) {
        return of(work, table).stream()
                .filter(rule -> rule.kind() != RowRule.Kind.GENERATED)
                .toList();
    }

    static boolean hasParent(SchemaWork work, Relation table) {
        return !work.query("SELECT FROM pg_inherits WHERE inhrelid = $1", SchemaWork.oid(table.oid()))
                .isEmpty();
    }

    private static String describe(RowRule rule) {
        return switch (rule.kind()) {
            case GENERATED -> "generated column " + rule.name();
            case CHECK, STANDING_CHECK -> "check " + rule.name();
            case UNSHARED_CHECK -> "a check of a child";
            case BINDING -> rule.name();
        };
    }
}
