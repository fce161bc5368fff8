package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.CallResult;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The calls of users' routines that have no argument from a row, such as {@code current_tenant()}. Where a policy has one of a
 * routine of the trusted side, the proxy makes it once for a statement.
 */
public final class SessionCalls {
    private SessionCalls() {}

    /** In order, and without those inside another. */
    public static List<Expr.Call> in(Query query, Catalog catalog) {
        Set<Expr.Call> calls = new LinkedHashSet<>();
        new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Call call && isOne(call, catalog) ? add(call) : super.expr(expr);
            }

            private Expr add(Expr.Call call) {
                calls.add(call);
                return call;
            }
        }.query(query);
        return List.copyOf(calls);
    }

    public static boolean isTrusted(List<String> routine, Catalog catalog) {
        return !routine.getFirst().equals("blindfold")
                && catalog.routine(Name.of(routine)).stream()
                        .flatMap(it -> it.overloads().stream())
                        .anyMatch(it -> it.trusted() != null);
    }

    /** The query that makes a call. */
    public static String query(Expr.Call call) {
        return select(new Expr.Cast(call, TypeName.builtin("text")));
    }

    public static SqlType typeOf(Expr.Call call, Catalog catalog) {
        Expr blank = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Literal it ? it.blank() : super.expr(expr);
            }
        }.expr(call);
        return catalog.outputs(select(blank)).getFirst().type();
    }

    /** An unbound tree with the results of such calls of trusted routines in their places. */
    static Expr made(Expr condition, Catalog catalog) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (!(expr instanceof Expr.Call call && isOne(call, catalog) && isTrusted(call.name(), catalog))) {
                    return super.expr(expr);
                }
                CallResult result = catalog.result(SessionCalls.query(call));
                Expr text = result.text() == null
                        ? Expr.Literal.NULL
                        : new Expr.Literal(
                                Expr.Literal.Kind.STRING,
                                result.text(),
                                result.secret() == null ? Position.NONE : Position.HELD);
                return new Expr.Cast(text, Typing.nameOf(typeOf(call, catalog), catalog));
            }
        }.expr(condition);
    }

    private static boolean isOne(Expr.Call call, Catalog catalog) {
        return call.isSimple()
                && !call.name().getFirst().equals("blindfold")
                && catalog.routine(Name.of(call.name()))
                        .map(it -> it.meantBy(call.arguments().size()))
                        .filter(it -> !it.builtin() && !it.aggregate() && !it.returnsSet())
                        .isPresent()
                && !Trees.contains(
                        call,
                        it -> it instanceof Expr.Column
                                || it instanceof Expr.Star
                                || it instanceof Expr.Subquery
                                || it instanceof Expr.Param);
    }

    private static String select(Expr value) {
        return Printer.print(Query.of(Query.Select.of(List.of(new Target(value, "value")), List.of(), null)))
                .sql();
    }
}
