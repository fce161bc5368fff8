package dev.blindfold.sql.routine;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes an EXECUTE out as an ordinary statement, to see what its values meet. It is never run. */
final class StaticForm {
    private static final Pattern HOLE = Pattern.compile("\\$(\\d{1,4})|%[sIL]");

    private StaticForm() {}

    /** Empty unless the string is a literal, or {@code format} of one whose names are literals too. */
    static Optional<Use> of(Step step) {
        Step.Source source = switch (step) {
            case Step.Run it -> it.source();
            case Step.ReturnQuery it -> it.source();
            case Step.Open it -> it.source();
            case Step.Loop it -> it.course() instanceof Step.Rows rows ? rows.source() : null;
            default -> null;
        };
        if (!(source instanceof Step.Dynamic(Sql text, List<Sql> using))) {
            return Optional.empty();
        }
        try {
            Expr command = Lineage.outputs(
                            StatementBuilder.statement(text.statement().node()), 0)
                    .getFirst();
            List<Expr> parts = command instanceof Expr.Call call
                            && call.function().equals("format")
                            && !call.arguments().isEmpty()
                    ? call.arguments()
                    : List.of(command);
            return parts.getFirst() instanceof Expr.Literal template
                    ? Optional.of(new Use(
                            new Sql(
                                    ParsedStatement.parse(filled(template.text(), Lists.rest(parts), using)),
                                    text.names(),
                                    Sql.Conflict.USE_COLUMN),
                            Use.Role.STATEMENT,
                            List.of()))
                    : Optional.empty();
        } catch (SqlException _) {
            return Optional.empty();
        }
    }

    /** A hole that cannot be filled stays, and the text then fails to parse. */
    private static String filled(String template, List<Expr> arguments, List<Sql> using) {
        Iterator<Expr> next = arguments.iterator();
        return HOLE.matcher(template).replaceAll(hole -> {
            String text = hole.group();
            if (hole.group(1) != null) {
                int index = Integer.parseInt(hole.group(1)) - 1;
                text = index >= 0 && index < using.size()
                        ? "(" + using.get(index).statement().sql() + "\n)"
                        : "%";
            } else if (next.hasNext()) {
                Expr argument = next.next();
                text = text.equals("%L")
                        ? "(" + Printer.print(Stages.select(List.of(argument))).sql() + ")"
                        : argument instanceof Expr.Literal it ? it.text() : "%%";
            }
            return Matcher.quoteReplacement(text);
        });
    }
}
