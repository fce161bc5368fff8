package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Binds one statement. The classes beside it each take a clause, and share what is kept here. */
public final class Binder {
    public static final int MOST_PARAMETERS = 0xffff;

    /** Leaves room for a suffix within PostgreSQL's 63 bytes, whatever the characters. */
    private static final int STEM_CHARACTERS = 13;

    private final Catalog catalog;
    private final Errors errors;
    private final boolean expandsViews;
    private final Map<String, Relation> tables = new HashMap<>();
    private final Map<String, Relation> expanded = new HashMap<>();
    private final Set<String> aliases = new HashSet<>(Set.of(Write.OnConflict.EXCLUDED, Write.OLD, Write.NEW));
    private final Set<String> cteNames = new HashSet<>();
    private final Set<Integer> reusedParameters = new HashSet<>();
    private final Set<String> viewTargets = new HashSet<>();
    private final Map<String, List<RowCheck>> checks = new HashMap<>();
    private final Set<Expr> unstarred = new HashSet<>();
    private final Records records = new Records(this);
    private final Expansions expansions;
    private final Typing typing;
    private final Arguments arguments;
    private final Resolver resolver;
    private @Nullable Callees callees;

    private Binder(List<SqlType> parameters, Catalog catalog, Errors errors, boolean expandsViews) {
        typing = new Typing(catalog, parameters, tables);
        arguments = new Arguments(catalog, typing, tables, reusedParameters);
        resolver = new Resolver(arguments, errors);
        expansions = new Expansions(catalog);
        this.expandsViews = expandsViews;
        this.catalog = catalog;
        this.errors = errors;
    }

    /** The parameters have the types that the client declared. */
    public static Bound bind(Statement statement, List<SqlType> parameters, Catalog catalog, Errors errors) {
        return new Binder(parameters, catalog, errors, true).bindAll(statement);
    }

    /** Leaves every view as a name, for a query that is to be stored. */
    public static Bound bindUnexpanded(Statement statement, Catalog catalog, Errors errors) {
        return new Binder(List.of(), catalog, errors, false).bindAll(statement);
    }

    /** Like {@link #bindUnexpanded}, and notes which calls mean routines of the trusted side. */
    public static Bound bindCalls(
            Statement statement, List<SqlType> parameters, Catalog catalog, Errors errors, Callees callees) {
        Binder binder = new Binder(parameters, catalog, errors, false);
        binder.callees = callees;
        return binder.bindAll(statement);
    }

    /** Refuses rather than ask the database for a type, since a question that fails would abort the transaction. */
    public static Bound bindUnprobed(Statement statement, List<SqlType> parameters, Catalog catalog, Errors errors) {
        Binder binder = new Binder(parameters, catalog, errors, true);
        binder.typing.forbidProbes();
        return binder.bindAll(statement);
    }

    @Nullable
    Callee callee(Expr expr) {
        return callees == null ? null : callees.of(expr);
    }

    /** For an action of a rule on a relation, which sees that relation's rows as OLD and NEW. Bare names reach the exposed ones. */
    public static Bound bindAction(
            Statement action, Relation relation, Set<String> exposed, Catalog catalog, Errors errors) {
        Binder binder = new Binder(List.of(), catalog, errors, false);
        List<Scope.Item> rows = Lists.map(List.of(Write.OLD, Write.NEW), row -> {
            Scope.Item item = binder.item(relation, From.Alias.of(row));
            return exposed.contains(row) ? item : item.hidden();
        });
        return new Bound(binder.statement(action, Scope.EMPTY.nested(rows)), binder.tables);
    }

