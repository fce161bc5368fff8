package dev.blindfold.replicas.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.Digest;
import dev.blindfold.replicas.protocol.Signer;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.replicas.setup.PrivateFiles;
import dev.blindfold.replicas.setup.ReplicaFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The engine's folder. Its configuration follows from the replica's file, and is written at each start. */
@SuppressWarnings("InlineFormatString")
public record EngineFiles(Path folder) {
    private static final String CONFIGURATION = """
            proxy_app = "unix://%1$s"
            moniker = "replica%2$d"
            # Redialling a replica that is down would fill the log.
            log_level = "p2p:none,*:error"
            # Outside the log's folder, so that a replica that is reset never votes twice.
            priv_validator_state_file = "last-vote.json"

            [rpc]
            laddr = "unix://%3$s"
            unsafe = true
            max_body_bytes = %4$d
            max_open_connections = 0

            [p2p]
            laddr = "tcp://%5$s"
            pex = false
            addr_book_strict = false
            allow_duplicate_ip = true
            # Only the other replicas may connect.
            max_num_inbound_peers = 0
            unconditional_peer_ids = "%6$s"
            flush_throttle_timeout = "0s"
            max_packet_msg_payload_size = 16384
            send_rate = 104857600
            recv_rate = 104857600

            [mempool]
            recheck = false
            max_tx_bytes = %7$d

            [consensus]
            create_empty_blocks = false
            timeout_propose = "%8$dms"
            timeout_propose_delta = "%8$dms"
            timeout_prevote = "%9$dms"
            timeout_prevote_delta = "%9$dms"
            timeout_precommit = "%9$dms"
            timeout_precommit_delta = "%9$dms"
            timeout_commit = "0s"
            skip_timeout_commit = true
            # The engine polls for votes to pass on. A shorter pause is quicker, and costs more when idle.
            peer_gossip_sleep_duration = "5ms"

            [storage]
            discard_abci_responses = true

            [tx_index]
            indexer = "null"
            """;

    /**
     * The log continues from this, so it never changes. With a power of 1 each, the engine would round a quarter up to a
     * third, take itself for indispensable, and skip its quick way of catching up.
     */
    private static final String GENESIS = """
            {"genesis_time": "2020-01-01T00:00:00Z", "chain_id": "blindfold-%s", "initial_height": "1",
             "consensus_params": {
              "block": {"max_bytes": "4194304", "max_gas": "-1"},
              "evidence": {"max_age_num_blocks": "100000", "max_age_duration": "172800000000000", "max_bytes": "1048576"},
              "validator": {"pub_key_types": ["ed25519"]}, "version": {"app": "0"},
              "abci": {"vote_extensions_enable_height": "0"}},
             "validators": [%s],
             "app_hash": "%s"}
            """;

    /** Every block since the first. */
    public Path log() {
        return folder.resolve("data");
    }

    void write(ReplicaFile replica, Engine.Tuning tuning, Path abci, Path rpc) {
        Path config = PrivateFiles.folder(PrivateFiles.folder(folder).resolve("config"));
        Membership membership = replica.membership();
        long round = tuning.roundTimeout().toMillis();
        write(
                config.resolve("config.toml"),
                String.format(
                        Locale.ROOT,
                        CONFIGURATION,
                        abci,
                        replica.self().number(),
                        rpc,
                        2 * SpaceLimits.REQUEST_BYTES,
                        tuning.listen().forReplicas(),
                        others(replica).map(it -> idOf(it.peerKey())).collect(Collectors.joining(",")),
                        SpaceLimits.REQUEST_BYTES,
                        round,
                        round / 4));
        write(
                config.resolve("genesis.json"),
                GENESIS.formatted(
                        membership.space(),
                        membership.replicas().stream()
                                .map(it -> "{\"pub_key\": %s, \"power\": \"100\"}".formatted(key("Pub", it.voteKey())))
                                .collect(Collectors.joining(", ")),
                        hex(Abci.APPLICATION_HASH)));
        write(config.resolve("node_key.json"), keyFile(replica.peers()));
        write(config.resolve("priv_validator_key.json"), keyFile(replica.votes()));
        if (!Files.exists(folder.resolve("last-vote.json"))) {
            write(folder.resolve("last-vote.json"), "{\"height\": \"0\", \"round\": 0, \"step\": 0}");
        }
    }

    static Stream<Membership.Member> others(ReplicaFile replica) {
        return replica.membership().replicas().stream().filter(it -> !it.equals(replica.self()));
    }

    private static String keyFile(Signer identity) {
        return "{\"priv_key\": %s}"
                .formatted(key(
                        "Priv", ByteString.copyFrom(identity.seed().reveal()).concat(identity.key())));
    }

    private static String key(String half, ByteString bytes) {
        return "{\"type\": \"tendermint/%sKeyEd25519\", \"value\": \"%s\"}"
                .formatted(half, Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }

    static String idOf(ByteString key) {
        return hex(Digest.of(key).substring(0, 20));
    }

    private static String hex(ByteString bytes) {
        return HexFormat.of().formatHex(bytes.toByteArray());
    }

    private static void write(Path file, String text) {
        PrivateFiles.replace(file, text.getBytes(UTF_8));
    }
}
