package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** DECLARE, FETCH and CLOSE. A cursor over a rewritten query is the database's, and the proxy decrypts what is fetched. */
final class Cursors {
    private static final int BINARY = 0x1;
    private static final int SCROLL = 0x2;
    private static final int NO_SCROLL = 0x4;
    private static final int HOLD = 0x20;

    /** The reader is null for a cursor over plain tables. */
    private record Cursor(int options, @Nullable CursorReader reader) {}

    private final ClientState state;
    private final Portals portals;
    private final Map<String, Cursor> byName = new HashMap<>();
    private int opened;

    Cursors(ClientState state, Portals portals) {
        this.state = state;
        this.portals = portals;
        state.onTransactionEnd(() -> byName.values().removeIf(cursor -> (cursor.options() & HOLD) == 0));
    }

    Command declare(ParsedStatement statement, List<SqlType> declared) {
        Node node = statement.node();
        String name = node.text("portalname");
        int options = node.number("options");
        RowCommands.Resolved resolved = RowCommands.resolve(state, statement, node.child("query"));
        if (!resolved.isEncrypted()) {
            return resolved.relayed()
                    .with(
                            () -> {
                                state.backend().then(() -> byName.put(name, new Cursor(options, null)));
                                state.awaitBeforeNext();
                            },
                            resolved.current());
        }
        Planned planned = resolved.planning().plan(node.child("query"), declared);
        if (planned.writes()) {
            throw SqlException.refusal(
                    "DECLARE CURSOR must not contain data-modifying statements in WITH", "Run the write first.");
        }
        Description description = Execution.describe(state, statement, planned);
        String head = "DECLARE " + Name.quote(name)
                + ((options & SCROLL) != 0 ? " SCROLL" : (options & NO_SCROLL) != 0 ? " NO SCROLL" : "") + " CURSOR"
                + ((options & HOLD) != 0 ? " WITH HOLD" : "") + " FOR ";
        return new Command.Local(
                () -> new Command.Shape(description.parameters(), null),
                (arguments, _, _) -> {
                    if ((options & HOLD) == 0 && !state.isInBlock() && !state.batchHasWork()) {
                        throw new SqlException(
                                SqlState.NO_ACTIVE_SQL_TRANSACTION,
                                "DECLARE CURSOR can only be used in transaction blocks");
                    }
                    Execution execution = new Execution(state, statement, planned, arguments);
                    byName.put(
                            name,
                            new Cursor(
                                    options,
                                    CursorReader.open(
                                            state,
                                            execution,
                                            planned.plan(),
                                            planned.inPortal(description.fields()),
                                            head,
                                            (options & HOLD) != 0,
                                            ++opened)));
                    return "DECLARE CURSOR";
                },
                resolved.current());
    }

    @SuppressWarnings("ReferenceEquality") // The name may come to stand for another cursor.
    Command fetch(ParsedStatement statement) {
        String name = statement.node().text("portalname");
        CursorReader reader = readerOf(name);
        BooleanSupplier unchanged = () -> readerOf(name) == reader;
        if (reader == null || statement.node().flag("ismove")) {
            return new Command.Relayed(statement.sql(), () -> {}, unchanged);
        }
        return new Command.Local(
                () -> new Command.Shape(List.of(), reader.fields()),
                (_, formats, sink) -> reader.fetch(statement.sql(), formats, sink),
                unchanged);
    }

    /** In a simple query, only a BINARY cursor's rows come in binary. */
    Formats formatsOf(Node statement) {
        Cursor cursor = statement.is("FetchStmt") ? byName.get(statement.text("portalname")) : null;
        return cursor != null && (cursor.options() & BINARY) != 0 ? Formats.BINARY : Formats.TEXT;
    }

    /** For the protocol's Describe and Execute on a cursor, or on a name that the database will not know either. */
    Portal asPortal(String name) {
        CursorReader reader = readerOf(name);

        if (reader == null) {
            Command command = Command.Relayed.of("", () -> {});
            return new Portal.Remote(state, name, Prepared.standIn(command), command, Formats.TEXT, null);
        }
        Command.Local command = new Command.Local(
                () -> new Command.Shape(List.of(), reader.fields()),
                (_, _, _) -> {
                    throw mixedUp(name);
                },
                () -> true);
        return new LocalPortal(state, Prepared.standIn(command), command, new Bind(name, "", List.of(), Formats.TEXT));
    }

    /** A row's error, where the database has only raised one in its place. */
    SqlException explain(SqlException error) {
        return byName.values().stream()
                .flatMap(cursor -> Optional.ofNullable(cursor.reader()).flatMap(it -> it.meaningOf(error)).stream())
                .findFirst()
                .orElse(error);
    }

    /** With null, all of them. */
    void closed(@Nullable String name) {
        state.backend().then(() -> byName.keySet().removeIf(each -> name == null || each.equals(name)));
        boolean isPortal = name != null && portals.find(name) != null;
        if (name == null || isPortal) {
            state.backend().then(name == null ? portals::closeAll : () -> portals.close(name));
        }
        if (byName.containsKey(name) || name == null || isPortal) {
            state.awaitBeforeNext();
        }
    }

    private @Nullable CursorReader readerOf(String name) {
        Portal portal = portals.find(name);
        if (portal instanceof LocalPortal || (portal instanceof Portal.Remote remote && remote.decoder() != null)) {
            throw mixedUp(name);
        }
        return byName.containsKey(name) ? byName.get(name).reader() : null;
    }

    private static SqlException mixedUp(String name) {
        return SqlException.refusal(
                "\"" + name + "\" has encrypted columns, and must be read the way that it was opened",
                "Use FETCH after DECLARE, and the protocol's Execute after Bind.");
    }
}
