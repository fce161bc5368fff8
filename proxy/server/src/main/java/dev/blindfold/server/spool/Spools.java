package dev.blindfold.server.spool;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What one session holds between steps of its work: in memory up to its share, and past that on disk. */
public final class Spools implements AutoCloseable {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** A session has this much whatever the others hold. */
    private static final long OWN_BYTES = 32 << 10;

    private static final long SESSION_BYTES = HEAP / 32;
    private static final long SHARED_BYTES = HEAP / 8;
    private static final AtomicLong SHARED = new AtomicLong();

    private final Set<Spool> open = ConcurrentHashMap.newKeySet();
    private @Nullable SpillFile file;
    private long inMemory;

    public Spool open() {
        Spool spool = new Spool(this);
        open.add(spool);
        return spool;
    }

    @Override
    public void close() {
        open.forEach(Spool::close);
    }

    synchronized void closed(Spool spool) {
        open.remove(spool);
        if (file != null) {
            file.closeIfEmpty();
        }
    }

    synchronized boolean reserve(int bytes) {
        long wanted = inMemory + bytes;
        if (wanted > OWN_BYTES && (wanted > SESSION_BYTES || SHARED.get() + bytes > SHARED_BYTES)) {
            return false;
        }
        inMemory = wanted;
        SHARED.addAndGet(bytes);
        return true;
    }

    synchronized void release(int bytes) {
        inMemory -= bytes;
        SHARED.addAndGet(-bytes);
    }

    synchronized SpillFile file() {
        if (file == null) {
            file = new SpillFile();
        }
        return file;
    }
}
