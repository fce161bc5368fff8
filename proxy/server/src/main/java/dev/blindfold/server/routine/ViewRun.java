package dev.blindfold.server.routine;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRule;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.server.execute.RowHooks;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.ddl.ViewRule;
import dev.blindfold.sql.parse.Concealed;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.routine.CallPlan;
import dev.blindfold.sql.routine.ViewWrite;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs a write to a view by its INSTEAD OF triggers, or by its rule, on the trusted side. */
final class ViewRun implements Inner {
    private static final String MAY_WRITE = "SELECT pg_catalog.has_table_privilege($1::pg_catalog.oid, $2)";

    private static final String DEFAULTS = """
            SELECT attname, pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef JOIN pg_catalog.pg_attribute
              ON attrelid OPERATOR(pg_catalog.=) adrelid AND attnum OPERATOR(pg_catalog.=) adnum
            WHERE adrelid OPERATOR(pg_catalog.=) $1""";

    /** The owner of a view, unless that is the current role, and whether one of some tables has row security. */
    private static final String OTHER_OWNER = """
            SELECT pg_catalog.pg_get_userbyid(relowner), EXISTS (
                SELECT FROM pg_catalog.pg_class t WHERE t.relrowsecurity AND t.relname OPERATOR(pg_catalog.=) ANY ($2::pg_catalog.name[]))
            FROM pg_catalog.pg_class
            WHERE oid OPERATOR(pg_catalog.=) $1 AND pg_catalog.pg_get_userbyid(relowner) OPERATOR(pg_catalog.<>) CURRENT_USER""";

    /** What the plan depends on, beside its look-ups. */
    private record Facts(List<StoredRule> rules, boolean mayWrite, Map<String, String> defaults) {
        static Facts read(SqlChannel database, ViewWrite.Aim aim) {
            String oid = Integer.toUnsignedString(aim.view().oid());
            return new Facts(
                    StoredRule.on(database, aim.view().oid()).stream()
                            .filter(it -> it.event() == aim.event() && it.fires())
                            .toList(),
                    database.query(MAY_WRITE, oid, aim.event().name())
                            .getFirst()
                            .flag(0),
                    database.query(DEFAULTS, oid).stream()
                            .collect(Collectors.toMap(row -> row.text(0), row -> row.text(1))));
        }
    }

    private record Change(Value.@Nullable Row old, Value.@Nullable Row fresh) {}

    private final Interpreter interpreter;
    private final Context context;
    private final Conversions conversions;
    private final ViewWrite write;
    private final Relation view;
    private final Provenance provenance;
    private final @Nullable ViewRule rule;
    private final Description description;
    private final BooleanSupplier current;

    private ViewRun(
            Interpreter interpreter,
            ViewWrite write,
            Provenance provenance,
            @Nullable ViewRule rule,
            BooleanSupplier current) {
        this.current = current;
        this.interpreter = interpreter;
        this.write = write;
        this.provenance = provenance;
        this.rule = rule;
        context = interpreter.context();
        conversions = interpreter.conversions();
        view = write.view();
        List<SqlType> types = new ArrayList<>(write.types());
        CallShapes shapes = new CallShapes(interpreter);
        if (types.stream().anyMatch(SqlType::isOpen)) {
            shapes.of(write.rows(), types);
        }
        List<Description.Field> fields = write.returning() == null ? List.of() : shapes.of(write.returning(), types);
        description = new Description(new ParameterTypes(types.subList(0, write.parameters()), 0).resolved(), fields);
    }

