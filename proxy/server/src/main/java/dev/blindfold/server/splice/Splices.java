package dev.blindfold.server.splice;

import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.crypto.splice.Piece;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.cell.CellHeader;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads and edits the values of one column labelled {@code splice}, with SQL's semantics and errors. Positions count
 * from 1, in characters for text.
 *
 * <p>It runs statements on the client's connection, so it is not for use inside a row sink. A cell may be used only in
 * the transaction that read or made it, because that is all that keeps the sweep from its pages: a cursor WITH HOLD
 * must be read out before its transaction ends. Anything that fails authentication gives XX001.
 */
public final class Splices {
    /** A value is copied a few times on its way to the client, so one read may take only this share of the heap. */
    private static final long MOST_READ_BYTES = Runtime.getRuntime().maxMemory() / 4;

    private static final byte[] NOTHING = {};

    private final SqlChannel database;
    private final EncryptedColumn column;
    private final Shape shape;
    private final Unit unit;
    private final PageCipher cipher;

    Splices(SqlChannel database, EncryptedColumn column, DlEcb.Keys keys, Shape shape) {
        this.database = database;
        this.column = column;
        this.shape = shape;
        this.unit = Unit.of(column.type());
        this.cipher = new PageCipher(new DlEcb(keys), CellHeader.of(column.key()), unit);
    }

    /** For one thread, apart from the lengths. */
    public static Splices of(SqlChannel database, SessionCatalog catalog, EncryptedColumn column) {
        return new Splices(database, column, catalog.cells(column).spliceKeys(), Shape.STANDARD);
    }

    /** Stores a value's pages and returns its cell. A small value has no pages, and costs no round trip. */
    public byte[] write(Datum value) {
        return cipher.sealCell(replace(new Root.Inline(NOTHING, 0), 0, 0, value.bytes()));
    }

    public Datum read(byte[] cell) {
        return substring(cell, 1, null);
    }

    /** With no count, to the end. */
    public Datum substring(byte[] cell, int from, @Nullable Integer count) {
        long end = end(from, count);
        Root root = open(cell);
        return new Datum(column.type(), slice(root, clamp(from, root), clamp(end, root)));
    }

    /** The two lengths read no pages, so the threads that decode a large result may all ask. */
    public synchronized int length(byte[] cell) {
        return open(cell).units();
    }

    public synchronized int octetLength(byte[] cell) {
        return open(cell).bytes();
    }

    /** Returns the new cell. With no count, as much is replaced as is placed. */
    public byte[] overlay(byte[] cell, Datum placing, int from, @Nullable Integer count) {
        byte[] inserted = placing.bytes();
        if (from <= 0) {
            throw negativeLength();
        }
        long resume = (long) from + (count == null ? unit.count(inserted, 0, inserted.length) : count);
        if (resume > Integer.MAX_VALUE) {
            throw new SqlException(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "integer out of range");
        }
        Root root = open(cell);
        int start = clamp(from, root);
        int end = clamp(resume, root);
        if (end < start) {
            // A negative count resumes before the edit, and so repeats a stretch of the value.
            inserted = Piece.join(List.of(Piece.of(inserted), Piece.of(slice(root, end, start))));
        }
        return cipher.sealCell(replace(root, start, Math.max(start, end), inserted));
    }

    public byte[] append(byte[] cell, Datum suffix) {
        Root root = open(cell);
        return cipher.sealCell(replace(root, root.units(), root.units(), suffix.bytes()));
    }

    public byte[] prepend(byte[] cell, Datum prefix) {
        return cipher.sealCell(replace(open(cell), 0, 0, prefix.bytes()));
    }

    /** The cell of a substring, which shares its pages with the whole. */
    public byte[] keep(byte[] cell, int from, @Nullable Integer count) {
        long end = end(from, count);
        Root root = open(cell);
        Root head = replace(root, clamp(end, root), root.units(), NOTHING);
        return cipher.sealCell(replace(head, 0, clamp(from, head), NOTHING));
    }

    private Root open(byte[] cell) {
        return authentic(() -> cipher.openCell(cell));
    }

    private Root replace(Root root, int from, int to, byte[] inserted) {
        if (from == to && inserted.length == 0) {
            return root;
        }
        // A unit has at least one byte, so this errs only for text, and then only where it replaces wide characters.
        if ((long) root.bytes() - (to - from) + inserted.length > shape.mostBytes()) {
            throw new SqlException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "a value of column " + column.name() + " cannot be longer than " + shape.mostBytes() + " bytes");
        }
        return authentic(() -> new Edit(pages(), shape, unit).replace(root, from, to, inserted));
    }

    private byte[] slice(Root root, int from, int to) {
        if (from >= to) {
            return NOTHING;
        }
        return switch (root) {
            case Root.Inline inline -> trim(inline.plaintext(), from, to);
            case Root.Paged(Pointer top) -> authentic(() -> slice(pages(), top, from, to));
        };
    }

    private byte[] slice(Pages pages, Pointer top, int from, int to) {
        // The last character may end in the page where the next begins.
        int last = unit == Unit.BYTE ? to - 1 : to;
        List<Pointer> level = List.of(top);
        int skipped = 0;
        while (level.getFirst().height() > 0) {
            Map<UUID, List<Pointer>> children = pages.children(level);
            List<Pointer> wanted = new ArrayList<>();
            int position = skipped;
            for (Pointer branch : level) {
                for (Pointer child : requireNonNull(children.get(branch.id()))) {
                    if (position + child.units() <= from) {
                        skipped += child.units();
                    } else if (position <= last) {
                        wanted.add(child);
                    }
                    position += child.units();
                }
            }
            level = wanted;
        }
        if (level.stream().mapToLong(Pointer::bytes).sum() > MOST_READ_BYTES) {
            throw new SqlException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "cannot read more than " + MOST_READ_BYTES + " bytes of column " + column.name()
                                    + " at once")
                    .with(SqlException.HINT, "Read it in parts with substring, or give the proxy a larger heap.");
        }
        byte[] bytes = pages.join(level);
        return from == 0 && to == top.units() ? bytes : trim(bytes, from - skipped, to - skipped);
    }

    private byte[] trim(byte[] bytes, int from, int to) {
        return Arrays.copyOfRange(bytes, unit.offset(bytes, from), unit.offset(bytes, to));
    }

    private Pages pages() {
        return new Pages(database, cipher, shape, unit);
    }

    private <T> T authentic(Supplier<T> work) {
        try {
            return work.get();
        } catch (DecryptionException _) {
            throw SqlException.corrupted(column.name());
        }
    }

    /** The position after a substring's last. */
    private static long end(int from, @Nullable Integer count) {
        if (count != null && count < 0) {
            throw negativeLength();
        }
        return count == null ? Integer.MAX_VALUE : (long) from + count;
    }

    /** One of SQL's positions as a count of the units before it, within the value. */
    private static int clamp(long position, Root root) {
        return Math.clamp(position - 1, 0, root.units());
    }

    private static SqlException negativeLength() {
        return new SqlException(SqlState.SUBSTRING_ERROR, "negative substring length not allowed");
    }
}
