package dev.blindfold.sql.planner;

import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.ClockWords;
import dev.blindfold.values.SqlType;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Picks out the queries that name no table and only compute with the client's values. Frameworks test a value against a
 * check in this way before they save it, and nothing says for which column, so the trusted side answers them all.
 */
public final class Tableless {
    private static final Set<String> ARITHMETIC = Set.of("+", "-", "*", "/");

    private Tableless() {}

    /** For a query that names no table, bound or not. */
    public static boolean computesWithValues(Query query, List<SqlType> declared, Effects effects) {
        Trees.Inventory parts = Trees.inventory(query);
        List<Expr> exprs = parts.expressions();
        boolean filters = parts.queries().stream()
                .anyMatch(it -> it.body() instanceof Query.Select select && select.where() != null);
        if (exprs.stream().noneMatch(Tableless::isValue)
                || (!filters && exprs.stream().allMatch(Tableless::isProbe))
                || generatesRows(parts)
                || !declared.stream().allMatch(it -> it.isOpen() || BuiltinTypes.isPortable(it))) {
            return false;
        }
        List<Expr> remote = exprs.stream().filter(effects::needsDatabase).toList();
        // A test may read the clock or the user's name, which can be fetched by themselves and cannot fail.
        return (filters || exprs.stream().anyMatch(Tableless::isTest))
                ? remote.stream()
                        .allMatch(it -> Trees.children(it).isEmpty()
                                && !effects.spansRows(it)
                                && !effects.isVolatile(Trees.inventory(it)))
                : remote.isEmpty() && exprs.stream().noneMatch(Tableless::readsClock);
    }

    /** As in {@code date 'today'}. */
    private static boolean readsClock(Expr expr) {
        return expr instanceof Expr.Cast cast
                && cast.type().names().getLast().matches("date|time(stamp)?(tz)?")
                && cast.value() instanceof Expr.Literal literal
                && ClockWords.areIn(literal.text());
    }

    /** For one that a routine runs: any value may be meant for an encrypted column, and so may a random one. */
    public static boolean computesInRoutine(Query query, List<SqlType> declared, Effects effects) {
        Trees.Inventory parts = Trees.inventory(query);
        return !values(parts, effects).stream()
                        .allMatch(it -> it instanceof Expr.Param param
                                && param.index() < declared.size()
                                && namesObject(declared.get(param.index())))
                && parts.expressions().stream()
                        .noneMatch(it -> effects.needsDatabase(it) && effects.isVolatile(Trees.inventory(it)));
    }

    /** Whether it is regclass or the like, whose values only the database knows. */
    public static boolean namesObject(SqlType type) {
        return BuiltinTypes.isBuiltin(type) && BuiltinTypes.displayName(type).startsWith("reg");
    }

    /** What is to stay on the trusted side. A plain value that only the database can use, such as a setting's name, is not. */
    static List<Expr> values(Trees.Inventory parts, Effects effects) {
        Set<Expr> names = Collections.newSetFromMap(new IdentityHashMap<>());
        parts.expressions().stream()
                .filter(it -> effects.needsDatabase(it) || comparesObjects(it))
                .flatMap(it -> Trees.inventory(it).expressions().stream())
                .forEach(names::add);
        return parts.expressions().stream()
                .filter(it -> isValue(it) ? !names.contains(it) : isDraw(it, effects))
                .toList();
    }

    private static boolean comparesObjects(Expr expr) {
        return isTest(expr)
                && Trees.children(expr).stream().anyMatch(Effects::findsObject)
                && Trees.children(expr).stream().allMatch(it -> Effects.findsObject(it) || isValue(it));
    }

    private static boolean isDraw(Expr expr, Effects effects) {
        return expr instanceof Expr.Call && !effects.needsDatabase(expr) && effects.isVolatile(Trees.inventory(expr));
    }

    private static boolean isValue(Expr expr) {
        return expr instanceof Expr.Param || (expr instanceof Expr.Literal && !expr.equals(Expr.Literal.NULL));
    }

    /** A part of a query that only finds out whether the database answers: SELECT 1, SELECT 'ping', SELECT 1 + 1. */
    private static boolean isProbe(Expr expr) {
        return switch (expr) {
            case Expr.Literal _, Expr.Param _, Expr.Cast _ -> true;
            case Expr.Operator it ->
                ARITHMETIC.contains(it.symbol())
                        && it.operands().stream()
                                .allMatch(operand -> operand instanceof Expr.Literal literal
                                        && literal.kind() == Expr.Literal.Kind.NUMBER);
            default -> false;
        };
    }

    private static boolean isTest(Expr expr) {
        return expr instanceof Expr.Quantified
                || (expr instanceof Expr.Form form && form.syntax().isPredicate())
                || (expr instanceof Expr.Operator it && it.symbol().matches("[<=>]+|!?~~?\\*?"));
    }

    /** Such a query may return any number of rows, which the database streams. */
    private static boolean generatesRows(Trees.Inventory parts) {
        return parts.queries().stream().anyMatch(it -> it.with().recursive())
                || parts.expressions().stream()
                        .anyMatch(it ->
                                it instanceof Expr.Call call && call.function().equals("generate_series"));
    }
}
