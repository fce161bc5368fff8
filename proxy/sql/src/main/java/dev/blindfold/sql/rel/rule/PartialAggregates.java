package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rel.Lowering;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The aggregates that the database is to compute for {@link SplitAggregate}, and how the trusted side merges them. */
final class PartialAggregates {
    private static final Set<String> OF_EXTREMES = Set.of("min", "max", "bool_and", "bool_or", "every");

    private final Splitter splitter;
    private final Rel.Fetched fetched;
    private final boolean sendsCells;
    private final List<Expr> calls = new ArrayList<>();

    PartialAggregates(Splitter splitter, Rel.Fetched fetched, boolean sendsCells) {
        this.sendsCells = sendsCells;
        this.splitter = splitter;
        this.fetched = fetched;
    }

    List<Expr> calls() {
        return calls;
    }

    /** The aggregate over merged rows; null if they do not tell it. */
    @Nullable
    Expr merge(Expr.Call call) {
        String function = call.function();
        if (call.style() == Expr.Call.Style.DISTINCT) {
            return call;
        }
        if (function.equals("count") && call.style() == Expr.Call.Style.STAR) {
            return count(partial(Expr.Call.COUNT), call.filter());
        }
        if (call.style() != Expr.Call.Style.PLAIN
                || !call.order().isEmpty()
                || call.arguments().size() != 1) {
            return null;
        }
        Expr value = call.arguments().getFirst();
        Optional<SqlType> type = splitter.facts().stored(value).map(Relation.Column::type);
        if (OF_EXTREMES.contains(function)) {
            Expr whole = call.withFilter(null);
            return splitter.facts().hasOneSpelling(value) && canCompute(whole)
                    ? call.withArguments(List.of(partial(whole)))
                    : call;
        }
        if (type.isEmpty() || !fetched.aliases().contains(((Expr.Column) value).alias())) {
            return null;
        }
        boolean exact = Family.of(type.get()) == Family.INTEGER || Family.of(type.get()) == Family.NUMERIC;
        return switch (function) {
            case "count" -> count(partial(builtin("count", value)), call.filter());
            case "sum" ->
                !exact
                        ? null
                        : type.get().is(SqlType.INTEGER) || type.get().is(SqlType.SMALLINT)
                                ? cast(total(value, call.filter()), "int8")
                                : total(value, call.filter());
            case "avg" ->
                exact
                        ? Expr.Operator.of(
                                total(value, call.filter()), "/", sum(partial(builtin("count", value)), call.filter()))
                        : null;
            default -> null;
        };
    }

    /** A Paillier total for each merged row would cost more than it saves. */
    private Expr total(Expr value, @Nullable Expr filter) {
        if (splitter.analysis()
                .secrets()
                .origin(value)
                .filter(it -> !it.label().has(Capability.TOTAL))
                .isEmpty()) {
            return sum(partial(builtin("sum", value)), filter);
        }
        return sum(
                sendsCells && splitter.facts().hasOneSpelling(value)
                        ? partial(Expr.Call.of(Effects.INTERNAL, Effects.ADD_CELLS, value))
                        : Expr.Operator.of(cast(value, "numeric"), "*", partial(Expr.Call.COUNT)),
                filter);
    }

    private boolean canCompute(Expr call) {
        return splitter.canRun(Lowering.selecting(fetched.rows(), List.of(call)));
    }

    private Expr partial(Expr call) {
        if (!calls.contains(call)) {
            calls.add(call);
        }
        return new Rel.Fetched(fetched.name(), fetched.rows(), calls).column(call);
    }

    private static Expr count(Expr counts, @Nullable Expr filter) {
        return cast(Expr.Form.of(Syntax.COALESCE, sum(counts, filter), Expr.Literal.number(0)), "int8");
    }

    private static Expr sum(Expr value, @Nullable Expr filter) {
        return builtin("sum", value).withFilter(filter);
    }

    private static Expr.Call builtin(String function, Expr argument) {
        return Expr.Call.of("pg_catalog", function, argument);
    }

    private static Expr cast(Expr value, String type) {
        return new Expr.Cast(value, TypeName.builtin(type));
    }
}
