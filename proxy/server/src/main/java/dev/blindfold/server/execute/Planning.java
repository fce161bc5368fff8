package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.lookup.Triggers;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.References;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.plan.TableFacts;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.planner.Planner;
import dev.blindfold.sql.planner.Tableless;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Instants;
import dev.blindfold.sql.rewrite.Views;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the planner for a session, on one statement of the client's. */
public final class Planning implements Describer {
    private final Context context;
    private final ParsedStatement source;
    private final Lookups lookups;
    private final Map<Integer, Triggers> triggers = new HashMap<>();
    private final Map<Integer, WriteFacts> writeFacts = new HashMap<>();
    private final Map<Integer, Set<String>> primaryKeys = new HashMap<>();
    private final IdentityHashMap<Relation, List<RowRule>> rowRules = new IdentityHashMap<>();
    private final Map<String, Randomness> randomness = new HashMap<>();
    private final Map<Work, Tables> tables = new HashMap<>();
    private @Nullable Boolean fixedTimeZone;
    private @Nullable Boolean hadLabels;

    /** A plan is right whatever these are, so only a session that takes it over asks again. */
    private final Map<Integer, TableFacts> statistics = new HashMap<>();

    /** All that a plan depends on, for another session. */
    record Answers(
            Lookups.Answers lookups,
            Map<Integer, Triggers> triggers,
            Map<Integer, WriteFacts> writeFacts,
            Map<Integer, Set<String>> primaryKeys,
            IdentityHashMap<Relation, List<RowRule>> rowRules,
            Map<String, Randomness> randomness,
            Map<Work, Tables> tables,
            Map<Integer, TableFacts> statistics,
            @Nullable Boolean fixedTimeZone) {}

    public Planning(Context context, ParsedStatement source) {
        this.context = context;
        this.source = source;
        this.lookups = Lookups.of(context);
    }

    /** Makes the database ready for a query that is sent as written, inside a definition. */
    public void admit(WrittenQuery query) {
        query.references(lookups);
        PolicyValues.supply(context, lookups);
    }

    /** Resolves what the statement, or this part of it, names. */
    public References references(ParsedStatement part) {
        References references = References.of(part, lookups);
        if (references.maySeed()) {
            context.catalog().noteSeed();
        }
        if (!references.usesEncryptedTable()) {
            PolicyValues.supply(context, lookups);
        }
        return references;
    }

    /** Plans a SELECT, INSERT, UPDATE, DELETE or MERGE that uses an encrypted table. */
    public Planned plan(ParsedStatement part, List<SqlType> declared) {
        return plan(part.tree(), declared);
    }

    public Planned plan(Statement statement, List<SqlType> declared) {
        return plan(statement, declared, bound -> Planner.plan(bound, declared, lookups, this));
    }

    /** Plans the whole statement, unless another session has a plan for it that holds in this one. */
    public Planned planOrAdopt(List<SqlType> declared) {
        SharedPlans.Key key = SharedPlans.key(context, source, declared);
        SharedPlans.Entry known = key == null ? null : SharedPlans.find(key);
        if (known != null && new Planning(context, source).confirms(known.answers())) {
            adopt(known.answers());
            PolicyValues.supply(context, lookups);
            return Planner.adopt(known.planned(), declared, lookups, this);
        }
        Planned planned = plan(source, declared);
        Lookups.Answers looked = key == null ? null : lookups.answers();
        if (key != null && looked != null) {
            Answers answers = new Answers(
                    looked,
                    Map.copyOf(triggers),
                    Map.copyOf(writeFacts),
                    Map.copyOf(primaryKeys),
                    new IdentityHashMap<>(rowRules),
                    Map.copyOf(randomness),
                    Map.copyOf(tables),
                    Map.copyOf(statistics),
                    fixedTimeZone);
            SharedPlans.add(key, new SharedPlans.Entry(Planner.detach(planned), answers));
        }
        return planned;
    }

    private boolean confirms(Answers other) {
        adopt(other);
        return answersHold() && lookups.areTypesCurrent() && stillHold(statistics, SessionCatalog::tableFacts);
    }

    private void adopt(Answers other) {
        lookups.adopt(other.lookups());
        triggers.putAll(other.triggers());
        writeFacts.putAll(other.writeFacts());
        primaryKeys.putAll(other.primaryKeys());
        rowRules.putAll(other.rowRules());
        randomness.putAll(other.randomness());
        tables.putAll(other.tables());
        statistics.putAll(other.statistics());
        fixedTimeZone = other.fixedTimeZone();
    }

