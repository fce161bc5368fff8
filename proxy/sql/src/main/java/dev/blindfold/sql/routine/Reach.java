package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ClockWords;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What pure code depends on. Code is pure if it names no relation, sequence or state of the session, and sends the
 * client nothing but its result or an error, so that it means the same in any database that has these things.
 */
public record Reach(Set<Call> calls, Set<Name> types) {
    public static final Reach NOTHING = new Reach(Set.of(), Set.of());

    public record Call(Name function, int arguments) {}

    /** For CREATE FUNCTION or CREATE DOMAIN. Empty if the code is not pure. */
    public static Optional<Reach> of(ParsedStatement source) {
        Node definition = source.node();
        Finder finder = new Finder();
        try {
            if (definition.is("CreateFunctionStmt")) {
                finder.function(definition);
            }
        } catch (SqlException _) {
            // A body can be stored unchecked.
            return Optional.empty();
        }
        finder.tree(definition);
        return finder.pure ? Optional.of(new Reach(finder.calls, finder.types)) : Optional.empty();
    }

    /** The text of a function's body, unless that is stored parsed. */
    public static Optional<String> body(ParsedStatement function) {
        return body(function.node());
    }

    private static Optional<String> body(Node function) {
        return option(function, "as").map(it -> it.names("arg").getFirst());
    }

    private static Optional<Node> option(Node function, String name) {
        return function.children("options").stream()
                .filter(it -> it.text("defname").equals(name))
                .findFirst();
    }

    private static final class Finder {
        private static final Map<String, Character> MODES = Map.of(
                "FUNC_PARAM_OUT", 'o', "FUNC_PARAM_INOUT", 'b', "FUNC_PARAM_VARIADIC", 'v', "FUNC_PARAM_TABLE", 't');

        private final Set<Call> calls = new HashSet<>();
        private final Set<Name> types = new HashSet<>();
        private boolean pure = true;

        void function(Node function) {
            String language = option(function, "language")
                    .map(it -> it.names("arg").getFirst())
                    .orElse("sql");
            pure &= Set.of("sql", "plpgsql").contains(language);
            Optional<String> body = body(function);
            if (!pure || body.isEmpty()) {
                return;
            }
            Program program = Program.of(code(function, language, body.get()));
            program.variables().forEach(variable -> declared(variable.type()));
            program.steps().forEach(this::step);
            for (Use use : program.uses()) {
                Node statement = use.sql().statement().node();
                pure &= use.role() != Use.Role.COMMAND && statement.is("SelectStmt");
                tree(statement);
            }
        }

        void tree(Node root) {
            Set<String> queries = new HashSet<>();
            root.walk(node -> queries.add(node.text("ctename")));
            root.walk(node -> {
                if (node.isRelation()) {
                    pure &= !node.has("schemaname") && queries.contains(node.text("relname"));
                } else if (node.is("FuncCall")) {
                    calls.add(new Call(
                            Name.of(node.names("funcname")),
                            node.children("args").size()));
                } else if (node.has("typemod")) {
                    types.add(Name.of(node.names("names")));
                } else if (node.is("VariableSetStmt")) {
                    pure &= Settings.NAMES.stream().anyMatch(node.text("name")::equalsIgnoreCase);
                } else if (node.is("A_Const") && node.has("sval")) {
                    pure &= !ClockWords.areIn(node.child("sval").text("sval"));
                } else if (node.is("SQLValueFunction") || node.has("relation") || node.has("intoClause")) {
                    pure = false;
                }
            });
        }

        private void step(Step step) {
            pure &= switch (step) {
                case Step.Raise it -> it.level().equals("exception");
                case Step.Open _, Step.Fetch _, Step.Close _, Step.End _, Step.Call _ -> false;
                default -> true;
            };
        }

        private void declared(Variable.Type type) {
            switch (type) {
                case Variable.Spelled it ->
                    tree(ParsedStatement.parse("SELECT NULL::" + it.spelling()).node());
                case Variable.Collated it -> declared(it.type());
                case Variable.OfColumn _ -> pure = false;
                case Variable.Known _, Variable.OfVariable _, Variable.Cursor _ -> {}
            }
        }

        /** With as much of the signature as it takes to parse the body. */
        private static Code code(Node function, String language, String body) {
            List<Code.Argument> arguments = Lists.map(
                    function.children("parameters"),
                    it -> new Code.Argument(
                            it.text("name"), MODES.getOrDefault(it.text("mode"), 'i'), SqlType.UNSPECIFIED, null));
            Node result = function.child("returnType");
            return new Code(
                    0,
                    Name.of(function.names("funcname")),
                    'f',
                    language,
                    body,
                    arguments,
                    result.names("names").equals(List.of("void")) ? Code.VOID : SqlType.UNSPECIFIED,
                    result.flag("setof"),
                    false,
                    'v',
                    false,
                    "",
                    Map.of());
        }
    }
}
