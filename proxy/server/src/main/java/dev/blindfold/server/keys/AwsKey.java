package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kms.KmsClient;
import software.amazon.awssdk.services.kms.model.EncryptResponse;

/** A symmetric key of AWS KMS. An ARN names the region, so the key file means the same on every host. */
final class AwsKey implements CloudKey {
    private static final Pattern ARN = Pattern.compile("arn:aws[a-z-]*:kms:([a-z\\d-]+):\\d{12}:(key|alias)/[\\w/-]+");
    private static final Map<String, String> CONTEXT = Map.of("blindfold", "master key");

    private final String arn;
    private final String region;

    AwsKey(String arn) {
        Matcher parts = ARN.matcher(arn);
        if (!parts.matches()) {
            throw new SetupException("an AWS key looks like aws-kms:arn:aws:kms:REGION:ACCOUNT:key/ID, or :alias/NAME");
        }
        this.arn = arn;
        region = parts.group(1);
    }

    @Override
    public String service() {
        return "AWS KMS";
    }

    @Override
    public Ciphertext encrypt(byte[] secret) {
        try (KmsClient kms = client()) {
            EncryptResponse answer = kms.encrypt(
                    request -> request.keyId(arn).encryptionContext(CONTEXT).plaintext(SdkBytes.fromByteArray(secret)));
            return new Ciphertext(answer.keyId(), answer.ciphertextBlob().asByteArray());
        }
    }

    /** An alias may have moved on from the key that encrypted. */
    @Override
    public byte[] decrypt(Ciphertext sealed) {
        try (KmsClient kms = client()) {
            return kms.decrypt(request -> request.keyId(arn.contains(":alias/") ? sealed.version() : arn)
                            .encryptionContext(CONTEXT)
                            .ciphertextBlob(SdkBytes.fromByteArray(sealed.bytes())))
                    .plaintext()
                    .asByteArray();
        }
    }

    private KmsClient client() {
        return KmsClient.builder()
                .region(Region.of(region))
                .httpClientBuilder(UrlConnectionHttpClient.builder())
                .build();
    }
}
