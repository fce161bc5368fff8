package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.util.Optional;

/**
 * A signed request, as the log holds it: a version byte, the client's key, its signature, and the request. The signature
 * also covers the space's name, so a request is worth nothing in another space.
 */
public record Envelope(ByteString bytes) {
    private static final ByteString VERSION = ByteString.copyFrom(new byte[] {1});
    private static final int SIGNATURE_AT = 1 + Signer.KEY_BYTES;
    private static final int REQUEST_AT = SIGNATURE_AT + Signer.SIGNATURE_BYTES;

    public static Envelope sign(String space, Signer client, SpaceRequest request) {
        ByteString body = request.encode();
        return new Envelope(VERSION.concat(client.key())
                .concat(client.sign(signed(space, body)))
                .concat(body));
    }

    /** The key of the client that it claims to be from. */
    public ByteString client() {
        return bytes.size() < SIGNATURE_AT ? ByteString.EMPTY : bytes.substring(1, SIGNATURE_AT);
    }

    /** The request, if it is well formed and that client signed it. */
    public Optional<SpaceRequest> open(String space) {
        return unchecked()
                .filter(_ -> Signer.verifies(
                        client(),
                        bytes.substring(SIGNATURE_AT, REQUEST_AT),
                        signed(space, bytes.substring(REQUEST_AT))));
    }

    /** The request, if it is well formed, whoever wrote it. */
    public Optional<SpaceRequest> unchecked() {
        if (bytes.size() < REQUEST_AT || bytes.size() > SpaceLimits.REQUEST_BYTES || !bytes.startsWith(VERSION)) {
            return Optional.empty();
        }
        try {
            return Optional.of(SpaceRequest.decode(Protobuf.of(bytes.substring(REQUEST_AT))));
        } catch (MalformedException _) {
            return Optional.empty();
        }
    }

    private static ByteString signed(String space, ByteString body) {
        return ByteString.copyFromUtf8("blindfold request 1 " + space + "\n").concat(body);
    }
}
