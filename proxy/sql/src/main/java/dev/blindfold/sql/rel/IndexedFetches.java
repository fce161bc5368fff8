package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.Window;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A correlated subquery would scan its fetch once for each outer row, since arrays have no index. So the fetch's rows are
 * sorted once into a jsonb object by their keys, and the subquery reads only those under the outer row's. It keeps all its
 * conditions, and runs as often as before, so it means the same whatever it is.
 */
final class IndexedFetches extends TreeMapper {
    private static final Set<Family> KEYS =
            EnumSet.of(Family.INTEGER, Family.UUID, Family.TEXT, Family.DATE, Family.BYTEA, Family.BOOLEAN);

    /** Their text may depend on settings, and so not read back as the same value. */
    private static final Pattern INEXACT = Pattern.compile(
            "pg_catalog\\.(point|line|lseg|box|path|polygon|circle|xml|money|tstzrange|tstzmultirange)");

    private static final String ROWS = Facet.HIDDEN_PREFIX + "keyed";

    private final Analysis analysis;
    private final List<SqlType> parameters;
    private final Map<String, List<Target>> fetches = new HashMap<>();

    /** PostgreSQL turns these into hash joins by itself. */
    private final Set<Query> joined = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Each table's columns unnest one parameter each, of these types. */
    IndexedFetches(Analysis analysis, List<With.Cte> tables, List<SqlType> parameters) {
        this.analysis = analysis;
        this.parameters = parameters;
        tables.forEach(table -> fetches.put(table.name(), ((Query.Select) ((Query) table.body()).body()).targets()));
    }

    @Override
    public Query query(Query query) {
        if (!(query.body() instanceof Query.Select written)) {
            return super.query(query);
        }
        List<Expr> conditions = Expr.Form.parts(Syntax.AND, written.where());
        for (Expr condition : conditions) {
            if (Expr.Form.parts(Syntax.NOT, condition).getFirst() instanceof Expr.Subquery it
                    && it.kind() == Expr.Subquery.Use.EXISTS) {
                joined.add(it.query());
            }
        }
        written.from().stream().flatMap(item -> item.leaves().stream()).forEach(leaf -> {
            if (leaf instanceof From.Derived it && it.lateral()) {
                joined.add(it.query());
            }
        });
        Query mapped = super.query(query);
        if (joined.contains(query) && isFlat(query, written)) {
            return mapped;
        }
        Query.Select select = (Query.Select) mapped.body();
        Set<String> own = Fetch.aliases(select.from());
        List<From> from = Lists.map(select.from(), item -> indexed(item, conditions, own));
        return mapped.withBody(new Query.Select(
                select.distinctOn(),
                select.targets(),
                from,
                select.where(),
                select.groupBy(),
                select.having(),
                Map.of()));
    }

    private boolean isFlat(Query query, Query.Select select) {
        return query.equals(Query.of(Query.Select.of(select.targets(), select.from(), select.where())))
                && Target.values(select.targets()).stream()
                        .noneMatch(it -> Trees.contains(it, analysis.effects()::spansRows));
    }

    private From indexed(From item, List<Expr> conditions, Set<String> own) {
        if (item instanceof From.Join it) {
            return From.Join.on(
                    it.kind(), indexed(it.left(), conditions, own), indexed(it.right(), conditions, own), it.on());
        }
        if (!(item instanceof From.Table table)) {
            return item;
        }
        List<Target> columns = fetches.get(table.name());
        if (columns == null
                || columns.stream()
                        .anyMatch(it -> INEXACT.matcher(BuiltinTypes.spelling(carrier(it)))
                                .matches())) {
            return item;
        }
        List<Expr> inner = new ArrayList<>();
        List<Expr> outer = new ArrayList<>();
        for (Expr condition : conditions) {
            if (condition instanceof Expr.Operator it && it.symbol().equals("=")) {
                for (List<Expr> sides : List.of(it.operands(), it.operands().reversed())) {
                    if (sides.getFirst() instanceof Expr.Column mine
                            && sides.getLast() instanceof Expr.Column other
                            && mine.alias().equals(table.name())
                            && !own.contains(other.alias())
                            && keyType(mine).isPresent()
                            && keyType(mine).equals(keyType(other))) {
                        inner.add(mine);
                        outer.add(other);
                    }
                }
            }
        }
        return inner.isEmpty()
                ? item
                : lookUp(table, columns, operator(index(table, columns, inner), "->", key(outer)));
    }

    /** The fetch's own definition, over the arrays of one key in the place of its parameters. */
    private From lookUp(From.Table table, List<Target> columns, Expr arrays) {
        Query found = new Query(
                With.NONE,
                Query.Select.of(List.of(new Target(arrays, "arrays")), List.of(), null),
                List.of(),
                new Query.Limit(null, Expr.Literal.number(0), false),
                List.of());
        List<Target> targets = Lists.generate(columns.size(), i -> {
            Expr.Param parameter = parameter(columns.get(i));
            Expr array = new Expr.Cast(
                    operator(Expr.Column.of(ROWS, "arrays"), "->>", Expr.Literal.number(i)),
                    Unnesting.nameOf(parameters.get(parameter.index())));
            return columns.get(i)
                    .with(Blocks.substituting(Map.of(parameter, array))
                            .expr(columns.get(i).value()));
        });
        Query rows = Query.of(Query.Select.of(targets, List.of(derived(found, ROWS)), null));
        return derived(rows, table.name());
    }

