package dev.blindfold.replicas.setup;

import dev.blindfold.crypto.Secret;
import dev.blindfold.replicas.protocol.Signer;
import java.nio.file.Files;
import java.nio.file.Path;

/** What one replica needs. Its secret proves who it is, and decrypts nothing. */
public record ReplicaFile(Membership membership, Membership.Member self, Secret secret) {
    private static final String NAME = "replica.properties";
    private static final String ROLE = "replica";

    public static ReplicaFile read(Path home) {
        SettingsFile settings = SettingsFile.read(home.resolve(NAME), ROLE);
        Membership membership = Membership.from(settings);
        Secret secret = Secret.of(settings.key("secret"));
        return membership.replicas().stream()
                .filter(each -> each.equals(member(each.number(), each.endpoint(), secret)))
                .findFirst()
                .map(self -> new ReplicaFile(membership, self, secret))
                .orElseThrow(() -> settings.damaged("secret"));
    }

    public Signer answers() {
        return new Signer(secret, "answers");
    }

    public Signer votes() {
        return new Signer(secret, "votes");
    }

    public Signer peers() {
        return new Signer(secret, "peers");
    }

    static Membership.Member member(int number, Endpoint endpoint, Secret secret) {
        return new Membership.Member(
                number,
                endpoint,
                new Signer(secret, "answers").key(),
                new Signer(secret, "votes").key(),
                new Signer(secret, "peers").key());
    }

    static boolean isIn(Path home) {
        return Files.exists(home.resolve(NAME));
    }

    void create(Path home) {
        membership
                .into(SettingsFile.blank(PrivateFiles.folder(home).resolve(NAME), ROLE)
                        .put("secret", secret.reveal()))
                .create("Replica " + self.number() + " of a tuple space. Keep this file from the other replicas.");
    }
}
