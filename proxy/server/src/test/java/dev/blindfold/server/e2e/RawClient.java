package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.upstream.Handshake;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Database;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A client that sends exactly the messages that a test names, and returns a transcript of the answers. */
final class RawClient implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 60_000;

    private final Wire wire;
    private final int process;

    RawClient(Database database) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), database.port());
        socket.setSoTimeout(PATIENCE_MILLIS);
        wire = Wire.of(socket);
        process = Handshake.logIn(
                        wire,
                        Map.of("user", database.user(), "database", database.name()),
                        database.password(),
                        () -> wire)
                .greeting()
                .process();
    }

    /** The one in BackendKeyData. */
    int process() {
        return process;
    }

    RawClient query(String sql) {
        wire.out().begin('Q').string(sql).end();
        return this;
    }

    RawClient parse(String name, String sql, SqlType... types) {
        new Parse(name, sql, List.of(types)).write(wire.out());
        return this;
    }

    RawClient bind(String portal, String statement, Object... values) {
        new Bind(portal, statement, Lists.map(Arrays.asList(values), Parameter::from), Formats.TEXT).write(wire.out());
        return this;
    }

    RawClient describe(char kind, String name) {
        wire.out().begin('D').int8(kind).string(name).end();
        return this;
    }

    RawClient execute(String portal, int rows) {
        wire.out().begin('E').string(portal).int32(rows).end();
        return this;
    }

    /** Parse, Bind, Describe and Execute, all unnamed. */
    RawClient run(String sql, Object... values) {
        return parse("", sql).bind("", "", values).describe('P', "").execute("", 0);
    }

    RawClient close(char kind, String name) {
        wire.out().begin('C').int8(kind).string(name).end();
        return this;
    }

    RawClient sync() {
        wire.out().begin('S').end();
        return this;
    }

    RawClient flush() {
        wire.out().begin('H').end();
        return this;
    }

    /** Reads up to a message of this type. Leaves out what may differ between two databases, such as OIDs and wording. */
    List<String> until(char last) {
        wire.out().flush();
        List<String> transcript = new ArrayList<>();
        Message message;
        do {
            message = wire.in().read(Integer.MAX_VALUE);
            transcript.add(message.type() + " " + content(message));
        } while (message.type() != last);
        return transcript;
    }

    @Override
    public void close() {
        wire.close();
    }

    private Object content(Message message) {
        return switch (message.type()) {
            case 'E', 'N' -> {
                SqlException error = ErrorResponse.read(message);
                yield error.state() + " at " + error.fields().get(SqlException.POSITION);
            }
            case 'T' ->
                Lists.map(
                        Descriptions.readFields(message),
                        field -> List.of(field.name(), field.type(), field.length(), field.table() != 0));
            case 't' -> Descriptions.readTypes(message);
            case 'D' -> Lists.map(message.values(), value -> value == null ? "NULL" : new String(value, UTF_8));
            case 'A' ->
                (message.int32() == process ? "own " : "other ")
                        + new String(message.body(), 4, message.body().length - 4, UTF_8);
            default -> new String(message.body(), UTF_8);
        };
    }
}
