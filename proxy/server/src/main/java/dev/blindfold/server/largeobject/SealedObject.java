package dev.blindfold.server.largeobject;

import static dev.blindfold.server.largeobject.ObjectCipher.BLOCK;
import static dev.blindfold.server.largeobject.ObjectCipher.PAGE;
import static dev.blindfold.server.largeobject.ObjectCipher.offsetOf;
import static dev.blindfold.server.largeobject.ObjectCipher.pagesFor;

import dev.blindfold.server.cell.KeyMaterial;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.LongStream;

/** Reads and changes the content of one encrypted object. What lies past its end in the last page is zeros. */
final class SealedObject {
    /** The most that crosses in one statement: a megabyte. */
    private static final int BATCH_PAGES = 512;

    private final Descriptor stored;
    private final ObjectCipher cipher;
    private ObjectCipher.Header header;

    private SealedObject(Descriptor stored, ObjectCipher cipher, ObjectCipher.Header header) {
        this.stored = stored;
        this.cipher = cipher;
        this.header = header;
    }

    static SealedObject open(Descriptor stored, IntFunction<Optional<KeyMaterial>> keys) {
        ObjectCipher cipher = ObjectCipher.of(stored.firstBlock(), keys);
        return new SealedObject(stored, cipher, cipher.openHeader(stored.firstBlock()));
    }

    /** Claims a plain or empty object, and encrypts it. That goes from the end, since ciphertext takes more room. */
    static SealedObject encrypt(Descriptor stored, KeyMaterial key) {
        long size = stored.firstBlock().length == 0 ? 0 : stored.storedSize();
        stored.claim();
        SealedObject object = new SealedObject(stored, ObjectCipher.forNewObject(key), ObjectCipher.Header.EMPTY);
        for (long end = pagesFor(size); end > 0; end -= BATCH_PAGES) {
            long first = Math.max(0, end - BATCH_PAGES);
            int length = (int) (end - first) * PAGE;
            byte[] plain = stored.read(first * PAGE, (int) Math.min(length, size - first * PAGE))
                    .bytes();
            object.writePages(first, Arrays.copyOf(plain, length));
        }
        if (size > 0) {
            stored.write(0, new byte[BLOCK]);
        }
        object.saveHeader(size);
        return object;
    }

    /** Leaves the plain content in its place. The caller has claimed the object. */
    void decrypt() {
        for (long at = 0; at < size(); at += BATCH_PAGES * PAGE) {
            stored.write(at, read(at, (int) Math.min(BATCH_PAGES * PAGE, size() - at), false));
        }
        stored.truncate(size());
    }

    /** Encrypts the stored pages again, in their places. The caller has claimed the object. */
    void rekey(KeyMaterial key) {
        SealedObject moved = new SealedObject(stored, ObjectCipher.forNewObject(key), header);
        for (Extents.Range range : header.extents().ranges()) {
            for (long first = range.first(); first < range.end(); first += BATCH_PAGES) {
                moved.writePages(first, readPages(first, (int) Math.min(BATCH_PAGES, range.end() - first), false));
            }
        }
        moved.saveHeader(size());
    }

    long size() {
        return header.size();
    }

    /** Bytes that lie within the object. Gives 40001 if another transaction's write came in between. */
    byte[] read(long offset, int length) {
        return read(offset, length, true);
    }

    /** The caller has claimed the object. */
    void write(long offset, byte[] bytes) {
        for (int done = 0; done < bytes.length; ) {
            long first = (offset + done) / PAGE;
            int skipped = (int) ((offset + done) % PAGE);
            int length = Math.min(bytes.length - done, BATCH_PAGES * PAGE - skipped);
            int count = (int) pagesFor(skipped + length);
            byte[] content = new byte[count * PAGE];
            if (skipped > 0) {
                System.arraycopy(readPages(first, 1, false), 0, content, 0, PAGE);
            }
            if (skipped + length < content.length && (count > 1 || skipped == 0)) {
                System.arraycopy(readPages(first + count - 1, 1, false), 0, content, content.length - PAGE, PAGE);
            }
            System.arraycopy(bytes, done, content, skipped, length);
            writePages(first, content);
            done += length;
        }
        if (header.extents().ranges().size() > ObjectCipher.MOST_EXTENTS) {
            Extents.Range gap = header.extents().smallestGap();
            for (long first = gap.first(); first < gap.end(); first += BATCH_PAGES) {
                writePages(first, new byte[(int) Math.min(BATCH_PAGES, gap.end() - first) * PAGE]);
            }
        }
        saveHeader(Math.max(size(), offset + bytes.length));
    }

    /** Cuts or extends it. The caller has claimed the object. */
    void truncate(long size) {
        if (size < size()) {
            long last = size / PAGE;
            if (size % PAGE > 0 && header.extents().contains(last)) {
                byte[] content = readPages(last, 1, false);
                Arrays.fill(content, (int) (size % PAGE), PAGE, (byte) 0);
                writePages(last, content);
            }
            header = new ObjectCipher.Header(size, header.extents().before(pagesFor(size)));
        }
        stored.truncate(offsetOf(pagesFor(size)));
        saveHeader(size);
    }

    private byte[] read(long offset, int length, boolean unclaimed) {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int skipped = (int) ((offset + done) % PAGE);
            int part = Math.min(length - done, BATCH_PAGES * PAGE - skipped);
            byte[] content = readPages((offset + done) / PAGE, (int) pagesFor(skipped + part), unclaimed);
            System.arraycopy(content, skipped, bytes, done, part);
            done += part;
        }
        return bytes;
    }

    private byte[] readPages(long first, int count, boolean unclaimed) {
        if (LongStream.range(first, first + count).noneMatch(header.extents()::contains)) {
            return new byte[count * PAGE];
        }
        Descriptor.Reading reading = stored.read(offsetOf(first), count * BLOCK);
        // A descriptor that is open for writing has no snapshot.
        if (unclaimed && !Arrays.equals(reading.firstBlock(), stored.firstBlock())) {
            throw Descriptor.changedMeanwhile();
        }
        return cipher.openPages(first, count, reading.bytes(), header.extents());
    }

    private void writePages(long first, byte[] content) {
        stored.write(offsetOf(first), cipher.sealPages(first, content));
        header = new ObjectCipher.Header(
                size(), header.extents().plus(new Extents.Range(first, first + content.length / PAGE)));
    }

    private void saveHeader(long size) {
        header = new ObjectCipher.Header(size, header.extents());
        stored.write(0, cipher.seal(header));
    }
}
