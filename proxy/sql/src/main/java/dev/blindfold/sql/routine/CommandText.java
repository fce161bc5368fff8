package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Works out the statements that an EXECUTE can run, where only their constants are unknown. */
public final class CommandText {
    private static final int MOST_TEXTS = 32;
    private static final Pattern SPECIFIER = Pattern.compile("%(?:%|(?:(\\d{1,4})\\$)?([sIL]))|%");
    private static final Set<String> INTEGERS = Set.of("int", "integer", "int2", "int4", "int8", "smallint", "bigint");

    private final Code code;
    private final Program program;
    private final Map<String, String> known;
    private final Set<Variable> following = new HashSet<>();

    CommandText(Code code, Program program, Map<String, String> known) {
        this.code = code;
        this.program = program;
        this.known = known;
    }

    /** What a trigger's function knows before it runs. */
    public static Map<String, String> ofTrigger(Name table, String trigger, List<String> arguments) {
        Map<String, String> known = new HashMap<>(Map.of(
                "tg_name", trigger,
                "tg_table_name", table.name(),
                "tg_relname", table.name(),
                "tg_table_schema", String.valueOf(table.schema()),
                "tg_relid", table.sql()));
        for (int i = 0; i < arguments.size(); i++) {
            known.put("tg_argv" + i, arguments.get(i));
        }
        return known;
    }

    /** The targets that get no value from any SQL of their own. */
    static List<Place> filledOtherwise(Program program) {
        return program.steps().stream()
                .flatMap(step -> switch (step) {
                    case Step.Fetch it -> it.into().stream();
                    case Step.Diagnostics it -> it.items().stream().map(Step.Diagnostic::target);
                    default -> Stream.<Place>empty();
                })
                .toList();
    }

    Optional<List<ParsedStatement>> statements(Sql command) {
        List<String> texts = texts(command);
        try {
            return texts.isEmpty()
                    ? Optional.empty()
                    : Optional.of(texts.stream()
                            .flatMap(text -> ParsedStatement.parseAll(text).stream())
                            .toList());
        } catch (SqlException _) {
            return Optional.empty();
        }
    }

    /** Here and below, every value that there can be; none if they are not known. */
    private List<String> texts(Sql expression) {
        try {
            return StatementBuilder.statement(expression.statement().node()) instanceof Query query
                            && query.body() instanceof Query.Select select
                            && select.from().isEmpty()
                            && select.targets().size() == 1
                    ? texts(select.targets().getFirst().value(), expression.names())
                    : List.of();
        } catch (SqlException _) {
            return List.of();
        }
    }

    private List<String> texts(Expr expr, Names names) {
        return switch (expr) {
            case Expr.Literal it when it.kind() != Expr.Literal.Kind.NULL -> List.of(it.text());
            case Expr.Cast it
            when Set.of("text", "regclass").contains(it.type().names().getLast()) -> texts(it.value(), names);
            case Expr.Operator it
            when it.symbol().equals("||") && it.operands().size() == 2 ->
                joined(
                        texts(it.operands().getFirst(), names),
                        texts(it.operands().getLast(), names));
            case Expr.Call it when !it.arguments().isEmpty() -> call(it, names);
            case Expr.Column it ->
                names.find(it.names(), _ -> false)
                        .filter(found -> found.parts() == it.names().size())
                        .map(found -> variable(found.variable(), ""))
                        .orElse(List.of());
            case Expr.Path(Expr.Column base, List<Expr.Step> steps)
            when steps.size() == 1
                    && !steps.getFirst().slice()
                    && steps.getFirst().upper() instanceof Expr.Literal index ->
                names.find(base.names(), _ -> false)
                        .map(found -> variable(found.variable(), index.text()))
                        .orElse(List.of());
            default -> List.of();
        };
    }

    private List<String> call(Expr.Call call, Names names) {
        Expr first = call.arguments().getFirst();
        return switch (call.function()) {
            case "quote_ident" -> converted("I", first, names);
            case "quote_literal", "quote_nullable" -> converted("L", first, names);
            case "format" ->
                union(Lists.map(texts(first, names), it -> formatted(it, Lists.rest(call.arguments()), names)));
            default -> List.of();
        };
    }

    private List<String> formatted(String format, List<Expr> arguments, Names names) {
        List<String> texts = List.of("");
        Matcher specifier = SPECIFIER.matcher(format);
        int end = 0;
        for (int next = 0; specifier.find(); end = specifier.end()) {
            texts = joined(texts, List.of(format.substring(end, specifier.start())));
            if (specifier.group().equals("%%")) {
                texts = joined(texts, List.of("%"));
                continue;
            }
            int index = specifier.group(1) == null ? next : Integer.parseInt(specifier.group(1)) - 1;
            if (specifier.group(2) == null || index < 0 || index >= arguments.size()) {
                return List.of();
            }
            texts = joined(texts, converted(specifier.group(2), arguments.get(index), names));
            next = index + 1;
        }
        return joined(texts, List.of(format.substring(end)));
    }

    private List<String> converted(String conversion, Expr value, Names names) {
        List<String> texts = texts(value, names);
        return switch (conversion) {
            case "L" -> texts.isEmpty() ? List.of("''") : Lists.map(texts, Printer::quote);
            // A number's stand-in is no name.
            case "I" -> texts.stream().anyMatch(it -> it.contains(" 0 ")) ? List.of() : Lists.map(texts, Name::quote);
            default -> texts;
        };
    }

    private List<String> variable(Variable variable, String subscript) {
        if (isInteger(variable)) {
            // The blanks keep it from becoming part of a name.
            return List.of(" 0 ");
        }
        List<Use> writers = program.uses().stream()
                .filter(use ->
                        use.into().stream().anyMatch(place -> place.variable().equals(variable)))
                .toList();
        boolean isOpen = variable.slot() < code.arguments().size()
                || filledOtherwise(program).stream()
                        .anyMatch(place -> place.variable().equals(variable));
        if (!isOpen && writers.isEmpty() && variable.type() instanceof Variable.Known) {
            return Optional.ofNullable(known.get(variable.name() + subscript)).stream()
                    .toList();
        }
        if (isOpen || !subscript.isEmpty() || !following.add(variable)) {
            return List.of();
        }
        List<String> texts = union(Lists.map(
                writers,
                use -> use.role() == Use.Role.VALUE && use.into().equals(List.of(Place.of(variable)))
                        ? texts(use.sql())
                        : List.<String>of()));
        following.remove(variable);
        return texts;
    }

    static boolean isInteger(Variable variable) {
        return switch (variable.type()) {
            case Variable.Known(SqlType type) -> type.is(SqlType.INTEGER) || type.is(SqlType.BIGINT);
            case Variable.Spelled(String name) -> INTEGERS.contains(name.strip().toLowerCase(Locale.ROOT));
            default -> false;
        };
    }

    private static List<String> union(List<List<String>> choices) {
        return choices.contains(List.<String>of())
                ? List.of()
                : choices.stream().flatMap(List::stream).distinct().toList();
    }

    private static List<String> joined(List<String> starts, List<String> ends) {
        return starts.size() * ends.size() > MOST_TEXTS
                ? List.of()
                : starts.stream()
                        .flatMap(start -> ends.stream().map(end -> start + end))
                        .toList();
    }
}
