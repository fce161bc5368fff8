package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * Spells out SEARCH and CYCLE as the columns that they add to both sides of a recursive UNION, as PostgreSQL's rewriter
 * does. What is secret, and where the cycle test can run, then follow as for any other expression.
 */
final class Traversal {
    private static final String INVALID_RECURSION = "42P19";
    private static final String DEPTH = "*DEPTH*";

    private final Binder binder;
    private final With.Cte cte;
    private final Enclosed first;
    private final List<String> names;

    private Traversal(Binder binder, With.Cte cte, Query first) {
        this.binder = binder;
        this.cte = cte;
        this.first = Enclosed.of(binder, first);
        names = Binder.rename(first.names(), cte.name(), cte.columns());
        List<String> added = columnsAdded(cte);
        if (Set.copyOf(added).size() < added.size() || added.stream().anyMatch(names::contains)) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR, "a column name of SEARCH or CYCLE is already used in the WITH query");
        }
    }

    static List<String> columnsAdded(With.Cte cte) {
        return Lists.concat(
                cte.search() == null ? List.of() : List.of(cte.search().sequence()),
                cte.cycle() == null
                        ? List.of()
                        : List.of(cte.cycle().mark(), cte.cycle().path()));
    }

    /**
     * The bound body.
     *
     * @param declare gives the query's name the columns of a statement, before the recursive side is bound
     */
    static Query spelledOut(
            Binder binder,
            With.Cte cte,
            boolean recursive,
            String boundName,
            Scope outer,
            Consumer<Statement> declare) {
        if (!recursive || !CteOrder.reads(cte.body(), cte.name())) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "WITH query is not recursive");
        }
        if (!(cte.body() instanceof Query query && query.body() instanceof Query.SetOperation union)
                || !union.operator().equals("UNION")
                || CteOrder.reads(union.left(), cte.name())) {
            throw new SqlException(
                    INVALID_RECURSION,
                    "recursive query \"" + cte.name()
                            + "\" does not have the form non-recursive-term UNION [ALL] recursive-term");
        }
        if (!query.equals(Query.of(union).withWith(query.with()))) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "ORDER BY, LIMIT and FOR UPDATE in a recursive query are not implemented");
        }
        if (union.left().body() instanceof Query.SetOperation || union.right().body() instanceof Query.SetOperation) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR, "with a SEARCH or CYCLE clause, each side of the UNION must be a SELECT");
        }
        QueryBinder.Ctes own = binder.queries().with(query.with(), outer);
        Traversal traversal = new Traversal(binder, cte, binder.queries().bind(union.left(), own.scope()));
        Query left = traversal.start();
        declare.accept(left);
        Query right = binder.queries().bind(union.right(), own.scope());
        QueryBinder.requireSameWidth(union, traversal.names.size(), right);
        return Query.of(new Query.SetOperation("UNION", union.all(), left, traversal.step(right, boundName)))
                .withWith(own.with());
    }

    private Query start() {
        IntFunction<Expr> keys = first.values()::get;
        List<Expr> added = new ArrayList<>();
        With.Search search = cte.search();
        if (search != null) {
            added.add(
                    search.breadthFirst()
                            ? level(search, bigint(Expr.Literal.number(0)), keys)
                            : Expr.Form.of(Syntax.ARRAY, node(search.keys(), keys)));
        }
        With.Cycle cycle = cte.cycle();
        if (cycle != null) {
            added.add(mark(cycle, new Expr.Literal(Expr.Literal.Kind.BOOLEAN, "false", Position.NONE)));
            added.add(Expr.Form.of(Syntax.ARRAY, node(cycle.keys(), keys)));
        }
        return first.select(outputs(first.values(), added), null);
    }

    private Query step(Query right, String boundName) {
        Enclosed next = Enclosed.leavingOpen(binder, withEarlierColumns(right, boundName));
        List<Expr> values = next.values().subList(0, names.size());
        Function<String, Expr> earlier =
                name -> next.values().get(names.size() + columnsAdded(cte).indexOf(name));
        IntFunction<Expr> keys = i -> asInFirst(values.get(i), i);
        List<Expr> added = new ArrayList<>();
        Expr goesOn = null;
        With.Search search = cte.search();
        if (search != null) {
            Expr sequence = earlier.apply(search.sequence());
            added.add(
                    search.breadthFirst()
                            ? level(search, deeper(sequence), keys)
                            : extended(sequence, node(search.keys(), keys)));
        }
        With.Cycle cycle = cte.cycle();
        if (cycle != null) {
            Expr path = earlier.apply(cycle.path());
            Expr node = node(cycle.keys(), keys);
            added.add(mark(cycle, new Expr.Quantified(node, List.of("pg_catalog", "="), false, path)));
            added.add(extended(path, node));
            goesOn = Expr.Form.of(
                    Syntax.NOT, binder.resolve(Expr.Operator.of(earlier.apply(cycle.mark()), "=", cycle.marked())));
        }
        return next.select(outputs(values, added), goesOn);
    }

    /** The recursive side, which also returns the added columns of the row that it has come from. */
    private Query withEarlierColumns(Query right, String boundName) {
        if (right.body() instanceof Query.Select select) {
            for (From item : select.from()) {
                for (From.Leaf leaf : item.leaves()) {
                    if (leaf instanceof From.Table table
                            && table.isCte()
                            && table.relation().name().equals(boundName)) {
                        return right.withBody(withEarlierColumns(select, table.name()));
                    }
                }
            }
        }
        throw new SqlException(
                SqlState.FEATURE_NOT_SUPPORTED,
                "with a SEARCH or CYCLE clause, the recursive reference to WITH query \"" + cte.name()
                        + "\" must be at the top level of its right-hand SELECT");
    }

    private Query.Select withEarlierColumns(Query.Select select, String alias) {
        // PostgreSQL would keep the path of whichever row it met first.
        if (select.distinctOn() != null || !select.groupBy().isEmpty()) {
            throw SqlException.refusal(
                    "SEARCH and CYCLE cannot follow a recursive side with DISTINCT or GROUP BY in a statement that uses an encrypted table",
                    "Use UNION in place of DISTINCT.");
        }
        List<String> all = Binder.distinct(Lists.concat(names, columnsAdded(cte)));
        return select.withTargets(Lists.concat(
                select.targets(),
                Lists.map(all.subList(names.size(), all.size()), it -> new Target(Expr.Column.of(alias, it), it))));
    }

    /** Records compare only if their fields have the same types, and the first side fixes those. */
    private Expr asInFirst(Expr value, int column) {
        Typing typing = binder.typing();
        SqlType wanted = typing.ifKnown(first.values().get(column));
        SqlType given = typing.isOpen(value) ? null : typing.ifKnown(value);
        return wanted == null || (given != null && given.is(wanted)) ? value : typing.cast(value, wanted.unmodified());
    }

    private List<Target> outputs(List<Expr> values, List<Expr> added) {
        List<Expr> all = Lists.concat(values, added);
        List<String> allNames = Lists.concat(names, columnsAdded(cte));
        return Lists.generate(all.size(), i -> new Target(all.get(i), allNames.get(i)));
    }

    private Expr node(List<String> keys, IntFunction<Expr> values) {
        return binder.records().of(fields(keys, values));
    }

    private Expr level(With.Search search, Expr depth, IntFunction<Expr> values) {
        return binder.records()
                .of(Lists.concat(List.of(new Scope.Visible(DEPTH, depth)), fields(search.keys(), values)));
    }

    private List<Scope.Visible> fields(List<String> keys, IntFunction<Expr> values) {
        if (!names.containsAll(keys)) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "a column of SEARCH or CYCLE is not in the WITH query");
        }
        if (Set.copyOf(keys).size() < keys.size()) {
            throw new SqlException(
                    SqlState.DUPLICATE_COLUMN, "a column of SEARCH or CYCLE is specified more than once");
        }
        return Lists.map(keys, key -> new Scope.Visible(key, values.apply(names.indexOf(key))));
    }

    /** SQL cannot select a field of an anonymous record, but its text starts with the depth. */
    private static Expr deeper(Expr level) {
        Expr digits = Expr.Call.of(
                "pg_catalog",
                "substring",
                new Expr.Cast(level, TypeName.builtin("text")),
                Expr.Literal.string("[0-9]+"));
        return Expr.Call.of("pg_catalog", "int8inc", bigint(digits));
    }

    private static Expr bigint(Expr value) {
        return new Expr.Cast(value, TypeName.builtin("int8"));
    }

    private static Expr extended(Expr path, Expr node) {
        return Expr.Call.of("pg_catalog", "array_cat", path, Expr.Form.of(Syntax.ARRAY, node));
    }

    private static Expr mark(With.Cycle cycle, Expr closes) {
        return Expr.Form.of(Syntax.CASE, closes, cycle.marked(), cycle.unmarked());
    }
}
