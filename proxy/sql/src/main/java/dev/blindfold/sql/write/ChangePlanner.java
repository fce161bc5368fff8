package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.SpliceForms;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one kind of change to a row: an INSERT, UPDATE or DELETE, or a clause of a MERGE or an upsert. A value that the
 * database can compute stays in the write, unless the proxy needs it. Any other is staged.
 */
final class ChangePlanner {
    private final RowPlanner rows;
    private final Analysis analysis;
    private final Staging staging;
    private final Relation table;
    private final String target;
    private final RowNeeds needs;
    private final Set<String> inputs;
    private final Map<String, Integer> old = new HashMap<>();
    private final Map<String, Integer> fresh = new HashMap<>();
    private final List<Write.Assignment> assignments = new ArrayList<>();
    private IntFunction<Expr> reading;
    private @Nullable Expr acts;
    private int guard = -1;

    ChangePlanner(RowPlanner rows, Trigger.Event event, Set<String> assigned) {
        this.rows = rows;
        analysis = rows.analysis();
        staging = rows.staging();
        table = rows.table();
        target = rows.write().table().name();
        needs = new RowNeeds(analysis, rows.write(), event, assigned);
        inputs = needs.inputs();
        reading = staging::column;
    }

    /** The change acts only on the rows that meet a condition. Its values might fail for the others. */
    Expr onlyIf(Expr condition) {
        acts = condition;
        guard = staging.plain(condition);
        return staging.column(guard);
    }

    /** The change is a DO UPDATE, and acts on the rows that its query returns. */
    Expr onConflict() {
        guard = staging.plain(Expr.Literal.TRUE);
        reading = staging.table()::current;
        return reading.apply(guard);
    }

    RowNeeds needs() {
        return needs;
    }

    /** The proxy has to know these columns of a new row too. */
    void require(Set<String> columns) {
        inputs.addAll(columns);
    }

    boolean isRequired(String column) {
        return inputs.contains(column);
    }

    /** Where these columns of the new row are. */
    Map<String, Integer> fresh(Set<String> columns) {
        Map<String, Integer> found = new LinkedHashMap<>();
        for (String column : columns) {
            if (facts().columns(WriteFacts.Mark.GENERATED).contains(column)) {
                throw rows.refusal("It would need column " + column + " before the database has generated it.");
            }
            found.put(column, fresh.getOrDefault(column, -1));
        }
        return found;
    }

    /** What the write assigns. */
    List<Write.Assignment> assignments() {
        return assignments;
    }

    void delete() {
        if (needs.firesBefore() || needs.firesAfter()) {
            table.columns().forEach(this::old);
        }
    }

    /** The predicate says whether the write can compute an assignment itself. */
    void update(List<Write.Assignment> written, Predicate<Write.Assignment> plannable) {
        delete();
        for (Write.Assignment assignment : written) {
            if (!isGenerated(assignment)) {
                assign(assignment, plannable);
            }
        }
        generate();
        for (String name : inputs) {
            Relation.Column column = table.column(name).orElseThrow();
            if (fresh.containsKey(name)
                    || facts().columns(WriteFacts.Mark.GENERATED).contains(name)) {
                continue;
            }
            boolean writable = needs.isReplaced()
                    || Stream.of(WriteFacts.Mark.FROZEN, WriteFacts.Mark.ALWAYS_IDENTITY)
                            .noneMatch(mark -> facts().columns(mark).contains(name));
            if ((needs.firesBefore() && writable) || needs.bindings().containsKey(name)) {
                send(name, staging.copy(old(column), column, guard));
            } else {
                fresh.put(name, old(column));
            }
        }
        // Reading the old value verifies the row, or the proxy would sign for whichever row the database names.
        needs.bindings().keySet().forEach(name -> old(table.column(name).orElseThrow()));
        bind();
    }

    private void bind() {
        needs.bindings().forEach((name, row) -> {
            if (!fresh.containsKey(name)) {
                throw rows.refusal("The proxy has to bind column " + name + ", which this role may not insert.");
            }
            staging.bind(requireNonNull(fresh.get(name)), Lists.map(row, part -> fresh.getOrDefault(part, -1)));
        });
    }

    /** Takes one value of an INSERT. {@link #endInsert} follows the last. */
    void insert(Write.Assignment assignment, Predicate<Write.Assignment> plannable) {
        if (!isOmitted(assignment)) {
            assign(assignment, plannable);
        }
    }

    boolean isOmitted(Write.Assignment assignment) {
        return isGenerated(assignment) || assignment.value().equals(Expr.Keyword.DEFAULT);
    }

