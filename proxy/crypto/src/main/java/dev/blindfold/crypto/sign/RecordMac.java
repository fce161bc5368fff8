package dev.blindfold.crypto.sign;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Pool;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * HMAC-SHA256, cut to 128 bits, of a list of fields that may be null. Safe for many threads.
 *
 * <p><b>Guarantees:</b> without the key, no tag can be made for another list, even one of the same bytes cut differently.
 * <b>Leaks:</b> which lists are equal.
 */
public final class RecordMac {
    private static final String ALGORITHM = "HmacSHA256";
    private static final int TAG_BYTES = 16;

    private final Pool<Mac> functions;

    public RecordMac(Secret key) {
        functions = new Pool<>(() -> {
            try {
                Mac function = Mac.getInstance(ALGORITHM);
                function.init(new SecretKeySpec(key.reveal(), ALGORITHM));
                return function;
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    public byte[] of(List<byte @Nullable []> fields) {
        Mac function = functions.take();
        ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
        for (byte[] field : fields) {
            function.update(length.putInt(0, field == null ? -1 : field.length).array());
            if (field != null) {
                function.update(field);
            }
        }
        byte[] tag = Arrays.copyOf(function.doFinal(), TAG_BYTES);
        functions.give(function);
        return tag;
    }
}