    /** For each key, the text of an array of each column, with the rows in their order. */
    private Expr index(From.Table table, List<Target> columns, List<Expr> keys) {
        List<Target> cells = Lists.map(
                columns, it -> it.with(exact(Expr.Column.of(table.name(), requireNonNull(it.name())), carrier(it))));
        Expr number = new Expr.Call(
                List.of("pg_catalog", "row_number"),
                List.of(),
                Expr.Call.Style.PLAIN,
                List.of(),
                null,
                new Window(null, List.of(), List.of(), null),
                Position.NONE);
        Query sorted = new Query(
                With.NONE,
                Query.Select.of(
                        Lists.concat(
                                List.of(new Target(new Expr.Collate(key(keys), List.of("pg_catalog", "C")), "key")),
                                cells),
                        List.of(table),
                        Expr.Form.join(Syntax.AND, Lists.map(keys, it -> Expr.Form.of(Syntax.IS_NOT_NULL, it)))),
                Lists.map(List.of(new Expr.Ordinal(0), number), it -> new SortKey(it, false, List.of(), null)),
                Query.Limit.NONE,
                List.of());
        Expr key = Expr.Column.of(ROWS, "key");
        Expr arrays = new Expr.Form(
                Syntax.ARRAY,
                Lists.map(cells, it -> text(builtin("array_agg", Expr.Column.of(ROWS, requireNonNull(it.name()))))));
        Query groups = Query.of(new Query.Select(
                null,
                List.of(new Target(key, "key"), new Target(arrays, "arrays")),
                List.of(derived(sorted, ROWS)),
                null,
                List.of(key),
                null,
                Map.of()));
        Target object = new Target(builtin("jsonb_object_agg", key, Expr.Column.of(ROWS, "arrays")), "index");
        return Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR,
                Query.of(Query.Select.of(List.of(object), List.of(derived(groups, ROWS)), null)));
    }

    /** The value in a form whose text reads back as it, whatever DateStyle and extra_float_digits are. */
    private static Expr exact(Expr value, SqlType carrier) {
        if (carrier.is(SqlType.TIMESTAMPTZ)) {
            return operator(builtin("to_jsonb", value), "#>>", Expr.Literal.string("{}"));
        }
        if (Family.of(carrier) == Family.FLOAT) {
            Expr wide = new Expr.Cast(value, TypeName.builtin("float8"));
            return Expr.Form.of(
                    Syntax.CASE,
                    operator(builtin("abs", wide), "<", Expr.Literal.string("Infinity")),
                    builtin("to_char", wide, Expr.Literal.string("9.99999999999999999EEEE")),
                    text(wide));
        }
        return new Expr.Cast(value, Unnesting.nameOf(carrier));
    }

    /** Two columns with the same one have equal values just where their texts are the same. */
    private Optional<SqlType> keyType(Expr.Column column) {
        Optional<SqlType> type = fetches.containsKey(column.alias())
                ? fetches.get(column.alias()).stream()
                        .filter(it -> column.name().equals(it.name()) && !(it.value() instanceof Expr.Collate))
                        .map(it -> it.value() instanceof Expr.Cast cast
                                ? analysis.effects().type(cast.type())
                                : carrier(it))
                        .findFirst()
                : new Facts(analysis)
                        .stored(column)
                        .filter(it -> it.collation() == null)
                        .map(Relation.Column::type);
        return type.filter(it -> KEYS.contains(Family.of(it)))
                .map(it -> it.is(SqlType.CHAR) ? SqlType.CHAR : Family.of(it).widest());
    }

    private SqlType carrier(Target column) {
        return BuiltinTypes.elementOf(parameters.get(parameter(column).index())).orElseThrow();
    }

    private static Expr.Param parameter(Target column) {
        return (Expr.Param) Blocks.outermost(List.of(column.value()), Expr.Param.class::isInstance)
                .getFirst();
    }

    private static Expr key(List<Expr> columns) {
        return text(
                columns.size() == 1
                        ? columns.getFirst()
                        : new Expr.Form(Syntax.ARRAY, Lists.map(columns, IndexedFetches::text)));
    }

    private static From derived(Query query, String alias) {
        return new From.Derived(query, false, new From.Alias(alias, query.names()));
    }

    private static Expr text(Expr value) {
        return new Expr.Cast(value, TypeName.builtin("text"));
    }

    private static Expr builtin(String function, Expr... arguments) {
        return Expr.Call.of("pg_catalog", function, arguments);
    }

    private static Expr operator(Expr left, String symbol, Expr right) {
        return new Expr.Operator(List.of("pg_catalog", symbol), List.of(left, right), Position.NONE);
    }
}