    /** The rows for which a boolean column is true take the default in place of their value. */
    void defaultWhere(String column, int flag) {
        String sql = facts().defaults().get(column);
        Relation.Column declared = table.column(column).orElseThrow();
        // The binder has spelled out an encrypted column's.
        if (sql != null && declared.encrypted() == null) {
            String cast = "CAST(" + sql + " AS " + Printer.print(analysis.nameOf(declared.type())) + ")";
            rows.addDefault(new Pipeline.Default(requireNonNull(fresh.get(column)), flag, cast));
        }
    }

    /** Fills in the columns that the proxy needs and the INSERT leaves out. Returns what the write is to override. */
    String endInsert(String overriding) {
        Set<String> given = RowNeeds.assigned(assignments);
        if (overriding.equals("USER") && !Collections.disjoint(inputs, facts().columns(WriteFacts.Mark.IDENTITY))) {
            throw rows.refusal("The proxy has to know the identity column, so OVERRIDING USER VALUE cannot be used.");
        }
        generate();
        Set<String> tied = new Sequences(analysis, rows.write()).tiedDefaults(given, inputs);
        boolean drawsIdentity = false;
        for (String name : Lists.map(table.columns(), Relation.Column::name)) {
            if (!(inputs.contains(name) || tied.contains(name))
                    || fresh.containsKey(name)
                    || facts().columns(WriteFacts.Mark.GENERATED).contains(name)) {
                continue;
            }
            if (!facts().ungranted().contains(name)) {
                send(name, staging.blank(table.column(name).orElseThrow(), guard));
                defaultWhere(name, guard);
                drawsIdentity |=
                        facts().columns(WriteFacts.Mark.ALWAYS_IDENTITY).contains(name);
            } else if (facts().defaults().containsKey(name)) {
                throw rows.refusal("The proxy has to fill in column " + name + ", which this role may not insert.");
            }
        }
        bind();
        if (!drawsIdentity || overriding.equals("SYSTEM")) {
            return overriding;
        }
        given.stream()
                .filter(facts().columns(WriteFacts.Mark.ALWAYS_IDENTITY)::contains)
                .findFirst()
                .ifPresent(name -> {
                    throw notDefault(name, Trigger.Event.INSERT);
                });
        return "SYSTEM";
    }

    /** Plans the generated columns and checks. The staged columns must have been loaded. */
    Pipeline.Change plan() {
        Expr number = Expr.Column.of(target, Staging.ownName(Pipeline.ROW));
        Pipeline.Load generated = null;
        if (!needs.generated().isEmpty()) {
            staging.select(number);
            needs.generated()
                    .forEach((name, value) ->
                            staging.fill(requireNonNull(fresh.get(name)), staging.select(value), true));
            Query query = overNewRows(staging.outputs());
            generated = staging.load(query, rows.finishing().plan(query));
        }
        Plan checks = needs.checks().isEmpty()
                ? null
                : rows.finishing()
                        .plan(overNewRows(Lists.concat(
                                List.of(new Target(number, "row")),
                                Lists.map(needs.checks(), check -> new Target(fails(check), "fails")))))
                        .plan();
        return new Pipeline.Change(
                needs.event(),
                guard,
                needs.event() == Trigger.Event.INSERT ? List.of() : inOrder(old),
                needs.event() == Trigger.Event.DELETE ? List.of() : inOrder(fresh),
                generated,
                checks,
                Lists.map(needs.checks(), RowNeeds.Check::violation));
    }

    /** The rows as triggers have left them, under the target's alias. */
    From image() {
        return staging.image(
                target, table, needs.event() == Trigger.Event.DELETE ? old : fresh, List.of(Pipeline.ROW), guard);
    }

    /** Outside an assignment, a quoted literal or an untyped parameter would be text. */
    Expr typed(Expr value, Relation.Column column) {
        SqlType type = column.type();
        boolean literal = value instanceof Expr.Literal;
        if (!analysis.constants().isOpen(value) || (literal && !BuiltinTypes.isBuiltin(type))) {
            return value;
        }
        return new Expr.Cast(value, analysis.nameOf(literal && type.modifiesLiterals() ? type : type.unmodified()));
    }

    /** Stages a value that has been {@linkplain #typed typed}. */
    void stage(Relation.Column column, Expr value, boolean converted) {
        Expr guarded = acts == null ? value : Expr.Form.of(Syntax.CASE, acts, value, Expr.Literal.NULL);
        boolean untyped = value instanceof Expr.Literal && analysis.constants().isOpen(value);
        send(
                column.name(),
                staging.assigned(
                        untyped ? value : guarded, column, converted || untyped || isRequired(column.name()), guard));
    }

