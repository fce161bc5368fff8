package dev.blindfold.server.largeobject;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.randomized.XAesGcm;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.cell.ObjectHeader;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * The stored form of one object: a header, and then pages, each in a block of its own. docs/large-objects.md has the
 * format.
 */
final class ObjectCipher {
    /** PostgreSQL keeps a large object in rows of this many bytes, so a page is one row. */
    static final int BLOCK = 2048;

    private static final int OVERHEAD = 40;
    static final int PAGE = BLOCK - OVERHEAD;

    /** As many as fit the header's block. */
    static final int MOST_EXTENTS = 120;

    private static final int ID_BYTES = 16;
    private static final int PREFIX_BYTES = ObjectHeader.LENGTH + ID_BYTES;

    record Header(long size, Extents extents) {
        static final Header EMPTY = new Header(0, Extents.NONE);
    }

    private final Aead aead;

    /** Says the version, the key and which object this is. The object's own key is derived from it. */
    private final byte[] prefix;

    private ObjectCipher(KeyMaterial key, byte[] prefix) {
        this.aead = new XAesGcm(key.subkey("large object " + HexFormat.of().formatHex(prefix)));
        this.prefix = prefix;
    }

    static ObjectCipher forNewObject(KeyMaterial key) {
        return new ObjectCipher(
                key,
                ByteBuffer.allocate(PREFIX_BYTES)
                        .put(ObjectHeader.of(key.key().id()))
                        .put(Secret.random(ID_BYTES).reveal())
                        .array());
    }

    static ObjectCipher of(byte[] firstBlock, IntFunction<Optional<KeyMaterial>> keys) {
        if (firstBlock.length < PREFIX_BYTES + Short.BYTES) {
            throw corrupted();
        }
        KeyMaterial key = keys.apply(ObjectHeader.keyId(firstBlock).orElseThrow(ObjectCipher::corrupted))
                .orElseThrow(() -> corrupted()
                        .with(
                                SqlException.HINT,
                                "Its key is not in this catalog. If it comes from a backup, restore all of that backup"
                                        + " in a second database, and read it there."));
        return new ObjectCipher(key, Arrays.copyOf(firstBlock, PREFIX_BYTES));
    }

    /** Where a page starts among the stored bytes. */
    static long offsetOf(long page) {
        return (page + 1) * BLOCK;
    }

    /** How many pages this many bytes take. */
    static long pagesFor(long size) {
        return Math.ceilDiv(size, PAGE);
    }

    byte[] seal(Header header) {
        List<Extents.Range> ranges = header.extents().ranges();
        ByteBuffer plain =
                ByteBuffer.allocate(Long.BYTES * (1 + 2 * ranges.size())).putLong(header.size());
        ranges.forEach(range -> plain.putLong(range.first()).putLong(range.end()));
        byte[] sealed = aead.encrypt(plain.array(), position(-1));
        return ByteBuffer.allocate(PREFIX_BYTES + Short.BYTES + sealed.length)
                .put(prefix)
                .putShort((short) sealed.length)
                .put(sealed)
                .array();
    }

    Header openHeader(byte[] firstBlock) {
        int length = Short.toUnsignedInt(ByteBuffer.wrap(firstBlock).getShort(PREFIX_BYTES));
        ByteBuffer plain = ByteBuffer.wrap(open(firstBlock, PREFIX_BYTES + Short.BYTES, length, -1));
        long size = plain.getLong();
        List<Extents.Range> ranges = new ArrayList<>();
        while (plain.hasRemaining()) {
            ranges.add(new Extents.Range(plain.getLong(), plain.getLong()));
        }
        return new Header(size, new Extents(ranges));
    }

    /** Seals whole pages. */
    byte[] sealPages(long first, byte[] content) {
        ByteBuffer blocks = ByteBuffer.allocate(content.length / PAGE * BLOCK);
        for (int at = 0; at < content.length; at += PAGE) {
            blocks.put(aead.encrypt(Arrays.copyOfRange(content, at, at + PAGE), position(first + at / PAGE)));
        }
        return blocks.array();
    }

    /** The content of this many pages, from the stored bytes that start at the first. */
    byte[] openPages(long first, int count, byte[] blocks, Extents stored) {
        byte[] content = new byte[count * PAGE];
        for (int index = 0; index < count; index++) {
            if (stored.contains(first + index)) {
                System.arraycopy(open(blocks, index * BLOCK, BLOCK, first + index), 0, content, index * PAGE, PAGE);
            }
        }
        return content;
    }

    private byte[] open(byte[] stored, int offset, int length, long page) {
        if (offset + length > stored.length) {
            throw corrupted();
        }
        try {
            return aead.decrypt(Arrays.copyOfRange(stored, offset, offset + length), position(page));
        } catch (DecryptionException _) {
            throw corrupted();
        }
    }

    private static byte[] position(long page) {
        return ByteBuffer.allocate(Long.BYTES).putLong(page).array();
    }

    private static SqlException corrupted() {
        return new SqlException(SqlState.DATA_CORRUPTED, "a large object failed authentication");
    }
}
