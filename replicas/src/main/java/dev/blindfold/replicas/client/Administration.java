package dev.blindfold.replicas.client;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.MalformedException;
import dev.blindfold.replicas.protocol.Packet;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.Standing;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.replicas.setup.PrivateFiles;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What an operator asks of a space, as one of its clients. */
public record Administration(ClientFile file, Duration timeout) {
    public Administration(ClientFile file) {
        this(file, ReplicatedConnector.DEFAULT_TIMEOUT);
    }

    /** One replica's own word if it answered, and otherwise why not. */
    public record Status(Membership.Member replica, Optional<Standing> standing, String conduct) {
        public boolean isWell() {
            return standing.filter(it -> it.unreached().isEmpty()).isPresent();
        }
    }

    /** Writes a new client's file, and has the replicas admit it. */
    public void addClient(String name, Path to) throws SQLException {
        ClientFile newcomer = file.newcomer();
        SpaceCommand admit = new SpaceCommand.Admit(name, newcomer.identity().key());
        newcomer.create(to);
        try {
            order(admit);
            // Once a later block is decided, too few replicas can be behind to tell the newcomer that it is unknown.
            clients();
        } catch (SQLTimeoutException mayStillBeAdmitted) {
            throw mayStillBeAdmitted;
        } catch (SQLException refused) {
            PrivateFiles.delete(to);
            throw refused;
        }
    }

    public void removeClient(String name) throws SQLException {
        order(new SpaceCommand.Revoke(name));
    }

    public List<String> clients() throws SQLException {
        return order(new SpaceCommand.ListClients()).stream()
                .map(ByteString::toStringUtf8)
                .toList();
    }

    public List<Status> status() throws SQLException, InterruptedException {
        try (Quorum quorum = new Quorum(file.membership(), file.identity())) {
            Map<Integer, ByteString> replies = quorum.poll(Packet.Purpose.STATUS, timeout);
            return file.membership().replicas().stream()
                    .map(it -> new Status(it, standing(replies.get(it.number())), quorum.conduct(it.number())))
                    .toList();
        }
    }

    private static Optional<Standing> standing(@Nullable ByteString reply) {
        try {
            return Optional.ofNullable(reply).map(Standing::decode);
        } catch (MalformedException _) {
            return Optional.empty();
        }
    }

    private List<ByteString> order(SpaceCommand command) throws SQLException {
        try (SpaceSession session = new SpaceSession(file, timeout)) {
            return session.order(command);
        }
    }
}
