package dev.blindfold.server.splice;

import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.splice.Document;
import dev.blindfold.crypto.splice.Piece;
import dev.blindfold.pgwire.backend.SqlChannel;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The pages that one operation reads and writes, in plaintext. Whatever it returns has been authenticated. */
final class Pages {
    private final PageTable table;
    private final PageCipher cipher;
    private final Shape shape;
    private final Unit unit;
    private final IdentityHashMap<Document, UUID> opened = new IdentityHashMap<>();

    Pages(SqlChannel database, PageCipher cipher, Shape shape, Unit unit) {
        this.table = new PageTable(database);
        this.cipher = cipher;
        this.shape = shape;
        this.unit = unit;
    }

    /** The children of each of these branches, which are of one height. */
    Map<UUID, List<Pointer>> children(List<Pointer> branches) {
        Map<UUID, List<Pointer>> children = new HashMap<>();
        table.fetch(
                branches,
                page -> children.put(
                        page.id(), cipher.openBranch(page, branches.getFirst().height())));
        return children;
    }

    List<Pointer> children(Pointer branch) {
        return requireNonNull(children(List.of(branch)).get(branch.id()));
    }

    /** Leaves whose blocks {@link #writeLeaves} may keep. */
    Map<UUID, Document> leaves(List<Pointer> leaves) {
        Map<UUID, Document> documents = new HashMap<>();
        table.fetch(leaves, page -> documents.put(page.id(), cipher.open(page)));
        documents.forEach((id, document) -> opened.put(document, id));
        return documents;
    }

    /** The bytes of these leaves, end to end. Only one of them is in memory twice at a time. */
    byte[] join(List<Pointer> leaves) {
        Map<UUID, Integer> offsets = new HashMap<>();
        int length = 0;
        for (Pointer leaf : leaves) {
            offsets.put(leaf.id(), length);
            length += leaf.bytes();
        }
        ByteBuffer joined = ByteBuffer.allocate(length);
        table.fetch(
                leaves,
                page -> joined.put(
                        requireNonNull(offsets.get(page.id())),
                        cipher.open(page).plaintext()));
        return joined.array();
    }

    /** Spreads the pieces evenly over as few new leaves as hold them. */
    List<Pointer> writeLeaves(List<Piece> pieces) {
        return spread(Piece.length(pieces), shape.leafBytes(), (id, from, to) -> {
            List<Piece> share = Piece.slice(pieces, from, to);
            table.add(id, List.of(), cipher.sealLeaf(id, share), this::idOf);
            return new Pointer(id, 0, to - from, unit.count(share));
        });
    }

    /** Spreads the children evenly over as few new branches as hold them. */
    List<Pointer> writeBranches(List<Pointer> children) {
        return spread(children.size(), shape.fanout(), (id, from, to) -> {
            List<Pointer> share = children.subList(from, to);
            table.add(id, share.stream().map(Pointer::id).toList(), cipher.sealBranch(id, share), this::idOf);
            return Pointer.over(id, share);
        });
    }

    /** Stores what has been written and not yet sent. */
    void flush() {
        table.flush();
    }

    private interface Writer {
        Pointer write(UUID id, int from, int to);
    }

    private List<Pointer> spread(long total, int most, Writer writer) {
        long count = Math.ceilDiv(total, most);
        List<Pointer> written = new ArrayList<>();
        for (long page = 0; page < count; page++) {
            written.add(writer.write(table.newId(), (int) (total * page / count), (int) (total * (page + 1) / count)));
        }
        return written;
    }

    private UUID idOf(Document source) {
        return requireNonNull(opened.get(source));
    }
}
