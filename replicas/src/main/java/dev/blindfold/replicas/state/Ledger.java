package dev.blindfold.replicas.state;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Envelope;
import dev.blindfold.replicas.setup.Membership;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A replica's state. One thread runs and commits blocks, and any may ask about what is committed. */
public final class Ledger implements AutoCloseable {
    /**
     * How far the state has come.
     *
     * @param height of the last block
     * @param position how many requests have taken effect
     * @param time of the last block, in seconds since 1970
     */
    public record Progress(long height, long position, long time) {}

    private final String space;
    private final LedgerSql writer;
    private final LedgerSql reader;
    private final Map<String, Long> additions = new ConcurrentHashMap<>();
    private final long firstPosition;
    private volatile Progress progress;
    private @Nullable BlockRun uncommitted;

    public Ledger(String url, Membership membership, int number) {
        space = membership.space();
        writer = new LedgerSql(url, true);
        try {
            LedgerSchema.claim(writer, membership, number);
            reader = new LedgerSql(url, false);
        } catch (RuntimeException e) {
            writer.close();
            throw e;
        }
        progress = reader.first(
                        "SELECT height, position, time FROM replica.progress",
                        row -> new Progress(row.getLong(1), row.getLong(2), row.getLong(3)))
                .orElseThrow();
        firstPosition = progress.position();
    }

    public Progress progress() {
        return progress;
    }

    /** Returns the digest of each request's answer. */
    public List<ByteString> run(long height, long time, List<Envelope> requests) {
        uncommitted = new BlockRun(writer, space, progress, height, time);
        return uncommitted.run(requests);
    }

    /** Returns those of the block's answers that are still in memory. */
    public Map<Envelope, ByteString> commit() {
        BlockRun block = requireNonNull(uncommitted);
        uncommitted = null;
        writer.commit();
        additions.putAll(block.additions());
        progress = block.progress();
        return block.answers();
    }

    public synchronized Verdict judge(Envelope envelope) {
        return new SessionTable(reader, space).judge(envelope, progress.time());
    }

    public synchronized Optional<ByteString> answerTo(Verdict.Answered request) {
        return new SessionTable(reader, space).answerTo(request);
    }

    public synchronized boolean isClient(ByteString key) {
        return new Clients(reader).nameOf(key).isPresent();
    }

    /** Whether a type may have gained a tuple after a position. What came before this process started is unknown. */
    public boolean hasGrown(String type, long position) {
        return additions.getOrDefault(type, firstPosition) > position;
    }

    @Override
    public void close() {
        writer.close();
        reader.close();
    }
}
