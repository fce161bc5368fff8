package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.order.OrderPreserving;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SortKeys;
import dev.blindfold.values.Values;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Order under a language's collation: the start of the text's sort key, with its order preserved. Before it stands a mark
 * of the library that made the key, so a proxy can tell the ranks that it can compare from those that it must fetch.
 */
final class RankCompanion implements Companion {
    private static final int VERSION = 1;
    private static final int MARK_BYTES = 9;
    private static final int PREFIX_BYTES = 16;

    /** A distribution may change a locale and keep the version, which the keys of these would show. */
    private static final String CORPUS = "a A z Z 0 9 _ - . @ å ä ö æ ø ß ı İ ch ll ñ ő ř ł я ї ω א ع क ก 中 あ 한 😀";

    /** With no library, a rank is empty and this stands for the mark. So no proxy takes any rank for its own. */
    private static final byte[] NO_MARK = {(byte) 0xff};

    private static final Map<SortKeys, byte[]> MARKS = new ConcurrentHashMap<>();

    private final OrderPreserving order;
    private final KeyRef key;

    RankCompanion(OrderPreserving order, KeyRef key) {
        this.order = order;
        this.key = key;
    }

    @Override
    public Map<Facet, byte[]> seal(Datum value, Values values) {
        return Map.of(Facet.RANK, sought(value, values));
    }

    @Override
    public boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
        // Another library's rank cannot be checked here, and cannot mislead here either.
        return !CellHeader.starts(parameter(Facet.RANK, values), requireNonNull(stored.get(Facet.RANK)))
                || Companion.super.agrees(stored, value, values);
    }

    /** The zero puts every rank below its mark followed by a one. */
    @Override
    public byte[] sought(Datum text, Values values) {
        return values.sortKeys(key.collation())
                .map(keys -> Bytes.concat(
                        Arrays.copyOf(mark(keys), MARK_BYTES + 1),
                        order.encrypt(Arrays.copyOf(keys.of(Canonical.encode(text, key.family())), PREFIX_BYTES))))
                .orElseGet(() -> new byte[0]);
    }

    @Override
    public byte[] parameter(Facet facet, Values values) {
        return values.sortKeys(key.collation())
                .map(RankCompanion::mark)
                .orElse(NO_MARK)
                .clone();
    }

    static byte[] mark(SortKeys library) {
        return MARKS.computeIfAbsent(library, keys -> {
            try {
                MessageDigest digest = MessageDigest.getInstance("SHA-256");
                digest.update(keys.version().getBytes(UTF_8));
                byte[] hash = digest.digest(keys.of(CORPUS.getBytes(UTF_8)));
                return Arrays.copyOf(Bytes.concat(new byte[] {VERSION}, hash), MARK_BYTES);
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException(e);
            }
        });
    }
}
