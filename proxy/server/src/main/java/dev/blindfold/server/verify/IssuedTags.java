package dev.blindfold.server.verify;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.blindfold.crypto.search.CounterTags;
import dev.blindfold.server.catalog.Ledger;
import dev.blindfold.sql.catalog.KeyRef;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Knows whether a look-up of a value would find a tag. */
final class IssuedTags {
    /** A quarter of the heap. */
    private static final long MOST_TAGS = Runtime.getRuntime().maxMemory() / 4 / Long.BYTES;

    private static final int OVERHEAD = 16;

    private final Ledger ledger;
    private final KeyRef key;

    /** The starts of each token's tags, in order. */
    private final Cache<ByteBuffer, long[]> known = Caffeine.newBuilder()
            .maximumWeight(MOST_TAGS)
            .weigher((ByteBuffer _, long[] tags) -> OVERHEAD + tags.length)
            .build();

    IssuedTags(Ledger ledger, KeyRef key) {
        this.ledger = ledger;
        this.key = key;
    }

    boolean has(byte[] token, byte[] tag) {
        long[] tags = known.get(
                ByteBuffer.wrap(token),
                _ -> LongStream.rangeClosed(
                                1, ledger.counts(key, List.of(token)).getFirst())
                        .map(number -> start(CounterTags.tag(token, number)))
                        .sorted()
                        .toArray());
        return Arrays.binarySearch(tags, start(tag)) >= 0;
    }

    private static long start(byte[] tag) {
        return ByteBuffer.wrap(tag).getLong();
    }
}
