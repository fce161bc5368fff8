package dev.blindfold.server.spool;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The bytes that one statement or cursor holds. Closing it frees them all. Safe for many threads. */
public final class Spool implements AutoCloseable {
    /** Some bytes, wherever they are. */
    public final class Chunk {
        private final byte @Nullable [] bytes;
        private final SpillFile.@Nullable Place place;
        private final int length;

        private Chunk(byte[] content) {
            boolean fits = session.reserve(content.length);
            bytes = fits ? content : null;
            place = fits ? null : session.file().write(content);
            length = content.length;
        }

        public int length() {
            return length;
        }

        public byte[] read() {
            return bytes != null ? bytes : session.file().read(requireNonNull(place));
        }

        public void free() {
            if (!chunks.remove(this)) {
                return;
            }
            if (place == null) {
                session.release(length);
            } else {
                session.file().free(place);
            }
        }
    }

    private final Spools session;
    private final Set<Chunk> chunks = ConcurrentHashMap.newKeySet();

    Spool(Spools session) {
        this.session = session;
    }

    public Chunk put(byte[] content) {
        Chunk chunk = new Chunk(content);
        chunks.add(chunk);
        return chunk;
    }

    @Override
    public void close() {
        chunks.forEach(Chunk::free);
        session.closed(this);
    }
}