    /** Plans the INSERT that stands for a COPY FROM, for a {@link RowFeed}. */
    public Planned planCopy(Statement insert) {
        return plan(insert, List.of(), bound -> Planner.planCopy(bound, lookups, this));
    }

    private Planned plan(Statement statement, List<SqlType> declared, Function<Bound, Planned> planner) {
        Bound bound = Binder.bind(statement, declared, lookups, new Errors(source));
        PolicyValues.supply(context, lookups);
        return new LiteralReader(context, source).read(bound.statement(), planner.apply(bound));
    }

    /** Whether a statement that names no table is one for the trusted side, as far as its names tell. */
    public boolean computesWithValues(List<SqlType> declared) {
        Statement statement;
        try {
            statement = source.tree();
        } catch (SqlException unknownSyntax) {
            hadLabels = hasLabels();
            if (hadLabels) {
                throw unknownSyntax;
            }
            return false;
        }
        if (!(statement instanceof Query query && computes(query, declared))) {
            return false;
        }
        hadLabels = hasLabels();
        return hadLabels;
    }

    /** Plans such a statement, unless it turns out that only the database can answer it. */
    public Optional<Planned> planTableless(List<SqlType> declared) {
        // That the finishing database is out of order is no reason to send the values.
        context.finisher().use(context.settings(), channel -> channel);
        Bound bound = Binder.bind(source.tree(), declared, lookups, new Errors(source));
        if (!computes((Query) bound.statement(), declared)) {
            return Optional.empty();
        }
        return Optional.of(new LiteralReader(context, source)
                .read(bound.statement(), Planner.planTableless(bound, declared, anyColumn(), lookups, this)));
    }

    private boolean computes(Query query, List<SqlType> declared) {
        Effects effects = new Effects(lookups);
        return provenance().inRoutine()
                ? Tableless.computesInRoutine(query, declared, effects)
                : Tableless.computesWithValues(query, declared, effects);
    }

    @Override
    public Provenance provenance() {
        return source.provenance();
    }

    /** Whether all the relations that it names are tables, so that no view can hide a call. */
    public boolean namesOnlyTables() {
        return lookups.relations().stream().allMatch(Relation::isTable);
    }

    private boolean hasLabels() {
        return !context.catalog().encryptedColumns().isEmpty();
    }

    /** An argument of EXECUTE, with its functions and operators found by the session's search path. */
    public Expr resolved(Expr argument) {
        Query query = Query.of(Query.Select.of(List.of(new Target(argument, "value")), List.of(), null));
        Query bound = (Query)
                Binder.bind(query, List.of(), lookups, new Errors(source)).statement();
        return ((Query.Select) bound.body()).targets().getFirst().value();
    }

    /** A query as the database can run it alone, with the ciphertexts of any constants in its text. */
    public record Inline(String sql, boolean hasConstants) {}

    /** Rewrites this planning's statement, which is a query, unless some of it would have to be finished. */
    public Optional<Inline> inline() {
        Bound bound = Binder.bind(source.tree(), List.of(), lookups, new Errors(source));
        return Planner.planInDatabase(bound, List.of(), lookups, this)
                .filter(planned ->
                        ((Plan.Direct) planned.plan()).slots().stream().noneMatch(Views::isToken))
                .map(planned -> {
                    Plan.Direct plan = (Plan.Direct) planned.plan();
                    List<Parameter> values = new Execution(context, source, planned, List.of()).parameters(plan);
                    TreeMapper inliner = new TreeMapper() {
                        @Override
                        public Expr expr(Expr expr) {
                            return expr instanceof Expr.Param param
                                    ? literal(values.get(param.index()))
                                    : super.expr(expr);
                        }
                    };
                    return new Inline(
                            Printer.print(inliner.statement(plan.tree())).sql(), !values.isEmpty());
                });
    }

    private Expr literal(Parameter value) {
        Expr text = value.bytes() == null
                ? Expr.Literal.NULL
                : Expr.Literal.string(
                        new String(context.values().print(new Datum(value.type(), value.bytes())), UTF_8));
        return new Expr.Cast(text, typeName(value.type()));
    }

    /** A type's name for a cast, whatever the search path. */
    public TypeName typeName(SqlType type) {
        return Typing.nameOf(type, lookups);
    }

