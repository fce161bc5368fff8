package dev.blindfold.server.copy;

import static dev.blindfold.server.copy.LineReader.malformed;

import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts the binary format into rows. */
final class TupleReader implements InputRow.Source {
    private static final int WITH_OIDS = 1 << 16;
    private static final int POSTGRES_MOST_BYTES = (1 << 30) - 1;

    private final ClientData data;
    private final List<String> columns;
    private final ErrorContext context;
    private long number;

    TupleReader(ClientData data, List<String> columns, ErrorContext context) {
        this.data = data;
        this.columns = columns;
        this.context = context;
    }

    @Override
    public @Nullable InputRow next() {
        if (number++ == 0) {
            readHeader();
        }
        try {
            if (!startRow()) {
                return null;
            }
        } catch (SqlException e) {
            throw context.atLine(e, number);
        }
        List<byte @Nullable []> fields = new ArrayList<>(columns.size());
        int size = 0;
        for (String column : columns) {
            try {
                byte[] field = field(size);
                fields.add(field);
                size += field == null ? 0 : field.length;
            } catch (SqlException e) {
                throw context.inColumn(e, number, column, null);
            }
        }
        return new InputRow.Tuple(number, fields, size);
    }

    private boolean startRow() {
        byte[] start = data.take(Short.BYTES);
        int count = start == null ? -1 : ByteBuffer.wrap(start).getShort();
        if (count == -1 && data.peek(0) >= 0) {
            throw malformed("received copy data after EOF marker");
        }
        if (count != -1 && count != columns.size()) {
            throw malformed("row field count is " + count + ", expected " + columns.size());
        }
        return count != -1;
    }

    private byte @Nullable [] field(long bytesBefore) {
        int length = int32("unexpected EOF in COPY data");
        if (length < -1) {
            throw malformed("invalid field size");
        }
        if (length >= POSTGRES_MOST_BYTES) {
            // PostgreSQL says so before it reads any of them.
            ClientData.requireFits(length);
        }
        return length == -1 ? null : take(length, bytesBefore, "unexpected EOF in COPY data");
    }

    private void readHeader() {
        if (!Arrays.equals(data.take(RowFormat.SIGNATURE.length), RowFormat.SIGNATURE)) {
            throw malformed("COPY file signature not recognized");
        }
        int flags = int32("invalid COPY file header (missing flags)");
        if (flags >>> 16 != 0) {
            throw malformed(
                    (flags & WITH_OIDS) != 0
                            ? "invalid COPY file header (WITH OIDS)"
                            : "unrecognized critical flags in COPY file header");
        }
        int extension = int32("invalid COPY file header (missing length)");
        if (extension < 0) {
            throw malformed("invalid COPY file header (missing length)");
        }
        take(extension, 0, "invalid COPY file header (wrong length)");
    }

    private int int32(String ifMissing) {
        return ByteBuffer.wrap(take(Integer.BYTES, 0, ifMissing)).getInt();
    }

    private byte[] take(int count, long bytesBefore, String ifMissing) {
        // Reading stops at the limit, so that a damaged length in a short file is reported as what it is.
        byte[] bytes = data.take((int) Math.min(count, ClientData.MOST_BYTES - bytesBefore));
        if (bytes == null) {
            throw malformed(ifMissing);
        }
        ClientData.requireFits(bytesBefore + count);
        return bytes;
    }
}
