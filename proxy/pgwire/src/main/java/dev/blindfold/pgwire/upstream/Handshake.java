package dev.blindfold.pgwire.upstream;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Greeting;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The client's side of start-up, over any transport. */
public final class Handshake {
    /** Pinned, so that the proxy and the database read a statement alike. */
    private static final Map<String, String> PINNED =
            Map.of("client_encoding", "UTF8", "standard_conforming_strings", "on");

    private static final int MOST_MESSAGE_BYTES = 1 << 20;

    private Handshake() {}

    /**
     * Logs in, or closes the wire and throws the database's error.
     *
     * @param parameters {@code user}, {@code database} and any settings
     * @param redial opens another wire to the same server, for a CancelRequest
     */
    public static Backend logIn(
            Wire wire, Map<String, String> parameters, @Nullable String password, Supplier<Wire> redial) {
        return logIn(wire, parameters, password, LoginRules.ANY, redial);
    }

    static Backend logIn(
            Wire wire,
            Map<String, String> parameters,
            @Nullable String password,
            LoginRules rules,
            Supplier<Wire> redial) {
        try {
            sendStartup(wire.out(), parameters);
            Credentials credentials = new Credentials(wire, parameters.getOrDefault("user", ""), password, rules);
            Map<String, String> settings = new LinkedHashMap<>();
            List<Message> notices = new ArrayList<>();
            byte[] cancelKey = new byte[0];
            int process = 0;
            while (true) {
                Message message = wire.in().read(MOST_MESSAGE_BYTES);
                switch (message.type()) {
                    case 'R' -> credentials.answer(message);
                    case 'S' -> settings.put(message.string(), message.string());
                    case 'K' -> {
                        cancelKey = message.body();
                        process = message.int32();
                    }
                    case 'N' -> notices.add(message);
                    case 'v' -> {}
                    case 'E' -> throw ErrorResponse.read(message);
                    case 'Z' -> {
                        credentials.requireAccepted();
                        requirePinned(settings);
                        byte[] key = cancelKey;
                        return new Backend(wire, new Greeting(process, settings, notices), () -> cancel(redial, key));
                    }
                    default -> throw failure("it sent an unexpected message");
                }
            }
        } catch (RuntimeException e) {
            wire.close();
            throw e instanceof SqlException error ? ErrorResponse.fatal(error) : e;
        }
    }

    static SqlException failure(String reason) {
        return new SqlException(SqlState.CONNECTION_FAILURE, "cannot log in to the database: " + reason);
    }

    private static void sendStartup(MessageWriter out, Map<String, String> parameters) {
        out.beginUntyped().int32(Startup.PROTOCOL_3_0);
        parameters.forEach((name, value) -> out.string(name).string(value));
        // Last, so that they override any other spelling, and anything in `options`.
        PINNED.forEach((name, value) -> out.string(name).string(value));
        out.int8(0).end();
        out.flush();
    }

    private static void requirePinned(Map<String, String> settings) {
        PINNED.forEach((name, value) -> {
            if (!value.equals(settings.get(name))) {
                throw failure("it did not set " + name + " to " + value);
            }
        });
    }

    private static void cancel(Supplier<Wire> redial, byte[] key) {
        try (Wire wire = redial.get()) {
            wire.out().beginUntyped().int32(Startup.CANCEL_REQUEST).bytes(key).end();
            wire.out().flush();
            // The server hangs up once it has acted. Returning sooner could cancel the next statement.
            wire.in().awaitBytes();
        } catch (UncheckedIOException _) {
            // That was the hang-up, or a server that has gone and runs nothing.
        }
    }
}
