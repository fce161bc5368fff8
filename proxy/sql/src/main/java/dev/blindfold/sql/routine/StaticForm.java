package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An EXECUTE written out as an ordinary statement, to see what its values meet. It is never run.
 *
 * @param text with a mark for each name that only running the routine gives
 * @param values the queries for those that the string takes in, and for those after USING
 */
record StaticForm(String text, List<String> values, Names names) {
    private static final String GAP = "\u0001";
    private static final int MOST_FORMS = 32;
    private static final Pattern SPECIFIER = Pattern.compile("%(?:%|(?:(\\d{1,4})\\$)?([sIL]))");
    private static final Pattern PARAMETER = Pattern.compile("\\$(\\d{1,4})");
    private static final Pattern TABLE_GAP =
            Pattern.compile("(?i)\\b(from|into|update|join|only)\\s+[\\w.\"]*" + GAP + "[\\w.\"" + GAP + "]*");
    private static final Pattern BEFORE_VALUE = Pattern.compile("(?i)(?:[=<>~]|\\bi?like|\\bin\\s*\\()\\s*$");
    private static final Pattern ON_ROWS =
            Pattern.compile("(?i)[\\s(]*(?:" + GAP + "|(?:select|insert|update|delete|merge|with|call)\\b)");

    /** One for each way to build the string. The function gives an argument's text by its slot, if it may be used. */
    static List<StaticForm> of(Step.Dynamic source, Program program, IntFunction<@Nullable String> arguments) {
        Builder builder = new Builder(program, arguments);
        return builder.pieces(source.text()).stream()
                .map(pieces -> builder.written(pieces, source))
                .filter(it ->
                        !it.values().isEmpty() && ON_ROWS.matcher(it.text()).lookingAt())
                .toList();
    }

    boolean hasGaps() {
        return text.contains(GAP);
    }

    /** With these for the names that are not known. Empty if that makes no statement. */
    Optional<Use> with(Name table, String column) {
        return use(TABLE_GAP
                .matcher(text)
                .replaceAll("$1 " + Matcher.quoteReplacement(table.sql()))
                .replace(GAP, Name.quote(column)));
    }

    Optional<Use> whole() {
        return hasGaps() ? Optional.empty() : use(text);
    }

    /** A query of the values alone. */
    Optional<Use> ofValues() {
        return use("SELECT " + String.join(", ", values));
    }

    private Optional<Use> use(String sql) {
        try {
            return Optional.of(new Use(
                    new Sql(ParsedStatement.parse(sql), names, Sql.Conflict.USE_COLUMN),
                    Use.Role.STATEMENT,
                    List.of()));
        } catch (SqlException _) {
            return Optional.empty();
        }
    }

    private sealed interface Piece {}

    private record Text(String text) implements Piece {}

    /** The conversion is a letter of {@code format}. The variable is the whole expression, if one is. */
    private record Hole(
            String conversion, Expr value, @Nullable Variable variable) implements Piece {}

    private static final class Builder {
        private final Program program;
        private final IntFunction<@Nullable String> arguments;
        private final Map<Variable, List<List<Piece>>> held = new HashMap<>();

        Builder(Program program, IntFunction<@Nullable String> arguments) {
            this.program = program;
            this.arguments = arguments;
        }

        /** Here and below, a list of pieces for each alternative. */
        List<List<Piece>> pieces(Sql expression) {
            try {
                return StatementBuilder.statement(expression.statement().node()) instanceof Query query
                                && query.body() instanceof Query.Select select
                                && !select.targets().isEmpty()
                        ? pieces("s", select.targets().getFirst().value(), expression.names())
                        : List.of(List.of(new Text(GAP)));
            } catch (SqlException _) {
                return List.of(List.of(new Text(GAP)));
            }
        }

        StaticForm written(List<Piece> pieces, Step.Dynamic source) {
            List<String> using =
                    Lists.map(source.using(), it -> "(" + it.statement().sql() + "\n)");
            List<String> values = new ArrayList<>(using);
            StringBuilder text = new StringBuilder();
            boolean quoted = false;
            for (Piece piece : pieces) {
                String part = switch (piece) {
                    case Text it -> it.text();
                    case Hole it ->
                        quoted
                                        || isValue(it)
                                        || (it.conversion().equals("s")
                                                && BEFORE_VALUE.matcher(text).find())
                                ? null
                                : name(it);
                };
                // A call may make any part of a statement from its arguments.
                if (piece instanceof Hole it
                        && (part == null || (it.conversion().equals("s") && it.value() instanceof Expr.Call))) {
                    values.add("("
                            + Printer.print(Stages.select(List.of(it.value()))).sql() + ")");
                }
                if (part != null) {
                    quoted ^= part.chars().filter(c -> c == '\'').count() % 2 == 1;
                    text.append(PARAMETER.matcher(part).replaceAll(found -> {
                        int index = Integer.parseInt(found.group(1)) - 1;
                        return Matcher.quoteReplacement(index >= 0 && index < using.size() ? using.get(index) : "$");
                    }));
                } else {
                    text.append(quoted ? "' || " + values.getLast() + " || '" : values.getLast());
                }
            }
            return new StaticForm(text.toString(), values, source.text().names());
        }

