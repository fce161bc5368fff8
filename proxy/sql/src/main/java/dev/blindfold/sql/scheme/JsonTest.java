package dev.blindfold.sql.scheme;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.PathQuery;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A test of a part of a jsonb column against constants, which path tokens can narrow. */
public record JsonTest(Expr.Column column, List<Constant> steps, PathQuery.Kind kind, List<Constant> operands) {
    /** One value, or an array of them. */
    public record Constant(Expr expr, boolean array) {}

    /** A part of a document, as jsonb or as text. */
    private record Part(Expr.Column column, List<Constant> steps, boolean text) {
        Part below(List<Constant> more, boolean asText) {
            return new Part(column, Lists.concat(steps, more), asText);
        }
    }

    /** The operators that the label {@code json} may help with. */
    public static boolean isOperator(String symbol) {
        return Set.of("@>", "<@", "?", "?|", "?&", "->", "->>", "#>", "#>>").contains(symbol);
    }

    /** Null if the condition is no such thing. */
    public static @Nullable JsonTest of(Expr condition, Secrets secrets, Effects effects) {
        Reader reader = new Reader(secrets, effects);
        return switch (condition) {
            case Expr.Operator it
            when it.operands().size() == 2 -> {
                boolean swapped = it.symbol().equals("<@")
                        || (it.symbol().equals("=")
                                && effects.isConstant(it.operands().getFirst()));
                List<Expr> sides = swapped ? it.operands().reversed() : it.operands();
                yield reader.test(
                        sides.getFirst(),
                        it.symbol(),
                        Lists.rest(sides),
                        it.symbol().matches("[?][|&]"));
            }
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.IN -> reader.test(operands.getFirst(), "IN", Lists.rest(operands), false);
            case Expr.Quantified it
            when !it.all() && Expr.Operator.symbolOf(it.operator()).equals("=") ->
                reader.test(it.left(), "IN", List.of(it.array()), true);
            // Where a question mark is a placeholder, applications call the operators' functions.
            case Expr.Call it
            when it.isSimple() && it.arguments().size() == 2 ->
                reader.test(
                        it.arguments().getFirst(),
                        it.function(),
                        Lists.rest(it.arguments()),
                        it.function().startsWith("jsonb_exists_"));
            default -> null;
        };
    }

    private record Reader(Secrets secrets, Effects effects) {
        @Nullable
        JsonTest test(Expr value, String symbol, List<Expr> operands, boolean array) {
            Part part = part(value);
            if (part == null || !areConstant(operands) || operands.contains(Expr.Literal.NULL)) {
                return null;
            }
            PathQuery.Kind kind = part.text()
                    ? symbol.equals("=") || symbol.equals("IN") ? PathQuery.Kind.READS_AS : null
                    : switch (symbol) {
                        case "@>", "<@", "=", "jsonb_contains" -> PathQuery.Kind.CONTAINS;
                        case "?", "?|", "jsonb_exists", "jsonb_exists_any" -> PathQuery.Kind.HAS_ANY_KEY;
                        case "?&", "jsonb_exists_all" -> PathQuery.Kind.HAS_ALL_KEYS;
                        default -> null;
                    };
            return kind == null ? null : new JsonTest(part.column(), part.steps(), kind, constants(operands, array));
        }

        private @Nullable Part part(Expr value) {
            return switch (value) {
                case Expr.Column it
                when ValueTest.columnWith(Facet.PATHS, it, secrets, effects) != null -> new Part(it, List.of(), false);
                case Expr.Operator it
                when it.operands().size() == 2 && it.symbol().matches("[-#]>>?") ->
                    below(
                            it.operands(),
                            it.symbol().startsWith("#"),
                            it.symbol().endsWith(">>"));
                case Expr.Call it
                when it.isSimple()
                        && it.arguments().size() > 1
                        && it.function().matches("jsonb_extract_path(_text)?") ->
                    below(it.arguments(), false, it.function().endsWith("_text"));
                case Expr.Path it
                when it.steps().stream().allMatch(step -> !step.slice() && step.upper() != null) ->
                    below(
                            Lists.concat(
                                    List.of(it.base()), Lists.map(it.steps(), step -> requireNonNull(step.upper()))),
                            false,
                            false);
                case Expr.Cast it -> {
                    Part part = part(it.value());
                    Set<SqlType> harmless =
                            part != null && part.text() ? Set.of(SqlType.TEXT, SqlType.VARCHAR) : Set.of(SqlType.JSONB);
                    yield part != null && harmless.contains(effects.type(it.type())) ? part : null;
                }
                default -> null;
            };
        }

        /** The operands are a document and the steps into it. */
        private @Nullable Part below(List<Expr> operands, boolean array, boolean asText) {
            Part parent = part(operands.getFirst());
            return parent == null || parent.text() || !areConstant(Lists.rest(operands))
                    ? null
                    : parent.below(constants(Lists.rest(operands), array), asText);
        }

        private boolean areConstant(List<Expr> exprs) {
            return exprs.stream().allMatch(effects::isConstant);
        }

        private static List<Constant> constants(List<Expr> exprs, boolean array) {
            return Lists.map(exprs, expr -> new Constant(expr, array));
        }
    }
}
