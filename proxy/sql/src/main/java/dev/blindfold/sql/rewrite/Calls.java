package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.scheme.Scheme;
import dev.blindfold.sql.scheme.Trigrams;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.Window;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The functions that can take an encrypted argument, each with the capability that it needs. */
final class Calls {
    private static final Set<String> ROW_PICKERS = Set.of("lag", "lead", "first_value", "last_value", "nth_value");

    /** Before version 18 these have an order but no min or max. */
    private static final Set<Family> NO_EXTREMES = Set.of(Family.BOOLEAN, Family.UUID, Family.BYTEA);

    private static final Map<String, Capability> HELPED_BY = Map.of(
            "sum",
            Capability.TOTAL,
            "avg",
            Capability.TOTAL,
            "min",
            Capability.ORDER,
            "max",
            Capability.ORDER,
            "lower",
            Capability.NOCASE,
            "upper",
            Capability.NOCASE,
            Effects.PRODUCT,
            Capability.PRODUCT,
            Effects.HAS_WORDS,
            Capability.SEARCH);

    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;
    private final Comparisons comparisons;

    Calls(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
        this.comparisons = new Comparisons(rewriter);
    }

    Operand rewrite(Expr.Call call) {
        return rewriter.effects().isAggregate(call) ? exprs.insideAggregate(() -> apply(call)) : apply(call);
    }

    private Operand apply(Expr.Call original) {
        Expr.Call call = clauses(original);
        String function = call.function();
        boolean oneAggregated =
                call.arguments().size() == 1 && call.style() == Expr.Call.Style.PLAIN && call.over() == null;
        if (oneAggregated && (function.equals("sum") || function.equals("avg"))) {
            Optional<EncryptedColumn> origin =
                    rewriter.secrets().origin(call.arguments().getFirst());
            if (origin.isPresent()) {
                return new Sums(rewriter, origin.get(), function)
                        .rewrite(call.arguments().getFirst(), call.filter());
            }
        }
        List<Operand> arguments = exprs.operands(call.arguments());
        if (!arguments.isEmpty()
                && arguments.getFirst() instanceof Operand.Encrypted value
                && Lists.rest(arguments).stream().allMatch(it -> it.origin() == null)) {
            Operand result = overCiphertext(call, value, Lists.rest(arguments));
            if (result != null) {
                return result;
            }
        }
        return new Operand.Plain(call.withArguments(
                Lists.map(arguments, it -> exprs.plain(it, function + "()", HELPED_BY.get(function)))));
    }

    private @Nullable Operand overCiphertext(Expr.Call call, Operand.Encrypted value, List<Operand> others) {
        Scheme.Subject subject = new CallSubject(rewriter, value, others);
        Optional<Expr> answer =
                call.isSimple() ? Scheme.first(scheme -> scheme.answer(call, subject)) : Optional.empty();
        if (answer.isPresent()) {
            if (!call.name().getFirst().equals(Effects.INTERNAL)) {
                rewriter.boundReads().requireRecheck(value);
            }
            return new Operand.Plain(answer.get());
        }
        return switch (call.function()) {
            case "count" -> others.isEmpty() ? count(call, value) : null;
            case "min", "max" ->
                others.isEmpty() && !NO_EXTREMES.contains(Family.of(value.type())) ? extreme(call, value) : null;
            case "lower", "upper" -> {
                Facet facet = call.function().equals("lower") ? Facet.LOWER : Facet.UPPER;
                yield Trigrams.isFold(call)
                        ? Lists.ifPresent(
                                value.facets().get(facet), expr -> new Operand.Folded(value.column(), facet, expr))
                        : null;
            }
            case Effects.INTERNAL + "." + SpliceForms.RAW_CELL ->
                new Operand.Plain(new Expr.Cast(value.cell(), TypeName.builtin("bytea")));
            case Effects.INTERNAL + "." + Effects.ADD_CELLS -> {
                BoundReads.requireNone(value, "sum()");
                yield new Operand.Computed(value.column(), "sum()", SmallGroups.fromCells(value, null, null));
            }
            case Effects.PRODUCT -> others.isEmpty() ? product(call, value) : null;
            default -> {
                if (call.over() != null
                        && ROW_PICKERS.contains(call.function())
                        && others.size() < 2
                        && !rewriter.effects().isVolatile(Trees.inventory(call))) {
                    BoundReads.requireNone(value, call.function() + "()");
                    List<Expr> offset = Lists.map(others, it -> exprs.plain(it, call.function() + "()"));
                    yield value.withType(value.type().unmodified())
                            .map(facet -> builtin(call).withArguments(Lists.concat(List.of(facet), offset)));
                }
                yield SpliceForms.slice(call, value, rewriter);
            }
        };
    }

