package dev.blindfold.server.cell;

import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.Values;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where each bucket of the label {@code range} begins, but for the first. They are part of the key, and as secret. */
public final class Boundaries {
    /** The bucket of the texts that were written where the collation's library is another, or missing. */
    public static final int UNPLACED = -1;

    /** The mark of the library that sorts the key's texts; empty if none is needed, or there was none. */
    private final byte[] library;

    private final byte[][] starts;

    /** The stored form has room for so many, because the number in use says how many values are distinct. */
    private final int room;

    /** The positions ascend. */
    Boundaries(byte[] library, List<byte[]> starts, int room) {
        this.room = room;
        this.library = library;
        this.starts = starts.toArray(byte[][]::new);
    }

    int buckets() {
        return starts.length + 1;
    }

    /** Of two values in different buckets, the one in the lower is less. */
    int bucketOf(Datum value, KeyRef key, Values values) {
        byte[] position = Arrays.equals(library, libraryOf(key, values)) ? position(value, key, values) : null;
        if (position == null) {
            return UNPLACED;
        }
        int found = Arrays.binarySearch(starts, position, Arrays::compareUnsigned);
        return found >= 0 ? found + 1 : -found - 1;
    }

    /** The start of a value's sort key; null if its collation's library is missing. */
    static byte @Nullable [] position(Datum value, KeyRef key, Values values) {
        byte[] sortKey = needsLibrary(key)
                ? values.sortKeys(key.collation())
                        .map(keys -> keys.of(Canonical.encode(value, key.family())))
                        .orElse(null)
                : Canonical.sortKey(value, key.family(), key.collation());
        return sortKey == null ? null : Arrays.copyOf(sortKey, width(key));
    }

    /** Of every position under a key. Stored format. */
    private static int width(KeyRef key) {
        return switch (key.family()) {
            case BOOLEAN -> 1;
            case DATE, ENUM -> 4;
            case TIME -> 5;
            case INTEGER, FLOAT, TIMESTAMP, TIMESTAMPTZ -> 8;
            case NUMERIC, UUID, INTERVAL -> 16;
            case TEXT, BYTEA, INET, OPAQUE -> 32;
        };
    }

    static byte[] libraryOf(KeyRef key, Values values) {
        return needsLibrary(key)
                ? values.sortKeys(key.collation()).map(RankCompanion::mark).orElse(new byte[0])
                : new byte[0];
    }

    static boolean needsLibrary(KeyRef key) {
        return key.family() == Family.TEXT && !Canonical.canOrder(key.collation());
    }

    void write(DataOutputStream out, KeyRef key) throws IOException {
        out.writeByte(library.length);
        out.write(library);
        out.writeInt(room);
        out.writeInt(starts.length);
        for (int i = 0; i < room; i++) {
            out.write(i < starts.length ? starts[i] : new byte[width(key)]);
        }
    }

    static Boundaries read(DataInputStream in, KeyRef key) throws IOException {
        byte[] library = read(in, in.readUnsignedByte());
        int room = in.readInt();
        int used = in.readInt();
        List<byte[]> starts = new ArrayList<>();
        while (starts.size() < room) {
            starts.add(read(in, width(key)));
        }
        return new Boundaries(library, starts.stream().limit(used).toList(), room);
    }

    private static byte[] read(DataInputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return bytes;
    }
}