    private void assign(Write.Assignment assignment, Predicate<Write.Assignment> plannable) {
        String name = assignment.column();
        Relation.Column column = table.column(name).orElseThrow();
        Expr.Column self = Expr.Column.of(target, name);
        boolean required = isRequired(name);
        SpliceForms.Editing editing = column.encrypted() == null || required || guard >= 0
                ? null
                : SpliceForms.editing(assignment.value(), self, column.encrypted(), analysis);
        if (!assignment.steps().isEmpty() && required) {
            throw rows.refusal(
                    "An element or a field of column " + name + " cannot be assigned. Assign the whole value.");
        } else if (editing != null) {
            Pipeline.Column edited =
                    new Pipeline.Column(SqlType.BYTEA, column.encrypted(), false, editing.edits(), null, -1);
            assignments.add(assignment.with(reading.apply(staging.cells(editing.cell(), edited))));
        } else if (assignment.value().equals(Expr.Keyword.DEFAULT)) {
            if (required && !facts().columns(WriteFacts.Mark.GENERATED).contains(name)) {
                if (facts().columns(WriteFacts.Mark.ALWAYS_IDENTITY).contains(name)) {
                    throw rows.refusal("The proxy has to draw the new value of column " + name
                            + ", which an UPDATE cannot be given. Make it GENERATED BY DEFAULT.");
                }
                send(name, staging.blank(column, guard));
                defaultWhere(name, guard);
            } else {
                assignments.add(assignment);
            }
        } else if (!required && plannable.test(assignment)) {
            assignments.add(assignment);
        } else if (assignment.steps().isEmpty()) {
            stage(column, typed(assignment.value(), column), false);
        } else if (guard < 0) {
            assignments.add(assignment.with(reading.apply(staging.assigned(assignment.value(), column, false, -1))));
        } else {
            throw rows.refusal("A MERGE or an upsert that assigns to an element or a field cannot be finished.");
        }
    }

    /** The binder has made NULL of an encrypted column's DEFAULT. */
    private boolean isGenerated(Write.Assignment assignment) {
        if (!needs.generated().containsKey(assignment.column())) {
            return false;
        }
        if (!assignment.value().equals(Expr.Keyword.DEFAULT)
                && !assignment.value().equals(Expr.Literal.NULL)) {
            throw notDefault(assignment.column(), needs.event());
        }
        return true;
    }

    private static SqlException notDefault(String column, Trigger.Event event) {
        return new SqlException(
                SqlState.GENERATED_ALWAYS,
                event == Trigger.Event.INSERT
                        ? "cannot insert a non-DEFAULT value into column \"" + column + '"'
                        : "column \"" + column + "\" can only be updated to DEFAULT");
    }

    private void generate() {
        needs.generated()
                .keySet()
                .forEach(name -> send(name, staging.blank(table.column(name).orElseThrow(), guard)));
    }

    /** The write takes a column of the table from a staged one. */
    void send(String column, int index) {
        fresh.put(column, index);
        assignments.add(Write.Assignment.of(column, reading.apply(index)));
    }

    private int old(Relation.Column column) {
        return old.computeIfAbsent(column.name(), _ -> rows.stored(column));
    }

    private Expr fails(RowNeeds.Check check) {
        if (check.tables().isEmpty()) {
            return check.test();
        }
        Expr source = Expr.Column.of(target, Staging.ownName(rows.source()));
        List<Expr> tests = Lists.map(
                check.tables(), oid -> Expr.Operator.of(source, "=", Expr.Literal.number(Integer.toUnsignedLong(oid))));
        return Expr.Form.of(
                Syntax.CASE, requireNonNull(Expr.Form.join(Syntax.OR, tests)), check.test(), Expr.Literal.FALSE);
    }

    private Query overNewRows(List<Target> outputs) {
        List<Integer> own = needs.checks().stream().allMatch(it -> it.tables().isEmpty())
                ? List.of(Pipeline.ROW)
                : List.of(Pipeline.ROW, rows.source());
        From image = staging.image(target, table, fresh(needs.ruleInputs()), own, guard);
        return Query.of(Query.Select.of(outputs, List.of(image), null));
    }

    private List<Integer> inOrder(Map<String, Integer> columns) {
        return Lists.map(table.columns(), column -> columns.getOrDefault(column.name(), -1));
    }

    private WriteFacts facts() {
        return analysis.writeFacts(table);
    }
}
