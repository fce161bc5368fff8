package dev.blindfold.server.listen;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.Authenticator;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.concurrent.Semaphore;

/**
 * What every connection to one port shares.
 *
 * @param seats one permit for each session that may still open
 */
record Gate(
        ListenSettings settings,
        Authenticator authenticator,
        Connector connector,
        Sessions.Source databases,
        Runnable readiness,
        CancelKeys cancelKeys,
        Semaphore seats) {
    /** Anybody may ask, so only the code of the cause is told. */
    void requireReady() {
        try {
            readiness.run();
        } catch (SqlException e) {
            throw new SqlException(SqlState.CANNOT_CONNECT_NOW, "the proxy cannot serve: SQLSTATE " + e.state());
        }
    }

    static SqlException full() {
        return new SqlException(SqlState.TOO_MANY_CONNECTIONS, "sorry, too many clients already");
    }
}
