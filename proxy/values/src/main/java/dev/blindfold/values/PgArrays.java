package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Arrays in the binary format. */
public final class PgArrays {
    private static final int HEADER_BYTES = 12;
    private static final int DIMENSION_BYTES = 8;

    private PgArrays() {}

    /** The elements of all dimensions, in storage order. */
    public static List<@Nullable Datum> elements(Datum array) {
        ByteBuffer in = ByteBuffer.wrap(array.bytes());
        SqlType type = new SqlType(in.getInt(8), array.type().modifier());
        in.position(HEADER_BYTES + DIMENSION_BYTES * in.getInt(0));
        List<@Nullable Datum> elements = new ArrayList<>();
        while (in.hasRemaining()) {
            int length = in.getInt();
            if (length < 0) {
                elements.add(null);
            } else {
                byte[] bytes = new byte[length];
                in.get(bytes);
                elements.add(new Datum(type, bytes));
            }
        }
        return elements;
    }

    /** An array of one dimension that starts at 1. The element type is built in and is not itself an array. */
    public static Datum of(SqlType element, List<byte @Nullable []> binaryElements) {
        SqlType type = BuiltinTypes.arrayOf(element)
                .orElseThrow(() -> new SqlException(
                        SqlState.UNDEFINED_OBJECT,
                        "could not find array type for data type " + BuiltinTypes.displayName(element)));
        int dimensions = binaryElements.isEmpty() ? 0 : 1;
        long size = HEADER_BYTES + (long) DIMENSION_BYTES * dimensions;
        boolean hasNull = false;
        for (byte[] bytes : binaryElements) {
            size += Integer.BYTES + (bytes == null ? 0 : bytes.length);
            hasNull |= bytes == null;
        }
        if (size >= 1 << 30) {
            throw new SqlException(SqlState.PROGRAM_LIMIT_EXCEEDED, "array size exceeds the maximum allowed");
        }
        ByteBuffer out = ByteBuffer.allocate((int) size)
                .putInt(dimensions)
                .putInt(hasNull ? 1 : 0)
                .putInt(element.oid());
        if (dimensions > 0) {
            out.putInt(binaryElements.size()).putInt(1);
        }
        for (byte[] bytes : binaryElements) {
            if (bytes == null) {
                out.putInt(-1);
            } else {
                out.putInt(bytes.length).put(bytes);
            }
        }
        return new Datum(type, out.array());
    }

    /** The same array as one of text, given that its elements' binary format is their text. */
    public static Datum asTexts(Datum array) {
        byte[] bytes = array.bytes().clone();
        ByteBuffer.wrap(bytes).putInt(8, SqlType.TEXT.oid());
        return new Datum(BuiltinTypes.arrayOf(SqlType.TEXT).orElseThrow(), bytes);
    }

    /** Whether these bytes begin as those that {@link #of} makes for this element type. */
    static boolean isList(byte[] binary, SqlType element) {
        ByteBuffer in = ByteBuffer.wrap(binary);
        if (binary.length < HEADER_BYTES || (in.getInt(4) & ~1) != 0 || in.getInt(8) != element.oid()) {
            return false;
        }
        if (in.getInt(0) == 0) {
            return binary.length == HEADER_BYTES;
        }
        long at = HEADER_BYTES + DIMENSION_BYTES;
        if (in.getInt(0) != 1 || binary.length < at || in.getInt(HEADER_BYTES + 4) != 1) {
            return false;
        }
        int left = in.getInt(HEADER_BYTES);
        for (; left > 0 && at + Integer.BYTES <= binary.length && in.getInt((int) at) >= -1; left--) {
            at += (long) Integer.BYTES + Math.max(0, in.getInt((int) at));
        }
        return left == 0 && at == binary.length;
    }
}
