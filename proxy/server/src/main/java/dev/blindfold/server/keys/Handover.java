package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.home.Entries;
import dev.blindfold.server.home.Home;
import dev.blindfold.values.error.SetupException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.bouncycastle.crypto.AsymmetricCipherKeyPair;
import org.bouncycastle.crypto.InvalidCipherTextException;
import org.bouncycastle.crypto.hpke.HPKE;

/**
 * How a running proxy gets a new master key without its source. It leaves a public key in the home, and whoever writes
 * the key file adds a copy sealed to that, with HPKE (RFC 9180). The private key exists only in the proxy's memory, so
 * neither a backup nor the old master key opens the copy.
 */
final class Handover {
    static final String PREFIX = "proxy.";

    private static final String SUFFIX = ".handover";
    private static final byte[] INFO = "blindfold handover 1".getBytes(UTF_8);

    /** A proxy that has been silent for so long was killed. */
    private static final Duration SILENCE = Duration.ofDays(1);

    private final Home home;
    private final String name = PREFIX + HexFormat.of().formatHex(Gcm.random(8));
    private final AsymmetricCipherKeyPair pair = suite().generatePrivateKey();

    Handover(Home home) {
        this.home = home;
    }

    /** The key file with a copy of its secret for each running proxy. */
    static SealedKey addTo(SealedKey sealed, byte[] secret, Home home) {
        Map<String, String> copies = new HashMap<>();
        running(home).forEach((proxy, publicKey) -> copies.put(proxy, seal(publicKey, secret, sealed)));
        return new SealedKey(sealed.source(), sealed.key(), copies);
    }

    /** To be repeated well within {@link #SILENCE}. Also clears away what killed proxies have left. */
    void announce() {
        Map<String, String> entries = Map.of(
                "key", HexFormat.of().formatHex(suite().serializePublicKey(pair.getPublic())),
                "seen", Instant.now().toString());
        home.write(name + SUFFIX, Entries.print("A running proxy's public key. It needs no backup.", entries));
        running(home);
    }

    void withdraw() {
        home.delete(name + SUFFIX);
    }

    Optional<byte[]> open(SealedKey sealed) {
        String[] parts = sealed.handovers().getOrDefault(name, "").split(":", -1);
        if (parts.length != 2) {
            return Optional.empty();
        }
        try {
            Base64.Decoder base64 = Base64.getDecoder();
            return Optional.of(suite().setupBaseR(base64.decode(parts[0]), pair, INFO)
                    .open(sealed.key().getBytes(UTF_8), base64.decode(parts[1])));
        } catch (InvalidCipherTextException | IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    private static Map<String, byte[]> running(Home home) {
        Map<String, byte[]> proxies = new HashMap<>();
        for (String file : home.names()) {
            if (file.startsWith(PREFIX) && file.endsWith(SUFFIX)) {
                publicKey(home, file)
                        .ifPresentOrElse(
                                key -> proxies.put(file.substring(0, file.length() - SUFFIX.length()), key),
                                () -> home.delete(file));
            }
        }
        return proxies;
    }

    /** Empty if the file is old or damaged. A proxy that still runs will write it again. */
    private static Optional<byte[]> publicKey(Home home, String file) {
        try {
            return Entries.read(home, file)
                    .filter(entries -> Duration.between(Instant.parse(entries.require("seen")), Instant.now())
                                    .abs()
                                    .compareTo(SILENCE)
                            < 0)
                    .map(entries -> HexFormat.of().parseHex(entries.require("key")))
                    .filter(key -> key.length == suite().getEncSize());
        } catch (SetupException | IllegalArgumentException | DateTimeParseException _) {
            return Optional.empty();
        }
    }

    private static String seal(byte[] publicKey, byte[] secret, SealedKey sealed) {
        HPKE suite = suite();
        var context = suite.setupBaseS(suite.deserializePublicKey(publicKey), INFO);
        try {
            Base64.Encoder base64 = Base64.getEncoder();
            return base64.encodeToString(context.getEncapsulation()) + ":"
                    + base64.encodeToString(context.seal(sealed.key().getBytes(UTF_8), secret));
        } catch (InvalidCipherTextException e) {
            throw new IllegalStateException(e);
        }
    }

    private static HPKE suite() {
        return new HPKE(HPKE.mode_base, HPKE.kem_X25519_SHA256, HPKE.kdf_HKDF_SHA256, HPKE.aead_AES_GCM256);
    }
}
