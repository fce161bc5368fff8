package dev.blindfold.server.keys;

import com.azure.core.credential.TokenCredential;
import com.azure.core.http.policy.HttpLogDetailLevel;
import com.azure.core.http.policy.HttpLogOptions;
import com.azure.identity.DefaultAzureCredentialBuilder;
import com.azure.security.keyvault.keys.KeyClient;
import com.azure.security.keyvault.keys.KeyClientBuilder;
import com.azure.security.keyvault.keys.cryptography.models.KeyWrapAlgorithm;
import dev.blindfold.values.error.SetupException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An RSA key of Azure Key Vault. */
final class AzureKey implements CloudKey {
    private static final Pattern ADDRESS =
            Pattern.compile("(https://[A-Za-z\\d.-]+(?::\\d{1,5})?)/keys/([A-Za-z\\d-]+)");

    private final String vault;
    private final String name;
    private @Nullable KeyClient client;

    AzureKey(String url) {
        Matcher parts = ADDRESS.matcher(url);
        if (!parts.matches()) {
            throw new SetupException(
                    "an Azure key looks like azure-kv:https://NAME.vault.azure.net/keys/KEY, with no version");
        }
        vault = parts.group(1);
        name = parts.group(2);
    }

    /** With a transport and credentials other than the default ones. */
    AzureKey(String url, KeyClientBuilder builder, TokenCredential credential) {
        this(url);
        client = build(builder, credential);
    }

    @Override
    public String service() {
        return "Azure Key Vault";
    }

    @Override
    public Ciphertext encrypt(byte[] secret) {
        String version = client().getKey(name).getProperties().getVersion();
        return new Ciphertext(
                version,
                client().getCryptographyClient(name, version)
                        .wrapKey(KeyWrapAlgorithm.RSA_OAEP_256, secret)
                        .getEncryptedKey());
    }

    @Override
    public byte[] decrypt(Ciphertext sealed) {
        return client().getCryptographyClient(name, sealed.version())
                .unwrapKey(KeyWrapAlgorithm.RSA_OAEP_256, sealed.bytes())
                .getKey();
    }

    private synchronized KeyClient client() {
        if (client == null) {
            client = build(new KeyClientBuilder(), new DefaultAzureCredentialBuilder().build());
        }
        return client;
    }

    private KeyClient build(KeyClientBuilder builder, TokenCredential credential) {
        return builder.vaultUrl(vault)
                .credential(credential)
                // Whatever the environment asks for: the bodies hold the master key.
                .httpLogOptions(new HttpLogOptions().setLogLevel(HttpLogDetailLevel.NONE))
                .buildClient();
    }
}
