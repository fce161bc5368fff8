package dev.blindfold.replicas.setup;

import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.Secret;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A folder with the files of a new space: a home for each replica, and the owner's file. */
public record Founding(Path folder) {
    public Path home(int number) {
        return folder.resolve("replica" + number);
    }

    public Path owner() {
        return folder.resolve("clients").resolve("owner");
    }

    /** Makes every key. Throws {@link IllegalArgumentException} if the addresses cannot be a space's. */
    public void create(List<Endpoint> endpoints) {
        if (endpoints.size() < Membership.FEWEST) {
            throw new IllegalArgumentException(
                    "a space needs at least " + Membership.FEWEST + " replicas, to bear one faulty");
        }
        if (endpoints.stream()
                        .flatMap(it -> Stream.of(it.toString(), it.forReplicas()))
                        .distinct()
                        .count()
                < 2L * endpoints.size()) {
            throw new IllegalArgumentException(
                    "each replica needs two ports of its own: the one in its address, and the next");
        }
        if (Files.exists(owner())
                || IntStream.rangeClosed(1, endpoints.size())
                        .mapToObj(this::home)
                        .anyMatch(ReplicaFile::isIn)) {
            throw new ReplicaException(folder + " already holds the keys of a space, and they are never overwritten");
        }
        List<Secret> secrets =
                Stream.generate(Founding::newSecret).limit(endpoints.size()).toList();
        Secret owner = newSecret();
        Membership membership = new Membership(
                HexFormat.of().formatHex(Secret.random(16).reveal()),
                ClientFile.identityOf(owner).key(),
                IntStream.range(0, endpoints.size())
                        .mapToObj(i -> ReplicaFile.member(i + 1, endpoints.get(i), secrets.get(i)))
                        .toList());
        for (Membership.Member each : membership.replicas()) {
            new ReplicaFile(membership, each, secrets.get(each.number() - 1)).create(home(each.number()));
        }
        PrivateFiles.folder(requireNonNull(owner().getParent()));
        new ClientFile(membership, owner, newSecret()).create(owner());
    }

    static Secret newSecret() {
        return Secret.random(32);
    }
}
