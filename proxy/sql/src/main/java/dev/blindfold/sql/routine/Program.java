package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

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
