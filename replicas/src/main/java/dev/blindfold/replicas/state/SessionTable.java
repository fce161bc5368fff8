package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.protocol.SpaceRequest;
import java.util.Optional;

/** The last request of each session, which is what makes a request take effect once. */
record SessionTable(LedgerSql sql, String space) {
    /**
     * A session also outlives this many blocks. The log's time leaps after an outage, and a withdrawal that waited for
     * its end must still find the session.
     */
    private static final long KEPT_BLOCKS = 1000;

    /** The time is the log's, in seconds. */
    Verdict judge(Envelope envelope, long time) {
        Optional<String> client = new Clients(sql).nameOf(envelope.client());
        if (client.isEmpty()) {
            return new Verdict.Stranger();
        }
        return envelope.open(space)
                .map(request -> judge(client.get(), envelope.client().concat(request.session()), request, time))
                .orElseGet(Verdict.Ignored::new);
    }

    void record(Verdict.Fresh done, long height, ByteString answer, ByteString taken) {
        sql.update(
                """
                INSERT INTO replica.sessions AS old VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
                SET sequence = excluded.sequence, issued = greatest(old.issued, excluded.issued),
                    height = excluded.height, answer = excluded.answer, taken = excluded.taken""", done.session(), done.request().sequence(), done.request().issued(), height, answer, taken);
    }

    /** Every request of a session that is forgotten has expired, so none can be replayed. */
    void forgetOld(long height, long time) {
        if (height % KEPT_BLOCKS == 0) {
            sql.update(
                    "DELETE FROM replica.sessions WHERE issued < ? AND height <= ?",
                    oldest(time),
                    height - KEPT_BLOCKS);
        }
    }

    /** There is none once the session has moved on. */
    Optional<ByteString> answerTo(Verdict.Answered request) {
        return sql.first(
                "SELECT answer FROM replica.sessions WHERE id = ? AND sequence = ?",
                row -> LedgerSql.bytes(row, 1),
                request.session(),
                request.sequence());
    }

    /** What a known session's last request took. */
    ByteString takenBy(ByteString session) {
        return sql.first("SELECT taken FROM replica.sessions WHERE id = ?", row -> LedgerSql.bytes(row, 1), session)
                .orElseThrow();
    }

    private Verdict judge(String client, ByteString session, SpaceRequest request, long time) {
        Optional<Long> last =
                sql.first("SELECT sequence FROM replica.sessions WHERE id = ?", row -> row.getLong(1), session);
        if (last.isEmpty()) {
            return request.issued() < oldest(time)
                    ? new Verdict.Expired()
                    : new Verdict.Fresh(client, session, request, false);
        }
        long sequence = last.get();
        if (request.sequence() > sequence) {
            return new Verdict.Fresh(client, session, request, request.received() < sequence);
        }
        return request.sequence() == sequence ? new Verdict.Answered(session, sequence) : new Verdict.Ignored();
    }

    private static long oldest(long time) {
        return time - SpaceLimits.MEMORY.toSeconds();
    }
}
