package dev.blindfold.server.session;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.Declaration;
import dev.blindfold.sql.command.Handles;
import dev.blindfold.sql.command.Motion;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** DECLARE, FETCH and CLOSE. A cursor over a rewritten query is the database's, and the proxy decrypts what is fetched. */
final class Cursors {
    /**
     * @param reader null for a cursor over plain tables
     * @param fields the outputs that the client sees
     * @param tables those whose {@link Addresses} follow the outputs
     * @param updatable whether PostgreSQL might let a write find its row
     */
    private record Cursor(
            Declaration declaration,
            @Nullable CursorReader reader,
            List<Description.Field> fields,
            List<String> tables,
            boolean updatable,
            long weight) {}

    /** A cursor's query, with the addresses of these tables' rows. */
    private record CursorQuery(
            ParsedStatement statement, Planned planned, Description description, List<String> tables) {}

    private final ClientState state;
    private final Portals portals;
    private final Map<String, Cursor> byName = new HashMap<>();

    Cursors(ClientState state, Portals portals) {
        this.state = state;
        this.portals = portals;
        state.onTransactionEnd(() -> remove(cursor -> !cursor.declaration().isHeld()));
        state.quota()
                .count(() -> byName.values().stream().mapToLong(Cursor::weight).sum());
    }

    Command declare(ParsedStatement statement, List<SqlType> declared) {
        Declaration declaration = Declaration.of(statement);
        RowCommands.Resolved resolved = RowCommands.resolve(state, statement, statement.query());
        if (!resolved.isEncrypted()) {
            Cursor plain = new Cursor(declaration, null, List.of(), List.of(), false, 0);
            return resolved.relayed()
                    .with(
                            () -> {
                                state.backend().then(() -> add(plain));
                                state.awaitBeforeNext();
                            },
                            resolved.current());
        }
        Planned planned = resolved.planning().plan(statement.query(), declared);
        if (planned.writes()) {
            throw SqlException.refusal(
                    "DECLARE CURSOR must not contain data-modifying statements in WITH", "Run the write first.");
        }
        Description description = Execution.describe(state, statement, planned);
        CursorQuery written = new CursorQuery(statement, planned, description, List.of());
        return new Command.Local(
                () -> new Command.Shape(description.parameters(), null),
                (arguments, _, _) -> open(declaration, written, arguments),
                resolved.current());
    }

    @SuppressWarnings("ReferenceEquality") // The name may come to stand for another cursor.
    Command fetch(ParsedStatement statement) {
        String name = Handles.name(statement);
        Motion motion = Motion.of(statement);
        // As a driver does to skip some rows of a portal that it has bound.
        if (motion.silent() && portals.find(name) instanceof Portal.Remote) {
            return new Command.Relayed(statement.sql(), () -> {}, () -> portals.find(name) instanceof Portal.Remote);
        }
        if (motion.silent() && motion.count() > 0 && !motion.onlyLast() && portals.find(name) instanceof LocalPortal) {
            return new Command.Local(
                    () -> new Command.Shape(List.of(), null),
                    (_, _, _) -> motion.tag(((LocalPortal) requireNonNull(portals.find(name)))
                            .skip(motion.count())
                            .orElseThrow(() -> mixedUp(name))),
                    () -> portals.find(name) instanceof LocalPortal);
        }
        CursorReader reader = readerOf(name);
        if (reader == null) {
            return new Command.Relayed(statement.sql(), () -> {}, () -> readerOf(name) == null);
        }
        // The command is cached, so it must not keep a closed cursor's rows.
        WeakReference<CursorReader> meant = new WeakReference<>(reader);
        List<Description.Field> fields = requireNonNull(byName.get(name)).fields();
        return new Command.Local(
                () -> new Command.Shape(List.of(), motion.silent() ? null : fields),
                (_, formats, sink) -> {
                    Cursor cursor = requireNonNull(byName.get(name));
                    int width = fields.size();
                    return requireNonNull(cursor.reader())
                            .move(
                                    statement.sql(),
                                    motion,
                                    new Formats(Lists.generate(
                                            width + 2 * cursor.tables().size(),
                                            i -> i < width && !motion.silent() && formats.isBinary(i))),
                                    row -> sink.accept(new Row(row.values().subList(0, width))));
                },
                () -> readerOf(name) != null && readerOf(name) == meant.get());
    }

    /** Whether the database's cursor of this name only stands in for the proxy's. */
    boolean isFinished(String name) {
        return readerOf(name) instanceof FinishedCursor;
    }

