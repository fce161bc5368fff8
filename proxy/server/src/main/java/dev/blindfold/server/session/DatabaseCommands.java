package dev.blindfold.server.session;

import dev.blindfold.server.execute.Server;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.ddl.DatabaseStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Makes, drops, renames and moves databases, and has the proxy's record of each follow. */
final class DatabaseCommands {
    private static final String OID =
            "SELECT oid FROM pg_catalog.pg_database WHERE datname OPERATOR(pg_catalog.=) $1::pg_catalog.name";

    private final ClientState state;

    /** What the databases that this transaction has renamed were called before it. */
    private final Map<Integer, String> renamed = new HashMap<>();

    DatabaseCommands(ClientState state) {
        this.state = state;
        state.onTransactionEnd(() -> {
            if (!renamed.isEmpty()) {
                Map<Integer, String> former = Map.copyOf(renamed);
                renamed.clear();
                state.server().followRenames(former);
            }
        });
    }

    Optional<Command> of(ParsedStatement statement) {
        return DatabaseStatement.of(statement).map(typed -> Command.Local.of(() -> run(statement, typed)));
    }

    private String run(ParsedStatement statement, DatabaseStatement typed) {
        Server server = state.server();
        state.checkSettings();
        Supplier<String> alone = () -> server.standingAside(typed.subject(), () -> runAlone(statement));
        return switch (typed) {
            case DatabaseStatement.Create(String name, String template) -> server.creating(name, template, alone);
            case DatabaseStatement.Drop(String name) -> {
                if (state.identity().isLimited() && server.hasEncryptedColumns(name)) {
                    throw new SqlException(
                            SqlState.INSUFFICIENT_PRIVILEGE,
                            "permission denied to drop database " + name + ", which has encrypted columns");
                }
                yield server.dropping(name, alone);
            }
            case DatabaseStatement.Rename(String name) -> {
                state.database().query(OID, name).forEach(row -> renamed.putIfAbsent(row.integer(0), name));
                yield server.standingAside(name, () -> SchemaWork.forward(statement, state.database()::execute));
            }
            case DatabaseStatement.Move _ -> alone.get();
        };
    }

    private String runAlone(ParsedStatement statement) {
        return SchemaWork.forward(statement, state::runAlone);
    }
}
