package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A parsed body.
 *
 * @param variables by slot
 * @param names the arguments, and the variables that the language declares
 */
public record Program(List<Variable> variables, Names names, Step.Line body) {
    /** Gives PostgreSQL's error for bad syntax. The language is {@code sql} or {@code plpgsql}. */
    public static Program of(Code code) {
        return code.language().equals("sql") ? SqlBody.parse(code) : new StepParser(code).program();
    }

    /** One statement whose only variables are {@code $1}, {@code $2} and so on, as EXECUTE has them. */
    public static Program ofParameters(String sql, List<SqlType> types) {
        return of(unnamed("sql", sql, Lists.map(types, type -> new Code.Argument("", 'i', type, null)), Code.VOID));
    }

    /** A trigger's WHEN, as a function whose only SQL is the condition. */
    public static Code condition(String expression) {
        return unnamed("plpgsql", "BEGIN RETURN (" + expression + "\n); END", List.of(), Code.TRIGGER);
    }

    /** The variable of an argument, by its place in a call. */
    public static int slotOf(Code code, int passed) {
        return IntStream.range(0, code.arguments().size())
                .filter(i -> code.kind() == 'p' || code.arguments().get(i).isInput())
                .skip(passed)
                .findFirst()
                .orElseThrow();
    }

    public boolean usesCurrentOf() {
        return uses().stream()
                .anyMatch(use -> use.role() == Use.Role.COMMAND
                        ? use.sql().statement().sql().toLowerCase(Locale.ROOT).contains("current of")
                        : use.sql().statement().node().children("whereClause").stream()
                                .anyMatch(it -> it.is("CurrentOfExpr")));
    }

    public boolean mayEndTransaction() {
        return steps().stream().anyMatch(step -> step instanceof Step.End || step instanceof Step.Call);
    }

    public boolean fetches() {
        return steps().stream().anyMatch(Step.Fetch.class::isInstance);
    }

    /** Every step, at any depth, in the order of the text. */
    public List<Step> steps() {
        List<Step> steps = new ArrayList<>();
        collect(List.of(body), steps);
        return steps;
    }

    /** All the SQL in the body. */
    public List<Use> uses() {
        return steps().stream().flatMap(step -> Use.in(step).stream()).toList();
    }

    /** An argument, FOUND, NEW or the like. */
    public Optional<Variable> variable(String name) {
        return names.find(List.of(name), _ -> false).map(Names.Found::variable);
    }

    private static Code unnamed(String language, String body, List<Code.Argument> arguments, SqlType result) {
        return new Code(
                0, new Name(null, ""), 'f', language, body, arguments, result, false, false, 'v', false, "", Map.of());
    }

    private static void collect(List<Step.Line> lines, List<Step> steps) {
        for (Step.Line line : lines) {
            steps.add(line.step());
            switch (line.step()) {
                case Step.Block it -> {
                    collect(it.body(), steps);
                    if (it.handling() != null) {
                        it.handling().handlers().forEach(handler -> collect(handler.body(), steps));
                    }
                }
                case Step.Choice it -> {
                    it.branches().forEach(branch -> collect(branch.body(), steps));
                    collect(Objects.requireNonNullElse(it.otherwise(), List.of()), steps);
                }
                case Step.Loop it -> collect(it.body(), steps);
                default -> {}
            }
        }
    }

    @Override
    public String toString() {
        return "Program";
    }
}
