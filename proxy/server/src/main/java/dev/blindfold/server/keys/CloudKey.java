package dev.blindfold.server.keys;

import java.io.IOException;

/** A key that never leaves a cloud's key service. Its library finds the credentials, and retries. */
sealed interface CloudKey permits AwsKey, GoogleKey, AzureKey {
    /** The version is the service's name for exactly what encrypted it. */
    record Ciphertext(String version, byte[] bytes) {}

    /** For messages. */
    String service();

    Ciphertext encrypt(byte[] secret) throws IOException;

    byte[] decrypt(Ciphertext sealed) throws IOException;
}
