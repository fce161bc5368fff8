package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;

/** UPDATE and DELETE WHERE CURRENT OF, as the same statement on one row's address. */
final class CurrentOf {
    private static final String TABLE = "SELECT $1::pg_catalog.regclass::pg_catalog.oid";

    /** The row may have been updated since it was fetched. */
    private static final String LATEST =
            "SELECT pg_catalog.currtid2($1::pg_catalog.oid::pg_catalog.regclass::pg_catalog.text, $2)";

    private final ClientState state;
    private final Cursors cursors;
    private final RowCommands rows;

    CurrentOf(ClientState state, Cursors cursors, RowCommands rows) {
        this.state = state;
        this.cursors = cursors;
        this.rows = rows;
    }

    static boolean isIn(Node statement) {
        return statement.has("whereClause") && statement.child("whereClause").is("CurrentOfExpr");
    }

    Command of(ParsedStatement statement, List<SqlType> declared) {
        Node node = statement.node();
        String cursor = node.child("whereClause").text("cursor_name");
        boolean finished = cursors.isFinished(cursor);
        int given = Math.max(declared.size(), highestParameter(node));
        ParsedStatement addressed = addressed(statement, given);
        RowCommands.Resolved resolved = RowCommands.resolve(state, addressed, addressed.node());
        BooleanSupplier current = () ->
                cursors.isFinished(cursor) == finished && resolved.current().getAsBoolean();
        if (!resolved.isEncrypted() && !finished) {
            return RowCommands.resolve(state, statement, node).relayed().with(resolved.effect(), current);
        }
        List<SqlType> types = Lists.generate(
                given + 2,
                i -> i >= given ? SqlType.TEXT : i < declared.size() ? declared.get(i) : SqlType.UNSPECIFIED);
        Planned planned = resolved.isEncrypted() ? resolved.planning().plan(addressed.node(), types) : null;
        Description description = planned == null
                ? state.database().describe(addressed.sql(), types)
                : Execution.describe(state, addressed, planned);
        boolean returns = planned == null ? !description.fields().isEmpty() : planned.returnsRows();
        Command.Shape shape =
                new Command.Shape(description.parameters().subList(0, given), returns ? description.fields() : null);
        return new Command.Local(
                () -> shape,
                (arguments, formats, sink) -> {
                    List<Parameter> all = Lists.concat(arguments, address(cursor, node.child("relation")));
                    if (planned != null) {
                        return rows.run(addressed, planned, resolved.effect(), all, formats, sink);
                    }
                    List<Parameter> typed = Lists.generate(
                            all.size(),
                            i -> new Parameter(
                                    types.get(i),
                                    all.get(i).binary(),
                                    all.get(i).bytes()));
                    String tag = state.database().run(new Request(addressed.sql(), typed, formats), sink);
                    resolved.effect().run();
                    return tag;
                },
                current);
    }

    private List<Parameter> address(String cursor, Node relation) {
        Name name = relation.relationName();
        String table = state.database()
                .query(TABLE, (name.schema() == null ? "" : Name.quote(name.schema()) + ".") + Name.quote(name.name()))
                .getFirst()
                .text(0);
        List<String> address = cursors.address(cursor, table, name.name());
        String place = address.getFirst().isEmpty()
                ? null
                : state.database()
                        .query(LATEST, address.getFirst(), address.getLast())
                        .getFirst()
                        .text(0);
        return List.of(Parameter.from(place == null ? null : address.getFirst()), Parameter.from(place));
    }

    private static int highestParameter(Node statement) {
        int[] highest = {0};
        statement.walk(node -> highest[0] = Math.max(highest[0], node.is("ParamRef") ? node.number("number") : 0));
        return highest[0];
    }

    private static ParsedStatement addressed(ParsedStatement statement, int given) {
        byte[] text = statement.sql().getBytes(UTF_8);
        List<Token> tokens = new ArrayList<>();
        Lexer lexer = new Lexer(text, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            tokens.add(token);
        }
        List<String> words = Lists.map(tokens, token -> token.text(text).toUpperCase(Locale.ROOT));
        int where = Collections.lastIndexOfSubList(words, List.of("WHERE", "CURRENT", "OF"));
        int end = tokens.get(where + 3).end();
        return ParsedStatement.parse(new String(text, 0, tokens.get(where).end(), UTF_8)
                + " %1$s.tableoid = $%2$s::pg_catalog.oid AND %1$s.ctid = $%3$s::pg_catalog.tid"
                        .formatted(
                                Name.quote(Addresses.aliasOf(statement.node().child("relation"))), given + 1, given + 2)
                + new String(text, end, text.length - end, UTF_8));
    }
}
