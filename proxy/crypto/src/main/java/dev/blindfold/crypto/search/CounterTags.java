package dev.blindfold.crypto.search;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.aes.Nonces;
import dev.blindfold.crypto.aes.Pool;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Lets one who holds a keyword's token find its rows, while nobody else can tell two of them from any other two. Safe for
 * many threads.
 *
 * <p>A token is the keyword's HMAC-SHA256. The n-th row gets the tag SHA-256(token, n), as in MongoDB's Queryable
 * Encryption, or a check SHA-256(token, salt), after Song, Wagner and Perrig. Each input has a fixed length and each hash is
 * cut short, so the hash serves as a keyed function.
 *
 * <p><b>Guarantees:</b> tags and checks look random without the token, provided that no n is used twice. <b>Leaks:</b> a
 * token shows all its rows, past and future.
 */
public final class CounterTags {
    public static final int TOKEN_BYTES = 32;

    private static final int TAG_BYTES = 16;
    private static final int SALT_BYTES = 16;
    private static final int DIGEST_BYTES = 8;
    private static final String HMAC = "HmacSHA256";
    private static final Pool<MessageDigest> HASHES = new Pool<>(CounterTags::sha256);

    private final Pool<Mac> functions;

    public CounterTags(Secret key) {
        functions = new Pool<>(() -> hmac(key));
    }

    public byte[] token(byte[] keyword) {
        Mac function = functions.take();
        byte[] token = function.doFinal(keyword);
        functions.give(function);
        return token;
    }

    /** The numbers start at 1. */
    public static byte[] tag(byte[] token, long number) {
        return hash(token, ByteBuffer.allocate(Long.BYTES).putLong(number).array(), TAG_BYTES);
    }

    /** A fresh salt and its hash. Another token passes it once in 2^64. */
    public static byte[] check(byte[] token) {
        byte[] salt = new byte[SALT_BYTES];
        Nonces.fill(salt, 0, SALT_BYTES);
        return salted(token, salt);
    }

    public static boolean passes(byte[] token, byte[] check) {
        return MessageDigest.isEqual(check, salted(token, Arrays.copyOf(check, SALT_BYTES)));
    }

    private static byte[] salted(byte[] token, byte[] salt) {
        return Bytes.concat(salt, hash(token, salt, DIGEST_BYTES));
    }

    private static byte[] hash(byte[] token, byte[] rest, int length) {
        MessageDigest hash = HASHES.take();
        hash.update(token);
        byte[] digest = hash.digest(rest);
        HASHES.give(hash);
        return Arrays.copyOf(digest, length);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Mac hmac(Secret key) {
        try {
            Mac function = Mac.getInstance(HMAC);
            function.init(new SecretKeySpec(key.reveal(), HMAC));
            return function;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
