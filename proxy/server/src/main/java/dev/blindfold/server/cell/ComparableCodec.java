package dev.blindfold.server.cell;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.deterministic.DeterministicAead;
import dev.blindfold.crypto.order.OrderPreserving;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Header and deterministic ciphertext. Under an ordered key, an order-preserving prefix stands between them, and the
 * ciphertext's length follows. All that precedes the ciphertext is its associated data, so opening checks the prefix
 * without computing it.
 */
final class ComparableCodec implements Codec {
    /** As a cell's last byte, says that the length is in the four bytes before. */
    private static final int LONG_LENGTH = 0xff;

    /** A cell takes eight bytes for each of these, and PostgreSQL holds none above a gigabyte. */
    private static final int LONGEST_SORT_KEY = 100 << 20;

    private final KeyRef key;
    private final byte[] header;
    private final Payload payload;
    private final int pad;
    private final DeterministicAead cipher;
    private final @Nullable OrderPreserving order;

    ComparableCodec(KeyRef key, int pad, DeterministicAead cipher, @Nullable OrderPreserving order) {
        this.key = key;
        this.header = CellHeader.of(key);
        this.payload = new Payload(key, pad);
        this.pad = pad;
        this.cipher = cipher;
        this.order = order;
    }

    @Override
    public byte[] cell(Datum value) {
        byte[] start = order == null ? header : Bytes.concat(header, order.encrypt(sortKey(value)));
        return assemble(start, payload.canonical(value));
    }

    /** Has no prefix, and opens as a cell does. So no byte that the database holds chooses between two ways to decrypt. */
    @Override
    public byte[] written(Datum value) {
        return assemble(header, payload.salted(value));
    }

    /** Bytes that compare with each cell as a value at this location would. */
    byte[] probe(Comparison.Location location) {
        return switch (location) {
            case Comparison.Exact exact -> cell(exact.value());
            case Comparison.JustAbove above
            when order != null -> Bytes.concat(cell(above.value()), new byte[] {(byte) 0xff});
            // The bare header equals no cell, and is below all.
            case Comparison.JustAbove _, Comparison.BelowAll _ -> header.clone();
        };
    }

    @Override
    public Datum open(byte[] cell, SqlType stored) {
        if (!CellHeader.starts(header, cell)) {
            throw new DecryptionException();
        }
        int start = header.length;
        int end = cell.length;
        if (order != null) {
            int length = Byte.toUnsignedInt(cell[--end]);
            if (length == LONG_LENGTH) {
                end -= Integer.BYTES;
                length = ByteBuffer.wrap(cell).getInt(end);
                if (length < LONG_LENGTH) {
                    throw new DecryptionException();
                }
            }
            if (length > end - header.length) {
                throw new DecryptionException();
            }
            start = end - length;
        }
        return payload.read(cipher.decrypt(Arrays.copyOfRange(cell, start, end), Arrays.copyOf(cell, start)), stored);
    }

    private byte[] sortKey(Datum value) {
        byte[] sortKey = Canonical.sortKey(value, key.family(), key.collation());
        if (sortKey.length > LONGEST_SORT_KEY) {
            throw new SqlException(SqlState.PROGRAM_LIMIT_EXCEEDED, "a value of an ordered column is at most 100 MB");
        }
        // No sort key is a prefix of another, so zeros after it change no order.
        return pad == 0 ? sortKey : Arrays.copyOf(sortKey, Payload.padded(sortKey.length - 1, pad) + 1);
    }

    private byte[] assemble(byte[] start, byte[] plaintext) {
        byte[] ciphertext = cipher.encrypt(plaintext, start);
        if (order == null) {
            return Bytes.concat(start, ciphertext);
        }
        boolean isLong = ciphertext.length >= LONG_LENGTH;
        ByteBuffer cell = ByteBuffer.allocate(start.length + ciphertext.length + (isLong ? Integer.BYTES : 0) + 1);
        cell.put(start).put(ciphertext);
        if (isLong) {
            cell.putInt(ciphertext.length);
        }
        return cell.put((byte) Math.min(ciphertext.length, LONG_LENGTH)).array();
    }
}
