package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** How a check, as PostgreSQL prints it, depends on the time. Its column is called {@code value}. */
public final class Clock {
    /** The columns from which {@link #pinned} reads the start of the transaction, and the present moment. */
    public static final String STARTED = "started";

    public static final String PRESENT = "present";

    /** Passes over most checks without parsing them. */
    private static final Pattern SUSPECT = Pattern.compile("(?i)(now|_timestamp|age)\\(|current_|localtime");

    private static final Map<String, String> FUNCTIONS = Map.of(
            "now",
            STARTED,
            "transaction_timestamp",
            STARTED,
            "statement_timestamp",
            PRESENT,
            "clock_timestamp",
            PRESENT);

    /** The type of each. The time of day is left out, because it starts again at midnight. */
    private static final Map<String, String> KEYWORDS =
            Map.of("CURRENT_DATE", "date", "CURRENT_TIMESTAMP", "timestamptz", "LOCALTIMESTAMP", "timestamp");

    private static final Set<String> ORDERED_TYPES =
            Set.of("date", "timestamp", "timestamptz", "int2", "int4", "int8", "numeric", "float8");

    private Clock() {}

    /** Whether this node, apart from its operands, reads the time. */
    public static boolean isReading(Expr expr) {
        return switch (expr) {
            case Expr.Keyword it -> KEYWORDS.containsKey(it.word());
            case Expr.Call it -> FUNCTIONS.containsKey(it.function()) || isAge(it);
            default -> false;
        };
    }

    /** Whether a value that passes the check now will always pass it. */
    public static boolean staysTrue(Expr check) {
        return isTimeless(check)
                || switch (check) {
                    case Expr.Form it
                    when it.syntax() == Syntax.AND || it.syntax() == Syntax.OR ->
                        it.operands().stream().allMatch(Clock::staysTrue);
                    case Expr.Operator it when Set.of("<", "<=").contains(it.symbol()) -> lastRises(it.operands());
                    case Expr.Operator it
                    when Set.of(">", ">=").contains(it.symbol()) ->
                        lastRises(it.operands().reversed());
                    default -> false;
                };
    }

    /** The check with the time taken from {@link #STARTED} and {@link #PRESENT}, or nothing if it reads no time. */
    public static Optional<String> pinned(String check) {
        if (!SUSPECT.matcher(check).find()) {
            return Optional.empty();
        }
        Expr parsed = ExpressionBuilder.parse(check);
        if (isTimeless(parsed)) {
            return Optional.empty();
        }
        Target target = new Target(new Pinner().expr(parsed), "passes");
        return Optional.of("("
                + Printer.print(Query.of(Query.Select.of(List.of(target), List.of(), null)))
                        .sql() + ")");
    }

    private static final class Pinner extends TreeMapper {
        @Override
        public Expr expr(Expr expr) {
            return switch (expr) {
                case Expr.Keyword it
                when isReading(it) -> {
                    List<Expr> precision =
                            it.precision() < 0 ? List.of() : List.of(Expr.Literal.number(it.precision()));
                    List<String> type = List.of("pg_catalog", Objects.requireNonNull(KEYWORDS.get(it.word())));
                    yield new Expr.Cast(column(STARTED), new TypeName(type, precision, false));
                }
                case Expr.Call it
                when isAge(it) ->
                    it.withArguments(exprs(List.of(
                            new Expr.Keyword("CURRENT_DATE", -1), it.arguments().getFirst())));
                case Expr.Call it when isReading(it) -> column(Objects.requireNonNull(FUNCTIONS.get(it.function())));
                default -> super.expr(expr);
            };
        }

        private static Expr column(String name) {
            return new Expr.Column(List.of(name), Position.NONE);
        }
    }

    /** Whether it never gets smaller as time passes. */
    private static boolean rises(Expr expr) {
        return switch (expr) {
            case Expr.Cast it -> ORDERED_TYPES.contains(it.type().names().getLast()) && rises(it.value());
            case Expr.Operator it
            when it.operands().size() == 2 ->
                (it.symbol().equals("+") && lastRises(it.operands()))
                        || (Set.of("+", "-").contains(it.symbol())
                                && lastRises(it.operands().reversed()));
            case Expr.Call it when isReading(it) -> it.arguments().stream().allMatch(Clock::isTimeless);
            case Expr.Call it ->
                switch (it.function()) {
                    case "date", "date_trunc", "timezone" -> lastRises(it.arguments());
                    case "age" -> lastRises(it.arguments().reversed());
                    case "extract", "date_part" -> neverWraps(it.arguments().getFirst()) && lastRises(it.arguments());
                    default -> false;
                };
            default -> isReading(expr);
        };
    }

    private static boolean neverWraps(Expr field) {
        return field instanceof Expr.Cast cast
                ? neverWraps(cast.value())
                : field instanceof Expr.Literal name && name.text().matches("(?i)years?|epoch");
    }

    /** Whether the last operand rises, and the others stay as they are. */
    private static boolean lastRises(List<Expr> operands) {
        return rises(operands.getLast())
                && operands.subList(0, operands.size() - 1).stream().allMatch(Clock::isTimeless);
    }

    private static boolean isTimeless(Expr expr) {
        return !Trees.contains(expr, Clock::isReading);
    }

    /** With one argument it counts from today's midnight. */
    private static boolean isAge(Expr.Call call) {
        return call.function().equals("age") && call.arguments().size() == 1;
    }
}
