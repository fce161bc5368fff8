package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.PositionedWrite;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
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

    Command of(ParsedStatement statement, List<SqlType> declared) {
        PositionedWrite write = new PositionedWrite(statement);
        String cursor = write.cursor();
        boolean finished = cursors.isFinished(cursor);
        int given = Math.max(declared.size(), write.highestParameter());
        ParsedStatement addressed = write.addressed(given);
        RowCommands.Resolved resolved = RowCommands.resolve(state, addressed);
        BooleanSupplier current = () ->
                cursors.isFinished(cursor) == finished && resolved.current().getAsBoolean();
        if (!resolved.isEncrypted() && !finished) {
            return RowCommands.resolve(state, statement).relayed().with(resolved.effect(), current);
        }
        List<SqlType> types = Lists.generate(
                given + 2,
                i -> i >= given ? SqlType.TEXT : i < declared.size() ? declared.get(i) : SqlType.UNSPECIFIED);
        Planned planned = resolved.isEncrypted() ? resolved.planning().plan(addressed, types) : null;
        Description description = planned == null
                ? state.database().describe(addressed.sql(), types)
                : Execution.describe(state, addressed, planned);
        boolean returns = planned == null ? !description.fields().isEmpty() : planned.returnsRows();
        Command.Shape shape =
                new Command.Shape(description.parameters().subList(0, given), returns ? description.fields() : null);
        return new Command.Local(
                () -> shape,
                (arguments, formats, sink) -> {
                    List<Parameter> all = Lists.concat(arguments, address(cursor, write.table()));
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

    private List<Parameter> address(String cursor, Name name) {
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
}