    /** A user's overload could fit a cell although it does not fit the value. */
    private static Expr.Call builtin(Expr.Call call) {
        return call.withName(List.of("pg_catalog", call.function()));
    }

    /** Rewrites everything but the arguments. */
    private Expr.Call clauses(Expr.Call call) {
        boolean sortsValues = call.style() == Expr.Call.Style.WITHIN_GROUP;
        List<SortKey> order = sortsValues
                ? exprs.plainMapper(call.function() + "()").order(call.order())
                : comparisons.order(call.order(), exprs::operand);
        return new Expr.Call(
                call.name(),
                call.arguments(),
                call.style(),
                order,
                exprs.optionalCondition(call.filter()),
                Lists.ifPresent(call.over(), this::window),
                call.at());
    }

    private Window window(Window window) {
        Window.Frame frame = exprs.plainMapper("a window frame")
                .window(new Window(null, List.of(), List.of(), window.frame()))
                .frame();
        boolean measuresValues = frame != null
                && frame.unit().equals("RANGE")
                && (frame.start().offset() != null || frame.end().offset() != null);
        List<SortKey> order = measuresValues
                ? exprs.plainMapper("RANGE with an offset").order(window.order())
                : comparisons.order(window.order(), exprs::operand);
        return new Window(
                null,
                Lists.map(
                        window.partition(),
                        key -> comparisons.key(exprs.operand(key), Capability.EQUALITY, "PARTITION BY")),
                order,
                frame);
    }

    private Operand count(Expr.Call call, Operand.Encrypted value) {
        boolean distinct = call.style() == Expr.Call.Style.DISTINCT;
        return new Operand.Plain(builtin(call)
                .withArguments(List.of(
                        distinct ? comparisons.key(value, Capability.EQUALITY, "count(DISTINCT)") : value.cell())));
    }

    private Operand extreme(Expr.Call call, Operand.Encrypted value) {
        String function = call.function();
        Query.Select select = exprs.select();
        boolean byBuckets = rewriter.isLenient()
                && comparisons.hasBuckets(value)
                && call.isSimple()
                && select != null
                && select.groupBy().isEmpty();
        Expr cell = byBuckets ? value.cell() : comparisons.key(value, Capability.ORDER, function + "()");
        BoundReads.requireNone(value, function + "()");
        Map<Facet, Expr> facets = new EnumMap<>(Facet.class);
        facets.put(Facet.CELL, aggregate("blindfold", function, cell, call.filter(), call.over()));
        Expr written = value.facets().get(Facet.WRITTEN);
        if (written != null) {
            // Arrays sort by their first element, so the extreme pair has the extreme value as it was written.
            Expr pair = Expr.Form.of(Syntax.ARRAY, new Expr.Cast(cell, TypeName.builtin("bytea")), written);
            Expr filter = Expr.Form.join(
                    Syntax.AND,
                    Lists.concat(
                            Expr.Form.parts(Syntax.AND, call.filter()),
                            List.of(Expr.Form.of(Syntax.IS_NOT_NULL, cell))));
            facets.put(
                    Facet.WRITTEN,
                    new Expr.Path(
                            aggregate("pg_catalog", function, pair, filter, call.over()),
                            List.of(new Expr.Step(null, null, Expr.Literal.number(2), false))));
        }
        return value.withType(Comparisons.openType(value)).withFacets(facets);
    }

    private static Expr aggregate(
            String schema, String name, Expr argument, @Nullable Expr filter, @Nullable Window over) {
        return new Expr.Call(
                List.of(schema, name),
                List.of(argument),
                Expr.Call.Style.PLAIN,
                List.of(),
                filter,
                over,
                Position.NONE);
    }

    private @Nullable Operand product(Expr.Call call, Operand.Encrypted value) {
        if (call.style() != Expr.Call.Style.PLAIN
                || call.over() != null
                || !value.facets().containsKey(Facet.PRODUCT)) {
            return null;
        }
        List<Expr> inputs = Lists.map(
                List.of(Facet.PRODUCT, Facet.TALLY),
                facet -> Expr.Call.of(
                                "blindfold",
                                facet == Facet.PRODUCT ? "rsa_product" : "paillier_sum",
                                requireNonNull(value.facets().get(facet)),
                                rewriter.slot(new Slot.OfScheme(value.column(), facet)))
                        .withFilter(call.filter()));
        return new Operand.Computed(
                value.column(),
                "a product",
                Formula.reading(new Formula.Product(value.column()), SqlType.NUMERIC, inputs));
    }
}
