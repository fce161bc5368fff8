package dev.blindfold.server.splice;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.splice.Ciphertext;
import dev.blindfold.crypto.splice.Document;
import dev.blindfold.crypto.splice.Patch;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.SqlType;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads and writes {@code blindfold.splice_page}, on the client's connection and so in the client's transaction. */
final class PageTable {
    /** A row as the database gave it, not yet authenticated. */
    record Stored(UUID id, List<UUID> children, Ciphertext ciphertext) {}

    private static final SqlType UUID_ARRAY = SqlType.of(2951);
    private static final int ARRAY_HEADER_BYTES = 5 * Integer.BYTES;
    private static final int ELEMENT_BYTES = Integer.BYTES + Pointer.ID_BYTES;
    private static final int PAGES_PER_INSERT = 128;
    private static final int PAGES_PER_SELECT = 1024;
    private static final SecureRandom RANDOM = new SecureRandom();

    private static final String SELECT =
            "SELECT id, children, map, blocks FROM blindfold.splice_page WHERE id OPERATOR(pg_catalog.=) ";

    private final SqlChannel database;
    private final List<String> rows = new ArrayList<>();
    private final List<Parameter> parameters = new ArrayList<>();

    // The time comes first, so that an edit's pages share a leaf of the index. Then 80 random bits, which count up.
    private final long idHigh = (System.currentTimeMillis() << Short.SIZE) | RANDOM.nextInt(1 << Short.SIZE);
    private long idLow = RANDOM.nextLong();

    PageTable(SqlChannel database) {
        this.database = database;
    }

    UUID newId() {
        return new UUID(idHigh, idLow++);
    }

    /**
     * Gives each page, in any order, to a sink that must not use the connection.
     *
     * @throws DecryptionException unless exactly these pages came
     */
    void fetch(List<Pointer> pointers, Consumer<Stored> sink) {
        for (int from = 0; from < pointers.size(); from += PAGES_PER_SELECT) {
            List<UUID> ids = pointers.subList(from, Math.min(from + PAGES_PER_SELECT, pointers.size())).stream()
                    .map(Pointer::id)
                    .toList();
            Set<UUID> missing = new HashSet<>(ids);
            Request request = ids.size() == 1
                    ? Request.of(SELECT + "$1", id(ids.getFirst()))
                    : Request.of(SELECT + "ANY ($1)", array(ids));
            database.run(request.binary(), row -> {
                Stored page = parse(row);
                if (!missing.remove(page.id())) {
                    throw new DecryptionException();
                }
                sink.accept(page);
            });
            if (!missing.isEmpty()) {
                throw new DecryptionException();
            }
        }
    }

    /** Adds a page by {@link #flush} at the latest. The database itself copies the blocks that the patch keeps. */
    void add(UUID id, List<UUID> children, Patch patch, Function<Document, UUID> sources) {
        String blocks = bind(patch.fresh());
        for (Patch.Copy copy : patch.copies()) {
            blocks = "blindfold.splice_blocks(" + blocks + ", " + copy.at() + ", 0, blindfold.slice_blocks("
                    + "(SELECT blocks FROM blindfold.splice_page WHERE id OPERATOR(pg_catalog.=) "
                    + bind(id(sources.apply(copy.source()))) + "), " + copy.first() + ", " + copy.count() + "))";
        }
        String branch = children.isEmpty() ? "NULL" : bind(array(children));
        rows.add("(" + String.join(", ", bind(id(id)), branch, bind(patch.map()), blocks) + ")");
        if (rows.size() == PAGES_PER_INSERT) {
            flush();
        }
    }

    void flush() {
        if (!rows.isEmpty()) {
            String sql =
                    "INSERT INTO blindfold.splice_page (id, children, map, blocks) VALUES " + String.join(", ", rows);
            Request request = new Request(sql, List.copyOf(parameters), Formats.BINARY);
            rows.clear();
            parameters.clear();
            database.run(request, _ -> {});
        }
    }

    private String bind(Object value) {
        parameters.add(Parameter.from(value));
        return "$" + parameters.size();
    }

    private static Parameter id(UUID id) {
        return new Parameter(
                SqlType.UUID,
                true,
                Pointer.putId(ByteBuffer.allocate(Pointer.ID_BYTES), id).array());
    }

    private static Parameter array(List<UUID> ids) {
        ByteBuffer array = ByteBuffer.allocate(ARRAY_HEADER_BYTES + ids.size() * ELEMENT_BYTES);
        // One dimension, no NULLs, the elements' type, their number and the first subscript.
        array.putInt(1).putInt(0).putInt(SqlType.UUID.oid()).putInt(ids.size()).putInt(1);
        ids.forEach(id -> Pointer.putId(array.putInt(Pointer.ID_BYTES), id));
        return new Parameter(UUID_ARRAY, true, array.array());
    }

    private static Stored parse(Row row) {
        byte[] id = row.raw(0);
        byte[] array = row.raw(1);
        byte[] map = row.raw(2);
        byte[] blocks = row.raw(3);
        if (id == null || id.length != Pointer.ID_BYTES || map == null || blocks == null) {
            throw new DecryptionException();
        }
        List<UUID> children = new ArrayList<>();
        for (int at = ARRAY_HEADER_BYTES; array != null && at + ELEMENT_BYTES <= array.length; at += ELEMENT_BYTES) {
            children.add(Pointer.getId(ByteBuffer.wrap(array).position(at + Integer.BYTES)));
        }
        return new Stored(Pointer.getId(ByteBuffer.wrap(id)), children, new Ciphertext(map, blocks));
    }
}
