package dev.blindfold.server.keys;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Wraps data keys and authenticates the catalog. Safe for any number of threads.
 *
 * <p>Each output starts with a format byte and the key's public id. During a rotation there are two generations, and
 * both read. So check a tag with {@link #verify}, never by comparing it with a fresh {@link #mac}. The new one writes
 * once the catalog has been seen under it: until then some other proxy may lack it.
 */
public final class MasterKey {
    private static final byte FORMAT = 1;
    private static final int HEADER_BYTES = 1 + Generation.ID_BYTES;

    /** Newest first. */
    private final Supplier<List<Generation>> generations;

    /** Those that this process has seen in use. A session may still hold keys that a replaced one wrapped. */
    private final Map<String, Generation> used = new ConcurrentHashMap<>();

    MasterKey(Supplier<List<Generation>> generations) {
        this.generations = generations;
    }

    /** The key that moves the catalog to the first of these generations. */
    static MasterKey leading(List<Generation> generations) {
        MasterKey key = new MasterKey(() -> generations);
        key.used.put(generations.getFirst().name(), generations.getFirst());
        return key;
    }

    /** A random key that lives only in memory. */
    public static MasterKey ephemeral() {
        return leading(Generation.all(Gcm.random(Generation.SECRET_BYTES)));
    }

    /** Names the generation that writes. Not secret. */
    public String id() {
        return writer().name();
    }

    /** Encrypts a key, bound to a context that says what the key is for. */
    public byte[] wrap(byte[] key, byte[] context) {
        Generation writer = writer();
        return headed(writer, Gcm.seal(writer.wrapping(), key, context));
    }

    /**
     * Undoes {@link #wrap}.
     *
     * @throws WrongKeyException if another master key wrapped it
     * @throws SqlException XX001 if it was altered, or the context differs
     */
    public byte[] unwrap(byte[] wrapped, byte[] context) {
        return writerOf(wrapped)
                .map(name -> Optional.ofNullable(used.get(name)).orElseGet(() -> current(name)))
                .flatMap(writer -> Gcm.open(writer.wrapping(), body(wrapped), context))
                .orElseThrow(
                        () -> new SqlException(SqlState.DATA_CORRUPTED, "a key in the catalog failed authentication"));
    }

    public byte[] mac(byte[] data) {
        Generation writer = writer();
        return headed(writer, writer.hmac(data));
    }

    /**
     * Whether the tag is a {@link #mac} of the data.
     *
     * @throws WrongKeyException if another master key made the tag
     */
    public boolean verify(byte[] data, byte[] tag) {
        return writerOf(tag)
                .map(this::current)
                .filter(writer -> MessageDigest.isEqual(writer.hmac(data), body(tag)))
                .isPresent();
    }

    private Generation writer() {
        List<Generation> all = generations.get();
        return used.containsKey(all.getFirst().name()) ? all.getFirst() : all.getLast();
    }

    private Generation current(String name) {
        Generation found = generations.get().stream()
                .filter(generation -> generation.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new WrongKeyException(name, id()));
        used.put(name, found);
        return found;
    }

    private static Optional<String> writerOf(byte[] output) {
        return output.length <= HEADER_BYTES || output[0] != FORMAT
                ? Optional.empty()
                : Optional.of(HexFormat.of().formatHex(output, 1, HEADER_BYTES));
    }

    private static byte[] headed(Generation writer, byte[] body) {
        return ByteBuffer.allocate(HEADER_BYTES + body.length)
                .put(FORMAT)
                .put(writer.id())
                .put(body)
                .array();
    }

    private static byte[] body(byte[] output) {
        return Arrays.copyOfRange(output, HEADER_BYTES, output.length);
    }
}
