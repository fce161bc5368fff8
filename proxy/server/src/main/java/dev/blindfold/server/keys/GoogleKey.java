package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.client.http.HttpBackOffIOExceptionHandler;
import com.google.api.client.http.HttpBackOffUnsuccessfulResponseHandler;
import com.google.api.client.http.HttpRequest;
import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.api.client.json.gson.GsonFactory;
import com.google.api.client.util.ExponentialBackOff;
import com.google.api.services.cloudkms.v1.CloudKMS;
import com.google.api.services.cloudkms.v1.CloudKMSScopes;
import com.google.api.services.cloudkms.v1.model.DecryptRequest;
import com.google.api.services.cloudkms.v1.model.EncryptRequest;
import com.google.api.services.cloudkms.v1.model.EncryptResponse;
import com.google.auth.http.HttpCredentialsAdapter;
import com.google.auth.oauth2.GoogleCredentials;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;

/** A symmetric key of Google Cloud KMS. */
final class GoogleKey implements CloudKey {
    /** The variable that gcloud reads. */
    static final String ENDPOINT = "CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS";

    private static final String NAME = "projects/[\\w.:-]+/locations/[\\w-]+/keyRings/[\\w-]+/cryptoKeys/[\\w-]+";
    private static final byte[] CONTEXT = "blindfold master key".getBytes(UTF_8);

    private final String name;
    private final KeyBytes secrets;

    GoogleKey(String name, KeyBytes secrets) {
        if (!name.matches(NAME)) {
            throw new SetupException(
                    "a Google key looks like gcp-kms:projects/PROJECT/locations/LOCATION/keyRings/RING/cryptoKeys/KEY");
        }
        this.name = name;
        this.secrets = secrets;
    }

    @Override
    public String service() {
        return "Google Cloud KMS";
    }

    @Override
    public Ciphertext encrypt(byte[] secret) throws IOException {
        EncryptResponse answer = keys().encrypt(
                        name, new EncryptRequest().encodePlaintext(secret).encodeAdditionalAuthenticatedData(CONTEXT))
                .execute();
        return new Ciphertext(answer.getName(), answer.decodeCiphertext());
    }

    @Override
    public byte[] decrypt(Ciphertext sealed) throws IOException {
        return keys().decrypt(
                        name,
                        new DecryptRequest()
                                .encodeCiphertext(sealed.bytes())
                                .encodeAdditionalAuthenticatedData(CONTEXT))
                .execute()
                .decodePlaintext();
    }

    private CloudKMS.Projects.Locations.KeyRings.CryptoKeys keys() throws IOException {
        HttpCredentialsAdapter login = new HttpCredentialsAdapter(
                GoogleCredentials.getApplicationDefault().createScoped(CloudKMSScopes.CLOUDKMS));
        CloudKMS.Builder builder = new CloudKMS.Builder(
                        new NetHttpTransport(), GsonFactory.getDefaultInstance(), request -> prepare(request, login))
                .setApplicationName("blindfold");
        secrets.setting(ENDPOINT).ifPresent(builder::setRootUrl);
        return builder.build().projects().locations().keyRings().cryptoKeys();
    }

    private static void prepare(HttpRequest request, HttpCredentialsAdapter login) throws IOException {
        login.initialize(request);
        var passing = new HttpBackOffUnsuccessfulResponseHandler(new ExponentialBackOff())
                .setBackOffRequired(response -> response.getStatusCode() == 429 || response.getStatusCode() >= 500);
        request.setNumberOfRetries(3)
                .setIOExceptionHandler(new HttpBackOffIOExceptionHandler(new ExponentialBackOff()))
                .setUnsuccessfulResponseHandler(
                        (failed, response, mayRetry) -> login.handleResponse(failed, response, mayRetry)
                                || passing.handleResponse(failed, response, mayRetry))
                // The bodies hold the master key.
                .setLoggingEnabled(false);
    }
}
