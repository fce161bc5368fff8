package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.modular.Ciphertexts;
import dev.blindfold.replicas.protocol.Entry;
import dev.blindfold.replicas.protocol.Matching;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import dev.blindfold.replicas.protocol.SpaceCommand;
import dev.blindfold.replicas.protocol.SpaceLimits;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** The entries of every type, and an index of their tokens. */
record Tuples(LedgerSql sql) {
    /** The id is the position of the request that added it, and so its age. */
    record Held(String type, long id, ByteString bytes) {
        Entry entry() {
            return Entry.decode(Protobuf.of(bytes));
        }

        static ByteString encode(List<Held> all) {
            return Protobuf.writer()
                    .putAll(
                            1,
                            all,
                            it -> Protobuf.writer()
                                    .put(1, it.type)
                                    .put(2, it.id)
                                    .put(3, it.bytes)
                                    .bytes())
                    .bytes();
        }

        static List<Held> decode(ByteString all) {
            return Protobuf.of(all).all(1, it -> new Held(it.text(1), it.number(2), it.bytes(3)));
        }
    }

    void add(Held tuple) {
        sql.update("INSERT INTO replica.tuples VALUES (?, ?, ?)", tuple.type(), tuple.id(), tuple.bytes());
        List<Entry.Token> tokens = tuple.entry().tokens().stream().distinct().toList();
        if (!tokens.isEmpty()) {
            sql.update(
                    "INSERT INTO replica.tokens SELECT ?, *, ? FROM unnest(?::integer[], ?::boolean[], ?::bytea[])",
                    tuple.type(),
                    tuple.id(),
                    tokens.stream().mapToInt(Entry.Token::field).toArray(),
                    tokens.stream().map(Entry.Token::word).toArray(Boolean[]::new),
                    LedgerSql.array(tokens.stream().map(Entry.Token::bytes).toList()));
        }
    }

    /** Oldest first. */
    List<Held> find(Matching selection, boolean all) {
        Search search = new Search(sql, selection);
        if (!all) {
            return search.oldest().stream().toList();
        }
        List<Held> found = new ArrayList<>();
        AtomicLong size = new AtomicLong();
        search.all(tuple -> {
            if (size.addAndGet(tuple.bytes().size()) > SpaceLimits.SELECTED_BYTES) {
                throw new Refusal(SpaceAnswer.Reason.TOO_MANY);
            }
            found.add(tuple);
        });
        return found;
    }

    /** The tuples are of one type. */
    void remove(List<Held> tuples) {
        if (!tuples.isEmpty()) {
            long[] ids = tuples.stream().mapToLong(Held::id).toArray();
            sql.update(
                    "DELETE FROM replica.tuples WHERE type = ? AND id = ANY (?)",
                    tuples.getFirst().type(),
                    ids);
            sql.update("DELETE FROM replica.tokens WHERE id = ANY (?)", ids);
        }
    }

    /** In a fixed order, since with operands that are not ciphertexts it decides whether a product is refused. */
    List<ByteString> total(Matching selection, List<SpaceCommand.Column> columns) {
        List<ByteString> totals = new ArrayList<>();
        new Search(sql, selection).all(tuple -> {
            List<ByteString> operands = tuple.entry().operands();
            for (int i = 0; i < columns.size(); i++) {
                SpaceCommand.Column column = columns.get(i);
                if (column.operand() >= operands.size()) {
                    throw new Refusal(SpaceAnswer.Reason.NOT_OPERANDS);
                }
                ByteString operand = operands.get(column.operand());
                if (i == totals.size()) {
                    totals.add(operand);
                } else {
                    totals.set(i, combine(column.modulus(), totals.get(i).toByteArray(), operand.toByteArray()));
                }
            }
        });
        return totals;
    }

    private static ByteString combine(ByteString modulus, byte[] left, byte[] right) {
        try {
            return ByteString.copyFrom(
                    modulus.isEmpty()
                            ? new BigInteger(left).add(new BigInteger(right)).toByteArray()
                            : Ciphertexts.ofModulus(modulus.toByteArray()).multiply(left, right));
        } catch (IllegalArgumentException | DecryptionException _) {
            throw new Refusal(SpaceAnswer.Reason.NOT_OPERANDS);
        }
    }
}
