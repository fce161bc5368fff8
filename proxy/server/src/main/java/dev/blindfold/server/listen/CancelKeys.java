package dev.blindfold.server.listen;

import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.server.session.ClientSession;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The proxy's own cancel keys. The process in one is the database's, but the database's secret never reaches a client. */
final class CancelKeys {
    /** The body of BackendKeyData, which a CancelRequest repeats. */
    record Key(ByteBuffer content) {
        static Key of(byte[] bytes) {
            return new Key(ByteBuffer.wrap(bytes));
        }

        byte[] bytes() {
            byte[] bytes = new byte[content.capacity()];
            content.get(0, bytes);
            return bytes;
        }
    }

    private static final int LONG_SECRET_BYTES = 32;

    private final SecureRandom random = new SecureRandom();
    private final Map<Key, ClientSession> sessions = new ConcurrentHashMap<>();

    Key register(ClientSession session, int process, int protocol) {
        while (true) {
            byte[] bytes =
                    new byte[Integer.BYTES + (protocol < Startup.PROTOCOL_3_2 ? Integer.BYTES : LONG_SECRET_BYTES)];
            random.nextBytes(bytes);
            ByteBuffer.wrap(bytes).putInt(process);
            Key key = Key.of(bytes);
            if (sessions.putIfAbsent(key, session) == null) {
                return key;
            }
        }
    }

    void forget(Key key) {
        sessions.remove(key);
    }

    /** A wrong key does nothing, and gets no answer. */
    void cancel(Key key) {
        ClientSession session = sessions.get(key);
        if (session != null) {
            session.cancel();
        }
    }
}