    /** The OID and ctid of the row of this table that a cursor is on; empty texts if an outer join gave none. */
    List<String> address(String name, String table, String tableName) {
        // This fails if there is no such cursor.
        state.database().execute("MOVE 0 IN " + Name.quote(name));
        Cursor cursor = byName.get(name);
        if (cursor == null) {
            throw mixedUp(name);
        }
        if (cursor.reader() != null && cursor.updatable() && cursor.tables().isEmpty()) {
            throw SqlException.refusal(
                    "the proxy cannot tell which row of table \"%s\" cursor \"%s\" is on".formatted(tableName, name),
                    "Name the table in the cursor's own FROM, with no WITH, or find the row by its key.");
        }
        int index = cursor.tables().indexOf(table);
        if (index < 0 || index != cursor.tables().lastIndexOf(table)) {
            throw new SqlException(
                            SqlState.INVALID_CURSOR_STATE,
                            "cursor \"%s\" is not a simply updatable scan of table \"%s\"".formatted(name, tableName))
                    .with(SqlException.HINT, "Name the table once in the cursor's FROM, and declare it FOR UPDATE.");
        }
        return requireNonNull(cursor.reader())
                .current(2 * cursor.tables().size())
                .orElseThrow(() -> new SqlException(
                        SqlState.INVALID_CURSOR_STATE, "cursor \"" + name + "\" is not positioned on a row"))
                .subList(2 * index, 2 * index + 2);
    }

    /** In a simple query, only a BINARY cursor's rows come in binary. */
    Formats formatsOf(ParsedStatement statement) {
        Cursor cursor = statement.is(StatementKind.FETCH) ? byName.get(Handles.name(statement)) : null;
        return cursor != null && cursor.declaration().isBinary() ? Formats.BINARY : Formats.TEXT;
    }

    /** For the protocol's Describe and Execute on a cursor, or on a name that the database will not know either. */
    Portal asPortal(String name) {
        CursorReader reader = readerOf(name);

        if (reader == null) {
            Command command = Command.Relayed.of("", () -> {});
            return new Portal.Remote(state, name, Prepared.standIn(command), command, Formats.TEXT, null);
        }
        List<Description.Field> fields = requireNonNull(byName.get(name)).fields();
        Command.Local command = new Command.Local(
                () -> new Command.Shape(List.of(), fields),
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
        state.backend()
                .then(() -> remove(
                        cursor -> name == null || cursor.declaration().name().equals(name)));
        boolean isPortal = name != null && portals.find(name) != null;
        if (name == null || isPortal) {
            state.backend().then(name == null ? portals::closeAll : () -> portals.close(name));
        }
        if (byName.containsKey(name) || name == null || isPortal) {
            state.awaitBeforeNext();
        }
    }

    /** A cursor that the proxy cannot plan with addresses can still be read. */
    private Optional<CursorQuery> addressed(Addresses addresses, List<SqlType> parameters) {
        ParsedStatement statement = addresses.statement();
        try {
            Planned planned = new Planning(state, statement).plan(statement.query(), parameters);
            return Optional.of(new CursorQuery(
                    statement, planned, Execution.describe(state, statement, planned), addresses.tables()));
        } catch (SqlException e) {
            if (state.backend().isFailed() || ErrorResponse.isFatal(e)) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private String open(Declaration declaration, CursorQuery written, List<Parameter> arguments) {
        if (!declaration.isHeld() && !state.isInBlock() && !state.batchHasWork()) {
            throw new SqlException(
                    SqlState.NO_ACTIVE_SQL_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks");
        }
        // Whether the role may have addresses can change between two runs.
        Optional<Addresses> addresses = Addresses.of(state, written.statement());
        CursorQuery query = addresses
                .filter(it -> !it.tables().isEmpty())
                .flatMap(it -> addressed(it, written.description().parameters()))
                .orElse(written);
        long weight = SessionQuota.weight(query.statement())
                + SessionQuota.READER_BYTES
                + new Bind("", "", arguments, Formats.TEXT).size();
        state.quota().admit("cursors", weight);
        Planned planned = query.planned();
        List<Description.Field> fields = planned.inPortal(query.description().fields());
        int hidden = 2 * query.tables().size();
        Execution execution = new Execution(state, query.statement(), planned, arguments);
        CursorReader reader = CursorReader.open(state, execution, planned.plan(), fields, declaration, hidden);
        add(new Cursor(
                declaration,
                reader,
                fields.subList(0, fields.size() - hidden),
                query.tables(),
                addresses.isPresent(),
                weight));
        return "DECLARE CURSOR";
    }

    /** One that a rollback has dropped may still have the name. */
    private void add(Cursor cursor) {
        release(byName.put(cursor.declaration().name(), cursor));
    }

    private void remove(Predicate<Cursor> test) {
        for (Iterator<Cursor> cursors = byName.values().iterator(); cursors.hasNext(); ) {
            Cursor cursor = cursors.next();
            if (test.test(cursor)) {
                cursors.remove();
                release(cursor);
            }
        }
    }

    private static void release(@Nullable Cursor cursor) {
        if (cursor != null && cursor.reader() != null) {
            cursor.reader().close();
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