    /**
     * Plans a constant for an encrypted column, such as its default, as an assignment to this type. Each call of the
     * result evaluates it anew, and may use the database.
     */
    public Supplier<@Nullable Datum> constant(Expr constant, SqlType type, EncryptedColumn purpose) {
        Source value = Planner.planConstant(SettingCall.opener(lookups).expr(constant), type, purpose, lookups, this);
        return () -> new Execution(context, source, List.of()).sources().evaluate(value);
    }

    /** Whether all that planning found out still holds. If so, the database is made ready to run the plan. */
    public boolean isCurrent() {
        boolean current = answersHold();
        if (current) {
            PolicyValues.supply(context, lookups);
        }
        return current;
    }

    private boolean answersHold() {
        return lookups.areCurrent()
                && (hadLabels == null || hadLabels == hasLabels())
                && stillHold(triggers, SessionCatalog::triggers)
                && stillHold(writeFacts, SessionCatalog::writeFacts)
                && stillHold(rowRules, SessionCatalog::rulesOfWrites)
                && stillHold(
                        primaryKeys,
                        (catalog, table) -> catalog.tableFacts(table).primaryKey())
                && stillHold(randomness, SessionCatalog::randomness)
                && stillHold(tables, SessionCatalog::tables)
                && (fixedTimeZone == null
                        || fixedTimeZone
                                == Instants.isFixedOffset(context.settings().get("TimeZone")));
    }

    private <K, V> boolean stillHold(Map<K, V> answers, BiFunction<SessionCatalog, K, V> question) {
        for (Map.Entry<K, V> answer : answers.entrySet()) {
            if (!answer.getValue().equals(question.apply(context.catalog(), answer.getKey()))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public WriteFacts writeFacts(int relation) {
        return writeFacts.computeIfAbsent(relation, context.catalog()::writeFacts);
    }

    @Override
    public List<RowRule> rowRules(Relation table) {
        return rowRules.computeIfAbsent(table, context.catalog()::rulesOfWrites);
    }

    @Override
    public Set<String> primaryKey(int table) {
        return primaryKeys.computeIfAbsent(table, _ -> statistics(table).primaryKey());
    }

    @Override
    public TableFacts statistics(int table) {
        return statistics.computeIfAbsent(table, context.catalog()::tableFacts);
    }

    @Override
    public Randomness randomness(String routine) {
        return randomness.computeIfAbsent(routine, context.catalog()::randomness);
    }

    @Override
    public Tables tables(Work work) {
        return tables.computeIfAbsent(work, context.catalog()::tables);
    }

    @Override
    public Optional<Name> collation(Printed query, List<SqlType> parameters) {
        String sql = """
                SELECT object_names[1], object_names[2] FROM pg_catalog.pg_identify_object_as_address(
                    'pg_catalog.pg_collation'::pg_catalog.regclass,
                    pg_catalog.pg_collation_for((%s))::pg_catalog.regcollation, 0)""".formatted(query.sql());
        List<Parameter> nulls = Lists.map(parameters, type -> new Parameter(type, false, null));
        return context.database().query(new Request(sql, nulls, Formats.TEXT)).stream()
                .filter(row -> !row.isNull(0))
                .map(row -> new Name(row.text(0), row.text(1)))
                .findFirst();
    }

    @Override
    public void requireAssignable(SqlType source, SqlType target) {
        context.values().requireCast(source, target, Values.Coercion.ASSIGNMENT);
    }

    @Override
    public Optional<String> triggerOnProposed(int table, Set<String> columns) {
        return triggers.computeIfAbsent(table, context.catalog()::triggers).onProposed(columns);
    }

    @Override
    public EncryptedColumn anyColumn() {
        return context.catalog().encryptedColumns().getFirst();
    }

    @Override
    public boolean hasFixedTimeZone() {
        fixedTimeZone = Instants.isFixedOffset(context.settings().get("TimeZone"));
        return fixedTimeZone;
    }

    @Override
    public Description inDatabase(Printed statement, List<SqlType> parameters) {
        return RewrittenErrors.explaining(
                statement, source, () -> context.database().describe(statement.sql(), parameters));
    }

    @Override
    public Description inFinisher(Printed statement, List<SqlType> parameters) {
        context.catalog().userDefinitions();
        parameters.forEach(lookups::isPortable);
        return RewrittenErrors.explaining(
                statement,
                source,
                () -> context.finisher()
                        .use(context.settings(), channel -> channel.describe(statement.sql(), parameters)));
    }
}
