package dev.blindfold.sql.write;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.RowCheck;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What the proxy has to do to each row of one kind of change: triggers, generated columns, checks and bindings. */
final class RowNeeds {
    /** The test is true for a row that fails. With tables, it is only for the rows that are stored in one of those. */
    record Check(Expr test, Pipeline.Violation violation, List<Integer> tables) {}

    private final Analysis analysis;
    private final Write write;
    private final Relation table;
    private final Trigger.Event event;
    private final Set<String> assigned;
    private final Map<String, Expr> generated = new LinkedHashMap<>();
    private final List<Check> checks = new ArrayList<>();
    private final Map<String, List<String>> bindings = new LinkedHashMap<>();

    RowNeeds(Analysis analysis, Write write, Trigger.Event event, Set<String> assigned) {
        this.analysis = analysis;
        this.write = write;
        this.table = analysis.bound().table(write.table());
        this.event = event;
        this.assigned = assigned;
        if (event == Trigger.Event.DELETE || isReplaced()) {
            return;
        }
        List<RowRule> rules = analysis.describer().rowRules(table);
        for (RowRule rule : rules) {
            if (rule.kind() == RowRule.Kind.BINDING
                    && (event == Trigger.Event.INSERT
                            || !Collections.disjoint(assigned, table.insertion().ruled()))) {
                throw SqlException.refusal(
                        "a write through " + table.name().name() + " cannot keep " + rule.name(),
                        "Write to the table.");
            }
        }
        rules = rules.stream()
                .filter(rule -> rule.kind() != RowRule.Kind.BINDING)
                .toList();
        if (!rules.isEmpty() && !table.isTable()) {
            throw SqlException.refusal(
                    "a write through " + table.name().name()
                            + " cannot keep the generated columns and checks over its table's encrypted columns",
                    "Write to the table.");
        }
        boolean all = event == Trigger.Event.INSERT || firesBefore();
        Set<String> changed = new HashSet<>(assigned);
        for (RowRule rule : rules) {
            if (rule.kind() == RowRule.Kind.GENERATED) {
                Expr value = bind(rule);
                if (all || assigned.contains(rule.name()) || !Collections.disjoint(assigned, columnsIn(value))) {
                    generated.put(rule.name(), value);
                    changed.add(rule.name());
                }
            }
        }
        for (Relation.Column column : table.columns()) {
            List<String> row = column.encrypted() == null
                    ? List.of()
                    : column.encrypted().label().row();
            if (!row.isEmpty() && (all || changed.contains(column.name()) || !Collections.disjoint(changed, row))) {
                bindings.put(column.name(), row);
            }
        }
        String name = table.name().name();
        for (RowRule rule : rules) {
            boolean reachesChildren = event == Trigger.Event.UPDATE
                    && !(write instanceof Write.Insert)
                    && !write.table().only();
            boolean applies =
                    reachesChildren || rule.tables().isEmpty() || rule.tables().contains(table.oid());
            if (rule.kind() != RowRule.Kind.GENERATED && applies && canTest(rule, all, changed)) {
                Expr test = bind(rule);
                if (all
                        || rule.kind() == RowRule.Kind.STANDING_CHECK
                        || !Collections.disjoint(changed, columnsIn(test))) {
                    String message =
                            "new row for relation \"" + name + "\" violates check constraint \"" + rule.name() + '"';
                    checks.add(new Check(
                            Expr.Form.of(Syntax.IS_FALSE, test),
                            new Pipeline.Violation(SqlState.CHECK_VIOLATION, message, name, rule.name(), false),
                            reachesChildren ? rule.tables() : List.of()));
                }
            }
        }
        for (RowCheck check :
                analysis.bound().checks().getOrDefault(write.table().name(), List.of())) {
            if (!check.isFor(event)) {
                continue;
            }
            // A policy is tested on the proposed row, and a view's condition only on a row that is written.
            boolean ifWritten = event == Trigger.Event.INSERT
                    && write instanceof Write.Insert insert
                    && insert.onConflict() != null
                    && !check.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE);
            checks.add(new Check(
                    Expr.Form.of(Syntax.IS_NOT_TRUE, check.condition()),
                    new Pipeline.Violation(check.sqlState(), check.message(), name, null, ifWritten),
                    List.of()));
        }
    }

    /** Whether the proxy has to see the rows of a write, even if the database could compute them. */
    static boolean apply(Analysis analysis, Write write) {
        return clauses(write).stream()
                .anyMatch(clause -> new RowNeeds(analysis, write, clause.getKey(), clause.getValue())
                        .needStaging(clause.getValue()));
    }

    /** Each kind of change that a write can make, with the columns that it assigns in an existing row. */
    static List<Map.Entry<Trigger.Event, Set<String>>> clauses(Write write) {
        Map.Entry<Trigger.Event, Set<String>> inserts = Map.entry(Trigger.Event.INSERT, Set.of());
        Map.Entry<Trigger.Event, Set<String>> deletes = Map.entry(Trigger.Event.DELETE, Set.of());
        return switch (write) {
            case Write.Insert it
            when it.onConflict() != null && !it.onConflict().assignments().isEmpty() ->
                List.of(inserts, updates(it.onConflict().assignments()));
            case Write.Insert _ -> List.of(inserts);
            case Write.Update it -> List.of(updates(it.assignments()));
            case Write.Delete _ -> List.of(deletes);
            case Write.Merge it ->
                it.clauses().stream()
                        .filter(when -> when.action() != Write.When.Action.NOTHING)
                        .map(when -> when.action() == Write.When.Action.UPDATE
                                ? updates(when.assignments())
                                : when.action() == Write.When.Action.INSERT ? inserts : deletes)
                        .toList();
        };
    }

    static Set<String> assigned(List<Write.Assignment> assignments) {
        return assignments.stream().map(Write.Assignment::column).collect(Collectors.toSet());
    }

    /** Where a write assigns a bound column and leaves the row's identity alone, the rewriter tells whether it can bind. */
    private boolean needStaging(Set<String> assigned) {
        boolean rewriterTells = event == Trigger.Event.INSERT
                ? write instanceof Write.Insert insert && insert.columns().containsAll(bindings.keySet())
                : write instanceof Write.Update
                        && bindings.values().stream().allMatch(row -> Collections.disjoint(row, assigned));
        return table.fires(event)
                || !generated.isEmpty()
                || !checks.isEmpty()
                || !(bindings.isEmpty() || rewriterTells);
    }

    boolean isEmpty() {
        return !fires() && generated.isEmpty() && checks.isEmpty() && bindings.isEmpty();
    }

    Trigger.Event event() {
        return event;
    }

    Map<String, Expr> generated() {
        return generated;
    }

    /** The bound columns that need a new MAC, each with the columns that identify its row. */
    Map<String, List<String>> bindings() {
        return bindings;
    }

    List<Check> checks() {
        return checks;
    }

    boolean fires() {
        return fires(_ -> true);
    }

    /** Whether INSTEAD OF triggers take the place of the change. */
    boolean isReplaced() {
        return fires(trigger -> trigger.timing() == Trigger.Timing.INSTEAD);
    }

    /** Whether a trigger gets each row before it is written, and may change any column. */
    boolean firesBefore() {
        return fires(trigger -> trigger.eachRow() && trigger.timing() != Trigger.Timing.AFTER);
    }

    /** Whether a trigger gets the rows once they are written. */
    boolean firesAfter() {
        return fires(trigger -> trigger.timing() == Trigger.Timing.AFTER
                && (trigger.eachRow() || trigger.oldTable() != null || trigger.newTable() != null));
    }

    /** Whether the proxy has to learn which rows were written. */
    boolean followsRows() {
        return firesAfter()
                || checks.stream().anyMatch(check -> check.violation().ifWritten());
    }

    /** Whether RETURNING can give a row as it is stored. Otherwise the proxy has to know all that it sends. */
    boolean canReturnRow() {
        return !(write instanceof Write.Merge) && !analysis.writeFacts(table).has(WriteFacts.Trait.ADDRESS_DENIED);
    }

    /** The columns whose new values the proxy has to know. */
    Set<String> inputs() {
        if (firesBefore() || (firesAfter() && !canReturnRow())) {
            return new LinkedHashSet<>(Lists.map(table.columns(), Relation.Column::name));
        }
        Set<String> inputs = ruleInputs();
        inputs.addAll(bindings.keySet());
        bindings.values().forEach(inputs::addAll);
        return inputs;
    }

    Set<String> ruleInputs() {
        Set<String> inputs = new LinkedHashSet<>();
        generated.values().forEach(value -> inputs.addAll(columnsIn(value)));
        checks.forEach(check -> inputs.addAll(columnsIn(check.test())));
        return inputs;
    }

    /** The columns of an alias of a table that an expression reads. */
    static Set<String> columnsIn(Expr expr, String alias, Relation table) {
        Set<String> names = new LinkedHashSet<>();
        for (Expr part : Trees.inventory(expr).expressions()) {
            if (part instanceof Expr.Column it && it.alias().equals(alias)) {
                table.column(it.name()).ifPresent(column -> names.add(column.name()));
            } else if (part instanceof Expr.Star it && it.qualifier().contains(alias)) {
                table.columns().forEach(column -> names.add(column.name()));
            }
        }
        return names;
    }

    /** An expression over one row, for the row of another alias. */
    static Expr over(String alias, Expr expr) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr part) {
                return switch (part) {
                    case Expr.Column it -> Expr.Column.of(alias, it.name());
                    case Expr.Star _ -> new Expr.Star(List.of(alias), Position.NONE);
                    default -> super.expr(part);
                };
            }
        }.expr(expr);
    }

    private Set<String> columnsIn(Expr expr) {
        return columnsIn(expr, write.table().name(), table);
    }

    private static Map.Entry<Trigger.Event, Set<String>> updates(List<Write.Assignment> assignments) {
        return Map.entry(Trigger.Event.UPDATE, assigned(assignments));
    }

    private boolean fires(Predicate<Trigger> kind) {
        return table.triggers().stream()
                .filter(it -> it.isCascading()
                        ? it.isFor(event, assigned)
                        : it.events().contains(event))
                .anyMatch(kind);
    }

    /** False if a check reads a column that only a child has, and the write cannot bear on it. */
    private boolean canTest(RowRule rule, boolean changesAll, Set<String> changed) {
        Set<String> read = rule.tables().isEmpty() ? Set.of() : new Clause(rule.sql()).names();
        if (read.stream().allMatch(name -> table.column(name).isPresent())) {
            return true;
        }
        if (rule.kind() == RowRule.Kind.STANDING_CHECK
                || read.stream()
                        .anyMatch(name -> changed.contains(name)
                                || (changesAll && table.column(name).isPresent()))) {
            throw SqlException.refusal(
                    "check %s uses an encrypted column, and a write to %s does not see all that it reads of a child's row"
                            .formatted(rule.name(), table.name().name()),
                    "Write to the child itself, and to its parent with ONLY.");
        }
        return false;
    }

    private Expr bind(RowRule rule) {
        ParsedStatement query = ParsedStatement.parse(
                "SELECT (" + rule.sql() + "\n) FROM " + table.name().sql());
        Bound bound =
                Binder.bind(StatementBuilder.statement(query.node()), List.of(), analysis.catalog(), new Errors(query));
        return over(write.table().name(), Lineage.outputs(bound.statement(), 0).getFirst());
    }
}
