package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import javax.crypto.SecretKey;

/** Seals under an AES key in a PKCS#12 keystore, which is only ever read. */
record KeystoreSource(Path file, String alias, KeyBytes secrets) implements KeySource {
    private static final byte[] CONTEXT = "blindfold master key".getBytes(UTF_8);

    @Override
    public String name() {
        return "pkcs12:" + file + "#" + alias;
    }

    @Override
    public String seal(byte[] secret) {
        return Base64.getEncoder().encodeToString(Gcm.seal(key(), secret, CONTEXT));
    }

    @Override
    public byte[] open(String sealed) {
        return Gcm.open(key(), Base64.getDecoder().decode(sealed), CONTEXT)
                .orElseThrow(() -> new SetupException("the key `" + alias + "` in " + file
                        + " is not the one that sealed the master key: restore that keystore from a backup"));
    }

    private SecretKey key() {
        char[] password = secrets.require("BLINDFOLD_KEYSTORE_PASSWORD", "keystore's password")
                .toCharArray();
        try (InputStream in = Files.newInputStream(file)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(in, password);
            if (store.getKey(alias, password) instanceof SecretKey key
                    && key.getAlgorithm().equalsIgnoreCase("AES")
                    && key.getEncoded().length == 32) {
                return key;
            }
            throw new SetupException(file + " has no 256-bit AES key `" + alias
                    + "`. If it has sealed a master key, restore the keystore from a backup. Otherwise add one with"
                    + " `keytool -genseckey -keyalg AES -keysize 256 -alias " + alias + " -keystore " + file + "`");
        } catch (IOException | GeneralSecurityException e) {
            throw new SetupException(
                    "cannot open the keystore " + file + ": " + e + ". Check the file, and BLINDFOLD_KEYSTORE_PASSWORD",
                    e);
        }
    }
}
