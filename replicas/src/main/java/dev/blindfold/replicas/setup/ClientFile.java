package dev.blindfold.replicas.setup;

import dev.blindfold.crypto.Secret;
import dev.blindfold.replicas.protocol.Signer;
import java.nio.file.Path;

/**
 * What a client needs to use a space.
 *
 * @param secret this client's own, by which the replicas know it
 * @param spaceKey every client's, and no replica's: the tuples are encrypted under it
 */
public record ClientFile(Membership membership, Secret secret, Secret spaceKey) {
    private static final String ROLE = "client";

    public static ClientFile read(Path file) {
        SettingsFile settings = SettingsFile.read(file, ROLE);
        return new ClientFile(
                Membership.from(settings), Secret.of(settings.key("secret")), Secret.of(settings.key("key")));
    }

    public void create(Path file) {
        membership
                .into(SettingsFile.blank(file, ROLE)
                        .put("secret", secret.reveal())
                        .put("key", spaceKey.reveal()))
                .create(
                        "A client of a replicated tuple space. This file decrypts every tuple: keep it from the replicas.");
    }

    public Signer identity() {
        return identityOf(secret);
    }

    /** Another client of the same space, which the replicas do not know yet. */
    public ClientFile newcomer() {
        return new ClientFile(membership, Founding.newSecret(), spaceKey);
    }

    static Signer identityOf(Secret secret) {
        return new Signer(secret, "client");
    }
}
