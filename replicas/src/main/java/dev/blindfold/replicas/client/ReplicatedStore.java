package dev.blindfold.replicas.client;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.Store;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleType;
import dev.blindfold.crypto.Secret;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.SpaceLimits;
import dev.blindfold.replicas.setup.ClientFile;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The replicated space. Every operation, even a read, is a request in the replicas' log, so all are linearizable. */
final class ReplicatedStore implements Store {
    private final Secret spaceKey;
    private final SpaceSession session;
    private final Map<String, TypeCipher> ciphers = new HashMap<>();

    ReplicatedStore(ClientFile file, Duration timeout) {
        spaceKey = file.spaceKey();
        session = new SpaceSession(file, timeout);
    }

    @Override
    public TupleType define(TupleType type) throws SQLException {
        if (type.fields().size() > SpaceLimits.FIELDS) {
            throw new SQLException(
                    "a type of a replicated space has at most " + SpaceLimits.FIELDS + " fields", "54011");
        }
        // Asking first saves making keys, which is slow.
        Optional<TupleType> existing = type(type.name());
        if (existing.isPresent()) {
            return existing.get();
        }
        ByteString sealed = KeyedType.generate(type).seal(spaceKey);
        return learn(
                type.name(),
                session.order(new SpaceCommand.Define(type.name(), sealed)).getFirst());
    }

    @Override
    public Optional<TupleType> type(String name) throws SQLException {
        TypeCipher known = ciphers.get(name);
        if (known != null) {
            return Optional.of(known.type());
        }
        List<ByteString> found = TupleType.isName(name) ? session.order(new SpaceCommand.Describe(name)) : List.of();
        return found.isEmpty() ? Optional.empty() : Optional.of(learn(name, found.getFirst()));
    }

    @Override
    public void add(TupleType type, Tuple tuple) throws SQLException {
        session.order(new SpaceCommand.Add(type.name(), cipher(type).encrypt(tuple)));
    }

    @Override
    public List<Tuple> read(TupleType type, Template template, Extent extent) throws SQLException {
        TypeCipher cipher = cipher(type);
        return session.order(
                new SpaceCommand.Find(cipher.selection(template), extent == Extent.ALL, false), cipher::decrypt);
    }

    @Override
    public List<Tuple> take(TupleType type, Template template, Extent extent, @Nullable Consumer<List<Tuple>> recipient)
            throws SQLException {
        TypeCipher cipher = cipher(type);
        return session.order(new SpaceCommand.Find(cipher.selection(template), extent == Extent.ALL, true), bodies -> {
            List<Tuple> taken = cipher.decrypt(bodies);
            if (recipient != null) {
                recipient.accept(taken);
            }
            return taken;
        });
    }

    @Override
    public Tuple total(TupleType type, Template template, Operation operation) throws SQLException {
        TypeCipher cipher = cipher(type);
        return cipher.decryptTotals(
                operation,
                session.order(new SpaceCommand.Total(cipher.selection(template), cipher.columns(operation))));
    }

    @Override
    public Watch watch(TupleType type) {
        return milliseconds -> session.awaitTuple(type.name(), Duration.ofMillis(milliseconds));
    }

    @Override
    public void close() {
        session.close();
    }

    private TupleType learn(String name, ByteString sealed) throws SQLException {
        TypeCipher cipher = new TypeCipher(KeyedType.open(spaceKey, name, sealed));
        ciphers.put(name, cipher);
        return cipher.type();
    }

    private TypeCipher cipher(TupleType type) {
        return requireNonNull(ciphers.get(type.name()));
    }
}
