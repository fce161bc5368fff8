package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalInt;

/** What every encrypted large object starts with: a mark, the format's version and the key's id. */
public final class ObjectHeader {
    private static final byte[] MAGIC = "\0blindfold\0lob\0".getBytes(UTF_8);
    private static final byte VERSION = 1;

    public static final int LENGTH = MAGIC.length + 1 + Integer.BYTES;

    private ObjectHeader() {}

    public static byte[] of(int keyId) {
        return ByteBuffer.allocate(LENGTH).put(MAGIC).put(VERSION).putInt(keyId).array();
    }

    public static boolean isSealed(byte[] start) {
        return start.length > MAGIC.length && Arrays.equals(start, 0, MAGIC.length, MAGIC, 0, MAGIC.length);
    }

    /** Empty unless the object is encrypted in this version. */
    public static OptionalInt keyId(byte[] start) {
        return isSealed(start) && start.length >= LENGTH && start[MAGIC.length] == VERSION
                ? OptionalInt.of(ByteBuffer.wrap(start).getInt(MAGIC.length + 1))
                : OptionalInt.empty();
    }
}
