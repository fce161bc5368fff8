package dev.blindfold.replicas.setup;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What everyone in a space knows. It has no secrets.
 *
 * @param space a random name
 * @param owner the public key of the first client
 */
public record Membership(String space, ByteString owner, List<Member> replicas) {
    public static final int FEWEST = 4;

    /** A replica, with the public keys by which it answers clients, votes, and connects to the others. */
    public record Member(int number, Endpoint endpoint, ByteString answerKey, ByteString voteKey, ByteString peerKey) {}

    /** How many replicas may be faulty: f, of at least 3f + 1. */
    public int faults() {
        return (replicas.size() - 1) / 3;
    }

    /** How many must be running for anything to be decided: over two thirds. */
    public int needed() {
        return replicas.size() * 2 / 3 + 1;
    }

    SettingsFile into(SettingsFile settings) {
        settings.put("space", space)
                .put("owner", owner.toByteArray())
                .put("replicas", Integer.toString(replicas.size()));
        for (Member each : replicas) {
            String prefix = "replica." + each.number() + ".";
            settings.put(prefix + "address", each.endpoint().toString())
                    .put(prefix + "answers", each.answerKey().toByteArray())
                    .put(prefix + "votes", each.voteKey().toByteArray())
                    .put(prefix + "peers", each.peerKey().toByteArray());
        }
        return settings;
    }

    static Membership from(SettingsFile settings) {
        int count = settings.parsed("replicas", Integer::parseInt);
        if (count < FEWEST) {
            throw settings.damaged("replicas");
        }
        if (!settings.text("space").matches("[0-9a-f]{32}")) {
            throw settings.damaged("space");
        }
        List<Member> replicas = new ArrayList<>();
        Set<ByteString> keys = new HashSet<>();
        for (int number = 1; number <= count; number++) {
            String prefix = "replica." + number + ".";
            replicas.add(new Member(
                    number,
                    settings.parsed(prefix + "address", Endpoint::parse),
                    ByteString.copyFrom(settings.key(prefix + "answers")),
                    ByteString.copyFrom(settings.key(prefix + "votes")),
                    ByteString.copyFrom(settings.key(prefix + "peers"))));
            // One replica under two numbers could agree with itself.
            if (!keys.add(replicas.getLast().answerKey())) {
                throw settings.damaged(prefix + "answers");
            }
        }
        return new Membership(
                settings.text("space"), ByteString.copyFrom(settings.key("owner")), List.copyOf(replicas));
    }
}
