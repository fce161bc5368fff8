package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/** CALL, as far as it shows where results can be put. */
public record ProcedureCall(String procedure, List<Argument> arguments) {
    /**
     * One argument as it is written.
     *
     * @param parameter empty if it is given by position
     * @param variable the dotted name or {@code $n} that it consists of, and otherwise one empty name
     */
    public record Argument(String parameter, List<String> variable) {}

    private static final List<String> NO_VARIABLE = List.of("");

    public static ProcedureCall of(ParsedStatement statement) {
        Node call = statement.node().child("funccall");
        return new ProcedureCall(
                call.names("funcname").getLast(),
                Lists.map(
                        call.children("args"),
                        it -> it.is("NamedArgExpr")
                                ? new Argument(it.text("name"), variable(it.child("arg")))
                                : new Argument("", variable(it))));
    }

    /** What stands for the parameter at a position, which has this name. */
    public List<String> variableFor(int position, String parameter) {
        return position < arguments.size()
                        && arguments.get(position).parameter().isEmpty()
                ? arguments.get(position).variable()
                : arguments.stream()
                        .filter(it -> !parameter.isEmpty() && it.parameter().equals(parameter))
                        .findFirst()
                        .map(Argument::variable)
                        .orElse(NO_VARIABLE);
    }

    private static List<String> variable(Node value) {
        return value.is("ParamRef")
                ? List.of("$" + value.number("number"))
                : value.is("ColumnRef") ? value.names("fields") : NO_VARIABLE;
    }
}