    /** Empty for any other statement, and for one that the database's own rules or privileges have a say in. */
    static Optional<Inner> of(Interpreter interpreter, ParsedStatement statement, List<SqlType> declared) {
        Context context = interpreter.context();
        Lookups lookups = new Lookups(context.catalog());
        ViewWrite.Aim aim = ViewWrite.aimOf(statement, lookups).orElse(null);
        if (aim == null) {
            return Optional.empty();
        }
        Facts facts = Facts.read(context.database(), aim);
        List<StoredRule> rules = facts.rules();
        boolean byRule = rules.size() == 1 && rules.getFirst().moved();
        if (!facts.mayWrite()
                || !(byRule
                        || (rules.isEmpty()
                                && !insteadOf(aim.view(), aim.event()).isEmpty()))) {
            return Optional.empty();
        }
        ViewWrite write = ViewWrite.plan(aim, facts.defaults(), statement, declared, lookups);
        ViewRule rule = byRule ? rules.getFirst().vouched(context.catalog().vouchers()) : null;
        if (rule != null && write.returning() != null && rule.actions().stream().noneMatch(ViewRule.Action::returns)) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "cannot perform " + aim.event() + " RETURNING on relation \""
                            + aim.view().name().name() + '"');
        }
        return Optional.of(new ViewRun(
                interpreter,
                write,
                statement.provenance(),
                rule,
                () -> lookups.areCurrent() && facts.equals(Facts.read(context.database(), aim))));
    }

    @Override
    public Description description() {
        return description;
    }

    @Override
    public boolean isCurrent() {
        return current.getAsBoolean();
    }

    @Override
    public String run(List<Parameter> arguments, Formats formats, Consumer<Row> sink) {
        List<Value> given = Lists.generate(
                arguments.size(),
                i -> conversions
                        .receive(arguments.get(i), description.parameters().get(i))
                        .concealed(provenance.parameters().get(i)));
        List<List<Value>> returned = new ArrayList<>();
        long count = interpreter.timed(
                () -> rule == null ? byTriggers(given, returned) : asOwner(rule, () -> byRule(rule, given, returned)));
        returned.forEach(row -> sink.accept(interpreter.sent(row, formats)));
        return write.tag() + " " + count;
    }

    private static List<Trigger> insteadOf(Relation view, Trigger.Event event) {
        return view.triggers().stream()
                .filter(it ->
                        it.timing() == Trigger.Timing.INSTEAD && it.events().contains(event))
                .toList();
    }

    private long byTriggers(List<Value> given, List<List<Value>> returned) {
        RowHooks hooks = context.hooks(view);
        hooks.start(
                Set.of(write.event()),
                Set.copyOf(
                        Lists.map(write.assigned(), i -> view.columns().get(i).name())));
        long count = 0;
        StatementOrder order = new StatementOrder(context, interpreter.observers());
        for (Change change : changes(given)) {
            Value.Row row = order.instead(() -> fire(change));
            if (row != null) {
                count++;
                returned.addAll(returning(given, row.fields(), order));
            }
        }
        hooks.end();
        return count;
    }

    private Value.@Nullable Row fire(Change change) {
        Value.Row now = change.fresh();
        for (Trigger trigger : insteadOf(view, write.event())) {
            Value.Row result = interpreter.fire(
                    trigger.function(), firing(trigger.name(), trigger.arguments(), change.old(), now));
            if (result == null) {
                return null;
            }
            now = now == null ? null : result;
        }
        return now == null ? change.old() : now;
    }

    /** A rule's actions have the rights of the view's owner. The proxy has only the session's, which must come to the same. */
    private long asOwner(ViewRule declared, LongSupplier actions) {
        List<String> tables = declared.actions().stream()
                .flatMap(it -> Verdicts.footprint(it.code()).relations().stream())
                .map(Name::name)
                .toList();
        List<Row> other =
                context.database().query(OTHER_OWNER, Integer.toUnsignedString(view.oid()), SqlArrays.texts(tables));
        if (other.isEmpty()) {
            return actions.getAsLong();
        }
        SqlException refusal = SqlException.refusal(
                "rule %s uses encrypted columns, so it runs on the trusted side, where it cannot have the rights of %s"
                        .formatted(declared.name(), other.getFirst().text(0)),
                "Use a SECURITY DEFINER trigger in its place, or write to its tables.");
        if (other.getFirst().flag(1)) {
            throw refusal;
        }
        try {
            return actions.getAsLong();
        } catch (SqlException e) {
            throw e.state().equals(SqlState.INSUFFICIENT_PRIVILEGE) ? refusal.with(SqlException.DETAIL, e.text()) : e;
        }
    }

    /** Each action finds the rows anew, and the last that is of the statement's kind gives the count. */
    private long byRule(ViewRule declared, List<Value> given, List<List<Value>> returned) {
        long count = 0;
        StatementOrder order = new StatementOrder(context, interpreter.observers());
        for (ViewRule.Action action : declared.actions()) {
            List<Change> changes = changes(given);
            if (changes.size() > 1 && !action.isSameRowByRow()) {
                throw SqlException.refusal(
                        "rule " + declared.name()
                                + " uses encrypted columns, so it runs row by row, and would see its own changes",
                        "Write one row at a time, or use a trigger.");
            }
            long changed = 0;
            for (Change change : changes) {
                Table done = order.instead(() -> interpreter.act(
                        action.code(), firing(declared.name(), List.of(), change.old(), change.fresh())));
                changed += done.count();
                done.rows().forEach(row -> returned.addAll(returning(given, row, order)));
            }
            count = action.tag().equals(write.tag()) ? changed : count;
        }
        return count;
    }

    private List<List<Value>> returning(List<Value> given, List<Value> row, StatementOrder order) {
        return write.returning() == null
                ? List.of()
                : interpreter
                        .runner()
                        .run(job(write.returning(), given, row).within(order, Concealed.NONE))
                        .rows();
    }

    private Firing firing(String name, List<String> arguments, Value.@Nullable Row old, Value.@Nullable Row fresh) {
        return new Firing(
                name,
                Trigger.Timing.INSTEAD.words(),
                "ROW",
                write.event().name(),
                view,
                arguments,
                old,
                fresh,
                Map.of(),
                Map.of());
    }

    private List<Change> changes(List<Value> given) {
        Value.Row shape = interpreter
                .runner()
                .run("SELECT * FROM " + view.name().sql() + " WHERE false", List.of())
                .shape();
        int width = shape.fields().size();
        // A trigger may encrypt the value of any column, so the database is not shown a constant until it is stored.
        Set<Integer> shielded = write.constant().stream()
                .filter(i -> shape.fields().get(i).secret() == null
                        && provenance.secret().isEmpty())
                .collect(Collectors.toSet());
        List<Value> nulls = Lists.generate(
                width,
                i -> Value.Scalar.nullOf(view.columns().get(i).type())
                        .concealed(
                                shielded.contains(i)
                                        ? interpreter.runner().anyColumn()
                                        : shape.fields().get(i).secret()));
        boolean inserts = write.event() == Trigger.Event.INSERT;
        return Lists.map(
                interpreter.runner().run(job(write.rows(), given, nulls)).rows(), row -> {
                    List<Value> fresh = new ArrayList<>(row.subList(0, width));
                    for (int i = 0; i < write.assigned().size(); i++) {
                        int column = write.assigned().get(i);
                        Value value = conversions.assign(
                                row.get(inserts ? i : width + i),
                                view.columns().get(column).type());
                        fresh.set(column, shielded.contains(column) ? revealed(value) : value);
                    }
                    return new Change(
                            inserts ? null : shape.with(row.subList(0, width)),
                            write.event() == Trigger.Event.DELETE ? null : shape.with(fresh));
                });
    }

    private static Value revealed(Value constant) {
        return switch (constant) {
            case Value.Scalar it -> new Value.Scalar(it.type(), it.bytes(), null);
            case Value.Row it ->
                new Value.Row(it.type(), it.names(), Lists.map(it.fields(), ViewRun::revealed), it.isNull());
        };
    }

    private Job job(CallPlan.Piece piece, List<Value> given, List<Value> row) {
        List<Value> slots = Lists.concat(given, row);
        return new Job("", slots, provenance.literals(), given.size(), Job.ALL).part(piece, slots::get, Job.ALL);
    }
}