    private Bound bindAll(Statement statement) {
        Set<Integer> used = new HashSet<>();
        new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (expr instanceof Expr.Param it && !used.add(it.index())) {
                    reusedParameters.add(it.index());
                }
                return super.expr(expr);
            }
        }.statement(statement);
        Statement bound = statement(statement, Scope.EMPTY);
        if (expandsViews) {
            bound = RowFilters.applied(this, SettingCall.opener(catalog).statement(bound));
        }
        resolver.requireBuiltinOrders(bound);
        return new Bound(bound, tables, expanded, checks);
    }

    boolean expandsViews() {
        return expandsViews;
    }

    /** Whether a view's query is read in its place. Calls for the trusted side have to be found there too. */
    boolean expands(Relation view) {
        String query = view.expansion();
        return query != null
                && (expandsViews
                        || (callees != null && WrittenQuery.parse(query).mayCallTrusted(catalog)));
    }

    Expansions expansions() {
        return expansions;
    }

    /** Notes that a write's target stands for a view, whose new rows must pass these. */
    void noteWriteThroughView(String alias, List<RowCheck> conditions) {
        viewTargets.add(alias);
        addChecks(alias, conditions);
    }

    void addChecks(String alias, List<RowCheck> conditions) {
        if (!conditions.isEmpty()) {
            checks.merge(alias, conditions, Lists::concat);
        }
    }

    /** The relation behind each alias so far. */
    Map<String, Relation> tables() {
        return tables;
    }

    Map<String, List<RowCheck>> checks() {
        return checks;
    }

    boolean standsForView(@Nullable String alias) {
        return viewTargets.contains(alias);
    }

    void noteExpansion(String alias, Relation view) {
        expanded.put(alias, view);
    }

    Statement statement(Statement statement, Scope scope) {
        return switch (statement) {
            case Query query -> queries().bind(query, scope);
            case Write write -> new WriteBinder(this).bind(write, scope);
        };
    }

    void leaveOutOfStars(Scope.Visible column) {
        unstarred.add(column.value());
    }

    /** The columns that {@code item.*} stands for. */
    List<Scope.Visible> starred(Scope.Item item) {
        return item.columns().stream()
                .filter(it -> !unstarred.contains(it.value()))
                .toList();
    }

    Records records() {
        return records;
    }

    QueryBinder queries() {
        return new QueryBinder(this);
    }

    ExpressionBinder in(Scope scope) {
        return new ExpressionBinder(this, scope, Map.of());
    }

    Catalog catalog() {
        return catalog;
    }

    Errors errors() {
        return errors;
    }

    Relation relation(From.Table table) {
        return catalog.relation(table.relation()).orElseThrow(() -> errors.noRelation(table.relation(), table.at()));
    }

    /** Gives a relation an alias, and returns it as a scope sees it. */
    Scope.Item item(Relation relation, From.Alias written) {
        String alias = alias(written.name());
        tables.put(alias, relation);
        List<Scope.Visible> columns = Lists.map(
                relation.columns(), column -> new Scope.Visible(column.name(), Expr.Column.of(alias, column.name())));
        return new Scope.Item(written.name(), alias, relation, rename(columns, written), true);
    }

    /** The columns of an item that is no table, under the names that the statement sees and as bound. */
    List<Scope.Visible> columns(List<String> visible, From.Alias bound, IntFunction<SqlType> types) {
        return Lists.generate(visible.size(), i -> {
            Expr.Column column = Expr.Column.of(bound.name(), bound.columns().get(i));
            typing.define(column, () -> types.apply(i));
            return new Scope.Visible(visible.get(i), column);
        });
    }

    Typing typing() {
        return typing;
    }

    /** For a node whose operands are bound. A query that is to be stored keeps its calls as written. */
    Expr resolve(Expr expr) {
        Optional<Expr> trusted = callees != null && expr instanceof Expr.Call call
                ? callees.resolve(call, arguments, this)
                : Optional.empty();
        Expr resolved = trusted.orElseGet(() -> resolver.resolve(expr));
        return expandsViews ? resolver.withClockApart(SettingCall.opened(resolved, catalog)) : resolved;
    }

    boolean isAggregate(Expr expr) {
        return switch (expr) {
            case Expr.Call it ->
                it.over() == null
                        && catalog.routine(Name.of(it.name()))
                                .filter(routine ->
                                        routine.meantBy(it.inputs().size()).aggregate())
                                .isPresent();
            case Expr.Form it -> it.syntax() == Syntax.GROUPING;
            default -> false;
        };
    }

    String alias(String wanted) {
        return unique(wanted, aliases);
    }

    String cteName(String wanted) {
        return unique(wanted, cteNames);
    }

    /** The names, changed where they repeat. */
    static List<String> distinct(List<String> names) {
        Set<String> taken = new HashSet<>();
        return Lists.map(names, name -> unique(name, taken));
    }

    static List<Scope.Visible> rename(List<Scope.Visible> columns, From.Alias alias) {
        List<String> names = rename(Lists.map(columns, Scope.Visible::name), alias.name(), alias.columns());
        return Lists.generate(
                names.size(),
                i -> new Scope.Visible(names.get(i), columns.get(i).value()));
    }

    /** Applies a column list, which may be shorter than the columns. */
    static List<String> rename(List<String> names, String table, List<String> given) {
        if (given.size() > names.size()) {
            throw new SqlException(
                    SqlState.INVALID_COLUMN_REFERENCE,
                    "table \"%s\" has %d columns available but %d columns specified"
                            .formatted(table, names.size(), given.size()));
        }
        return Lists.concat(given, names.subList(given.size(), names.size()));
    }

    /** The prefix of the proxy's own names is never left to the client's. */
    private static String unique(String wanted, Set<String> taken) {
        String name = wanted.startsWith(Facet.HIDDEN_PREFIX) ? "renamed" : wanted;
        String stem = name.substring(
                0, name.offsetByCodePoints(0, Math.min(STEM_CHARACTERS, name.codePointCount(0, name.length()))));
        for (int suffix = taken.size(); !taken.add(name); suffix++) {
            name = stem + "_" + suffix;
        }
        return name;
    }
}
