package dev.blindfold.crypto.randomized;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.aes.Aes;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.aes.Cmac;
import dev.blindfold.crypto.aes.Nonces;
import dev.blindfold.crypto.aes.Pool;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * XAES-256-GCM (c2sp.org/XAES-256-GCM): AES-GCM under a key derived from the first half of a 24-byte nonce. This lifts
 * GCM's limit of 2^32 messages for a key. A ciphertext is nonce, encrypted bytes and a 16-byte tag.
 *
 * <p>The first half is drawn afresh for each run of 2^20 messages, so that a key schedule serves many; the second half
 * for each message. A nonce repeats within a run with probability under 2^-57. <b>Leaks</b>, beyond {@link Aead}: which
 * ciphertexts one instance made in one run.
 *
 * <p>Keys of 16 and 24 bytes use the same derivation (NIST SP 800-108, with CMAC), cut to the key's length. The
 * specification names only the 32-byte case.
 */
public final class XAesGcm implements Aead {
    private static final int HALF = 12;
    private static final int NONCE = 2 * HALF;
    private static final int TAG = SlicedGcm.TAG;
    private static final int RUN_LENGTH = 1 << 20;
    private static final int RUNS_REMEMBERED = 16;

    /** How many short messages repay a {@link ShortGcm}. */
    static final int WORTH_TABLES = 1024;

    private final int keyLength;
    private final Pool<Engine> engines;
    private volatile Run run = new Run();
    private volatile @Nullable Busy busy;

    public XAesGcm(Secret key) {
        keyLength = key.length();
        engines = new Pool<>(() -> new Engine(key));
        engines.give(engines.take());
    }

    @Override
    public byte[] encrypt(byte[] plaintext, byte[] associatedData) {
        Run current = run;
        if (current.left.decrementAndGet() < 0) {
            current = new Run();
            run = current;
        }
        byte[] out = new byte[Math.addExact(plaintext.length, NONCE + TAG)];
        System.arraycopy(current.half, 0, out, 0, HALF);
        Nonces.fill(out, HALF, HALF);
        Engine engine = engines.take();
        try {
            if (plaintext.length >= SlicedGcm.LEAST_LENGTH) {
                engine.sliced(out, associatedData).encrypt(plaintext, out, NONCE);
            } else {
                engine.start(Cipher.ENCRYPT_MODE, out, associatedData)
                        .doFinal(plaintext, 0, plaintext.length, out, NONCE);
            }
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        engines.give(engine);
        return out;
    }

    @Override
    public byte[] decrypt(byte[] ciphertext, byte[] associatedData) {
        if (ciphertext.length < NONCE + TAG) {
            throw new DecryptionException();
        }
        boolean isShort = ciphertext.length <= NONCE + ShortGcm.LONGEST + TAG;
        Busy known = busy;
        if (isShort
                && known != null
                && Arrays.equals(known.half(), 0, HALF, ciphertext, 0, HALF)
                && known.cipher().isFor(associatedData)) {
            return known.cipher().decrypt(ciphertext, HALF);
        }
        Engine engine = engines.take();
        try {
            if (isShort && ++engine.shortMessages % WORTH_TABLES == 0) {
                Derived derived = engine.find(ciphertext);
                busy = new Busy(
                        derived.half(), new ShortGcm(Secret.of(derived.key().getEncoded()), associatedData));
            }
            if (ciphertext.length >= SlicedGcm.LEAST_LENGTH) {
                return engine.sliced(ciphertext, associatedData).decrypt(ciphertext, NONCE);
            }
            return engine.start(Cipher.DECRYPT_MODE, ciphertext, associatedData)
                    .doFinal(ciphertext, NONCE, ciphertext.length - NONCE);
        } catch (AEADBadTagException _) {
            throw new DecryptionException();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        } finally {
            engines.give(engine);
        }
    }

    private static final class Run {
        final byte[] half = new byte[HALF];
        /** Whoever starts a run takes its first message. */
        final AtomicInteger left = new AtomicInteger(RUN_LENGTH - 1);

        Run() {
            Nonces.fill(half, 0, HALF);
        }
    }

    /** The run whose short messages are being read in bulk. */
    private record Busy(byte[] half, ShortGcm cipher) {}

    private record Derived(byte[] half, SecretKeySpec key, Cipher cipher) {}

    /** Keeps the key schedules of the runs seen last, since a table's rows come from few runs. */
    private final class Engine {
        private final Cmac derivation;
        private final List<Derived> recent = new ArrayList<>();
        private int oldest;
        private int shortMessages;

        Engine(Secret key) {
            derivation = new Cmac(key);
        }

        Cipher start(int direction, byte[] nonce, byte[] associatedData) throws GeneralSecurityException {
            Derived derived = find(nonce);
            derived.cipher().init(direction, derived.key(), new GCMParameterSpec(TAG * Byte.SIZE, nonce, HALF, HALF));
            derived.cipher().updateAAD(associatedData);
            return derived.cipher();
        }

        SlicedGcm sliced(byte[] nonce, byte[] associatedData) throws GeneralSecurityException {
            return new SlicedGcm(find(nonce).key(), Arrays.copyOfRange(nonce, HALF, NONCE), associatedData);
        }

        private Derived find(byte[] nonce) {
            for (Derived derived : recent) {
                if (Arrays.equals(derived.half(), 0, HALF, nonce, 0, HALF)) {
                    return derived;
                }
            }
            byte[] half = Arrays.copyOf(nonce, HALF);
            byte[] bytes = Bytes.concat(keyBlock(1, half), keyBlock(2, half));
            SecretKeySpec key = new SecretKeySpec(bytes, 0, keyLength, "AES");
            if (recent.size() < RUNS_REMEMBERED) {
                recent.add(new Derived(half, key, Aes.cipher("AES/GCM/NoPadding")));
                return recent.getLast();
            }
            Derived derived = new Derived(half, key, recent.get(oldest).cipher());
            recent.set(oldest, derived);
            oldest = (oldest + 1) % RUNS_REMEMBERED;
            return derived;
        }

        private byte[] keyBlock(int counter, byte[] half) {
            return derivation.of(Bytes.concat(new byte[] {0, (byte) counter, 'X', 0}, half));
        }
    }
}
