package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.CallResult;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.SessionCall;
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
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The calls of users' routines that have no argument from a row, such as {@code current_tenant()}. Where a policy has one of a
 * routine of the trusted side, the proxy makes it once for a statement. So it does for a {@link Membership}.
 */
public final class SessionCalls {
    private SessionCalls() {}

    /** In order, and without those inside another. */
    public static List<Expr.Call> in(Query query, Catalog catalog) {
        Set<Expr.Call> calls = new LinkedHashSet<>();
        new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Call call && isOnce(call, catalog) ? add(call) : super.expr(expr);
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

    /** What makes a call. A set comes as an array. */
    public static SessionCall making(Expr.Call call, Catalog catalog) {
        return Membership.of(call, catalog)
                .map(it -> it.gathering(catalog))
                .orElseGet(() -> new SessionCall(
                        select(new Expr.Cast(gathered(call, catalog), TypeName.builtin("text"))), null));
    }

    /** What stands for a call, given what making it returns. */
    public static Expr standIn(Expr.Call call, Expr result, Catalog catalog) {
        Optional<Membership> membership = Membership.of(call, catalog);
        if (membership.isPresent()) {
            return membership
                    .get()
                    .among(new Expr.Cast(result, Typing.nameOf(typeOf(call, catalog), catalog)), catalog);
        }
        return returnsSet(call, catalog)
                ? Expr.Call.of(
                        "pg_catalog", "unnest", new Expr.Cast(result, Typing.nameOf(typeOf(call, catalog), catalog)))
                : result;
    }

    public static SqlType typeOf(Expr.Call call, Catalog catalog) {
        Optional<Membership> membership = Membership.of(call, catalog);
        if (membership.isPresent()) {
            return membership.get().gathered(catalog);
        }
        Expr blank = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Literal it ? it.blank() : super.expr(expr);
            }
        }.expr(gathered(call, catalog));
        return catalog.outputs(select(blank)).getFirst().type();
    }

    /** An unbound tree with the results of such calls of trusted routines in their places. */
    static Expr made(Expr condition, Catalog catalog) {
        return made(condition, catalog, call -> isTrusted(call.name(), catalog));
    }

    /** Likewise for an encrypted column's default, whose routine may read settings wherever it runs. */
    static Expr madeInDefault(Expr value, Catalog catalog) {
        return made(
                value,
                catalog,
                call -> !catalog.isPortable(Name.of(call.name()))
                        && catalog.routine(Name.of(call.name()))
                                        .orElseThrow()
                                        .meantBy(call.arguments().size())
                                        .volatility()
                                == 's');
    }

    private static Expr made(Expr condition, Catalog catalog, Predicate<Expr.Call> chosen) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (!(expr instanceof Expr.Call call && isOnce(call, catalog) && chosen.test(call))) {
                    return super.expr(expr);
                }
                CallResult result = catalog.result(making(call, catalog));
                Expr text = result.text() == null
                        ? Expr.Literal.NULL
                        : new Expr.Literal(
                                Expr.Literal.Kind.STRING,
                                result.text(),
                                result.secret() == null ? Position.NONE : Position.HELD);
                return standIn(call, new Expr.Cast(text, Typing.nameOf(typeOf(call, catalog), catalog)), catalog);
            }
        }.expr(condition);
    }

    private static boolean isOne(Expr.Call call, Catalog catalog) {
        return call.isSimple()
                && !call.name().getFirst().equals("blindfold")
                && catalog.routine(Name.of(call.name()))
                        .map(it -> it.meantBy(call.arguments().size()))
                        .filter(it ->
                                !it.builtin() && !it.aggregate() && (!it.returnsSet() || hasOneColumn(call, catalog)))
                        .isPresent()
                && !readsRow(call);
    }

    static boolean readsRow(Expr value) {
        return Trees.contains(
                value,
                it -> it instanceof Expr.Column
                        || it instanceof Expr.Star
                        || it instanceof Expr.Subquery
                        || it instanceof Expr.Param);
    }

    private static boolean isOnce(Expr.Call call, Catalog catalog) {
        return isOne(call, catalog) || Membership.of(call, catalog).isPresent();
    }

    private static boolean returnsSet(Expr.Call call, Catalog catalog) {
        return catalog.routine(Name.of(call.name()))
                .orElseThrow()
                .meantBy(call.arguments().size())
                .returnsSet();
    }

    private static boolean hasOneColumn(Expr.Call call, Catalog catalog) {
        return catalog.routine(Name.of(call.name())).orElseThrow().overloads().stream()
                .map(Overload::trusted)
                .allMatch(code ->
                        code != null && !code.result().is(Code.RECORD) && !Callee.isComposite(code.result(), catalog));
    }

    private static Expr gathered(Expr.Call call, Catalog catalog) {
        return returnsSet(call, catalog) ? Expr.Subquery.of(Expr.Subquery.Use.ARRAY, selecting(call)) : call;
    }

    private static Query selecting(Expr value) {
        return Query.of(Query.Select.of(List.of(new Target(value, "value")), List.of(), null));
    }

    private static String select(Expr value) {
        return Printer.print(selecting(value)).sql();
    }
}