        private static boolean isValue(Hole hole) {
            return hole.conversion().equals("L") || (hole.variable() != null && CommandText.isInteger(hole.variable()));
        }

        private String name(Hole hole) {
            String text = hole.value() instanceof Expr.Literal it
                    ? it.text()
                    : hole.variable() == null
                            ? null
                            : arguments.apply(hole.variable().slot());
            return text == null ? GAP : hole.conversion().equals("I") ? Name.quote(text) : text;
        }

        private List<List<Piece>> pieces(String conversion, Expr expr, Names names) {
            Variable variable = expr instanceof Expr.Column column
                    ? names.find(column.names(), _ -> false)
                            .filter(found -> found.parts() == column.names().size())
                            .map(Names.Found::variable)
                            .orElse(null)
                    : null;
            Hole hole = new Hole(conversion, expr, variable);
            List<List<Piece>> found = !conversion.equals("s") || isValue(hole)
                    ? List.of()
                    : switch (expr) {
                        case Expr.Literal it -> List.of(List.of(new Text(it.text())));
                        case Expr.Cast it -> pieces(conversion, it.value(), names);
                        case Expr.Operator it when it.symbol().equals("||") -> inTurn(it.operands(), names);
                        case Expr.Form it
                        when it.syntax() == Syntax.COALESCE ->
                            pieces(conversion, it.operands().getFirst(), names);
                        case Expr.Form it
                        when it.syntax().shape() == Syntax.Shape.CASE ->
                            Flow.caseResults(it).stream()
                                    .filter(result -> !(result instanceof Expr.Literal none
                                            && none.kind() == Expr.Literal.Kind.NULL))
                                    .flatMap(result -> pieces(conversion, result, names).stream())
                                    .toList();
                        case Expr.Call it when !it.arguments().isEmpty() -> call(it, names);
                        default -> variable == null ? List.of() : assigned(variable);
                    };
            return found.isEmpty() ? List.of(List.of(hole)) : found;
        }

        private List<List<Piece>> call(Expr.Call call, Names names) {
            Expr first = call.arguments().getFirst();
            return switch (call.function()) {
                case "concat" -> inTurn(call.arguments(), names);
                case "quote_ident" -> pieces("I", first, names);
                case "quote_literal", "quote_nullable" -> pieces("L", first, names);
                case "format" ->
                    pieces("s", first, names).stream()
                            .flatMap(it -> formatted(it, Lists.rest(call.arguments()), names).stream())
                            .toList();
                default -> List.of();
            };
        }

        private List<List<Piece>> inTurn(List<Expr> parts, Names names) {
            return parts.stream().map(it -> pieces("s", it, names)).reduce(List.of(List.of()), Builder::joined);
        }

        private List<List<Piece>> formatted(List<Piece> template, List<Expr> values, Names names) {
            List<List<Piece>> made = List.of(List.of());
            int next = 0;
            for (Piece piece : template) {
                if (!(piece instanceof Text(String text))) {
                    made = joined(made, List.of(List.of(piece)));
                    continue;
                }
                int end = 0;
                for (Matcher found = SPECIFIER.matcher(text); found.find(); end = found.end()) {
                    made = joined(made, List.of(List.of(new Text(text.substring(end, found.start())))));
                    int index = found.group(1) == null ? next : Integer.parseInt(found.group(1)) - 1;
                    if (found.group(2) != null && index >= 0 && index < values.size()) {
                        made = joined(made, pieces(found.group(2), values.get(index), names));
                        next = index + 1;
                    } else {
                        made = joined(made, List.of(List.of(new Text("%"))));
                    }
                }
                made = joined(made, List.of(List.of(new Text(text.substring(end)))));
            }
            // A string that the template does not show may take any value.
            return template.stream().allMatch(Text.class::isInstance)
                    ? made
                    : joined(made, List.of(Lists.map(values, it -> new Hole("L", it, null))));
        }

        /** Each assignment counts, in the order of the text, so a string that grows has all its conditions. */
        private List<List<Piece>> assigned(Variable variable) {
            if (held.putIfAbsent(variable, List.of()) == null) {
                for (Use use : program.uses()) {
                    if (use.role() != Use.Role.COMMAND && use.into().equals(List.of(Place.of(variable)))) {
                        List<List<Piece>> made = pieces(use.sql());
                        List<List<Piece>> kept = held.getOrDefault(variable, List.of()).stream()
                                .filter(old -> made.stream().noneMatch(it -> it.containsAll(old)))
                                .toList();
                        held.put(variable, Lists.concat(kept, made));
                    }
                }
            }
            return held.getOrDefault(variable, List.of());
        }

        private static List<List<Piece>> joined(List<List<Piece>> starts, List<List<Piece>> ends) {
            return starts.stream()
                    .flatMap(start -> ends.stream().map(end -> Lists.concat(start, end)))
                    .limit(MOST_FORMS)
                    .toList();
        }
    }
}
