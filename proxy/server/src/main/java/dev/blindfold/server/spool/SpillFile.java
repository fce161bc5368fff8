package dev.blindfold.server.spool;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.randomized.XAesGcm;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A session's room on disk. The file has no name, exists only while it holds something, and is encrypted under a key
 * that is never stored.
 */
final class SpillFile {
    private static final int BLOCK = 8192;
    private static final int BLOCKS_BETWEEN_CHECKS = 1024;
    private static final int KEY_BYTES = 32;
    private static final long MOST_BYTES = 16L << 30;
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** Roughly what it takes in memory to find one again. */
    private static final long INDEX_BYTES_PER_BLOCK = 200;

    private static final Path FOLDER = Path.of(System.getProperty("java.io.tmpdir"));

    /** The number is the associated data, so no content can stand for another. */
    record Place(long number, int[] blocks, int length) {
        byte[] tag() {
            return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
        }
    }

    private final Aead cipher = new XAesGcm(Secret.random(KEY_BYTES));
    private final BitSet used = new BitSet();
    private @Nullable FileChannel file;
    private int firstFree;
    private int allowedBlocks;
    private long written;

    synchronized Place write(byte[] content) {
        byte[] sealed = cipher.encrypt(content, new Place(++written, new int[0], 0).tag());
        Place place = new Place(written, new int[Math.ceilDiv(sealed.length, BLOCK)], sealed.length);
        try {
            FileChannel channel = open();
            int block = firstFree - 1;
            for (int i = 0; i < place.blocks().length; i++) {
                block = used.nextClearBit(block + 1);
                requireRoom(block);
                place.blocks()[i] = block;
                for (ByteBuffer part = part(sealed, i); part.hasRemaining(); ) {
                    channel.write(part, (long) block * BLOCK + part.position());
                }
            }
            firstFree = block + 1;
        } catch (IOException e) {
            throw failed(e);
        }
        IntStream.of(place.blocks()).forEach(used::set);
        return place;
    }

    synchronized byte[] read(Place place) {
        byte[] sealed = new byte[place.length()];
        try {
            for (int i = 0; i < place.blocks().length; i++) {
                for (ByteBuffer part = part(sealed, i); part.hasRemaining(); ) {
                    if (open().read(part, (long) place.blocks()[i] * BLOCK + part.position()) < 0) {
                        throw new EOFException("it has been cut short");
                    }
                }
            }
            return cipher.decrypt(sealed, place.tag());
        } catch (IOException | DecryptionException e) {
            throw failed(e);
        }
    }

    synchronized void free(Place place) {
        IntStream.of(place.blocks()).forEach(used::clear);
        firstFree = Math.min(firstFree, place.blocks()[0]);
        closeIfEmpty();
    }

    synchronized void closeIfEmpty() {
        if (file != null && used.isEmpty()) {
            try (FileChannel _ = file) {
                file = null;
                allowedBlocks = 0;
            } catch (IOException _) {
                // Nothing in it is wanted.
            }
        }
    }

    private FileChannel open() throws IOException {
        if (file == null) {
            file = FileChannel.open(
                    Files.createTempFile(FOLDER, "blindfold-rows", ""),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        }
        return file;
    }

    /** A session leaves the others at least as much as it has taken. */
    private void requireRoom(int block) throws IOException {
        if (block < allowedBlocks) {
            return;
        }
        long wanted = (long) (block + BLOCKS_BETWEEN_CHECKS) * BLOCK;
        if (wanted > Math.min(MOST_BYTES, Files.getFileStore(FOLDER).getUsableSpace())) {
            throw new SqlException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "this session's rows need more than its share of the proxy's temporary folder")
                    .with(SqlException.HINT, "Close cursors, or filter on more columns that the database can compare.");
        }
        if (block * INDEX_BYTES_PER_BLOCK > HEAP / 16 && Headroom.usesMoreThan(HEAP / 2)) {
            throw new SqlException(SqlState.OUT_OF_MEMORY, "the proxy has no room to track more of this session's rows")
                    .with(SqlException.HINT, "Close cursors, or give the proxy a larger heap.");
        }
        allowedBlocks = block + BLOCKS_BETWEEN_CHECKS;
    }

    private static ByteBuffer part(byte[] sealed, int index) {
        int start = index * BLOCK;
        return ByteBuffer.wrap(sealed).slice(start, Math.min(BLOCK, sealed.length - start));
    }

    private static SqlException failed(Exception cause) {
        return new SqlException(SqlState.SYSTEM_ERROR, "the proxy could not use its temporary file: " + cause);
    }
}
