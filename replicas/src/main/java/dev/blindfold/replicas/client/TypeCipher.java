package dev.blindfold.replicas.client;

import com.google.protobuf.ByteString;
import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Kind;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleType;
import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.ProductCipher;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.randomized.XAesGcm;
import dev.blindfold.replicas.protocol.Entry;
import dev.blindfold.replicas.protocol.MalformedException;
import dev.blindfold.replicas.protocol.Matching;
import dev.blindfold.replicas.protocol.Protobuf;
import dev.blindfold.replicas.protocol.SpaceCommand;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;

/**
 * Turns one type's tuples and templates into what replicas see, and their answers back. A body has the encrypted fields
 * sealed together, and the plain ones beside them as associated data, so no two tuples can be mixed.
 */
final class TypeCipher {
    /** A field's sum or product, whose operands start at an index of each entry's. */
    private record Totalled(int position, Operation operation, Totalling scheme, int firstOperand) {}

    private final TupleType type;
    private final Aead bodies;
    private final List<FieldTokens> tokens = new ArrayList<>();
    private final List<Totalled> totalled = new ArrayList<>();

    TypeCipher(KeyedType definition) {
        type = definition.type();
        bodies = new XAesGcm(definition.seed().derive("bodies", 32));
        Queue<Secret> sumKeys = new ArrayDeque<>(definition.sumKeys());
        Queue<Secret> productKeys = new ArrayDeque<>(definition.productKeys());
        for (int i = 0; i < type.fields().size(); i++) {
            Field field = type.fields().get(i);
            tokens.add(new FieldTokens(type, i, definition.seed()));
            if (field.allows(Operation.SUM)) {
                addTotal(
                        i,
                        Operation.SUM,
                        field.encrypted()
                                ? new Totalling.EncryptedSum(SumCipher.fromKey(sumKeys.remove()))
                                : new Totalling.PlainSum());
            }
            if (field.allows(Operation.PRODUCT)) {
                addTotal(
                        i,
                        Operation.PRODUCT,
                        new Totalling.EncryptedProduct(ProductCipher.fromKey(productKeys.remove())));
            }
        }
    }

    TupleType type() {
        return type;
    }

    Entry encrypt(Tuple tuple) throws SQLException {
        List<Object> values = type.values(tuple);
        Protobuf.Writer secret = Protobuf.writer();
        Protobuf.Writer plain = Protobuf.writer();
        List<Entry.Token> matchable = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            (type.fields().get(i).encrypted() ? secret : plain)
                    .put(i + 1, ByteString.copyFrom(SortableValues.encode(kind(i), values.get(i))));
            matchable.addAll(tokens.get(i).of(values.get(i)));
        }
        List<ByteString> operands = totalled.stream()
                .flatMap(
                        it -> it
                                .scheme()
                                .operands(SortableValues.unscaled(kind(it.position()), values.get(it.position())))
                                .stream())
                .map(ByteString::copyFrom)
                .toList();
        byte[] sealed =
                bodies.encrypt(secret.bytes().toByteArray(), plain.bytes().toByteArray());
        return new Entry(
                Protobuf.writer()
                        .put(1, ByteString.copyFrom(sealed))
                        .put(2, plain.bytes())
                        .bytes(),
                matchable,
                operands);
    }

    List<Tuple> decrypt(List<ByteString> found) throws SQLException {
        try {
            return found.stream().map(body -> decrypt(Protobuf.of(body))).toList();
        } catch (DecryptionException | MalformedException _) {
            throw notGenuine();
        }
    }

    Matching selection(Template template) {
        return new Matching(
                type.name(),
                type.conditions(template).stream()
                        .map(it -> tokens.get(it.position()).condition(it.relation(), it.value()))
                        .toList());
    }

    List<SpaceCommand.Column> columns(Operation operation) {
        List<SpaceCommand.Column> columns = new ArrayList<>();
        for (Totalled each : totalled(operation)) {
            List<byte[]> moduli = each.scheme().moduli();
            for (int i = 0; i < moduli.size(); i++) {
                columns.add(new SpaceCommand.Column(each.firstOperand() + i, ByteString.copyFrom(moduli.get(i))));
            }
        }
        return columns;
    }

    /** Reads the totals of the {@link #columns}. There are none if no tuple matched. */
    Tuple decryptTotals(Operation operation, List<ByteString> totals) throws SQLException {
        List<Totalled> fields = totalled(operation);
        if (totals.isEmpty()) {
            return new Tuple(Collections.nCopies(fields.size(), operation == Operation.SUM ? 0 : 1));
        }
        List<byte[]> all = totals.stream().map(ByteString::toByteArray).toList();
        List<Object> results = new ArrayList<>();
        int at = 0;
        try {
            for (Totalled each : fields) {
                int end = at + each.scheme().moduli().size();
                results.add(each.scheme().result(all.subList(at, end), SortableValues.scale(kind(each.position()))));
                at = end;
            }
        } catch (DecryptionException _) {
            throw notGenuine();
        }
        return new Tuple(results);
    }

    private Tuple decrypt(Protobuf body) {
        Protobuf secret = Protobuf.of(ByteString.copyFrom(
                bodies.decrypt(body.bytes(1).toByteArray(), body.bytes(2).toByteArray())));
        Protobuf plain = body.message(2);
        return new Tuple(IntStream.range(0, type.fields().size())
                .mapToObj(i -> SortableValues.decode(
                        kind(i),
                        (type.fields().get(i).encrypted() ? secret : plain)
                                .bytes(i + 1)
                                .toByteArray()))
                .toList());
    }

    private void addTotal(int position, Operation operation, Totalling scheme) {
        int before =
                totalled.stream().mapToInt(it -> it.scheme().moduli().size()).sum();
        totalled.add(new Totalled(position, operation, scheme, before));
    }

    private List<Totalled> totalled(Operation operation) {
        List<Integer> positions = type.totalled(operation);
        return totalled.stream()
                .filter(it -> it.operation() == operation && positions.contains(it.position()))
                .toList();
    }

    private Kind kind(int position) {
        return type.fields().get(position).kind();
    }

    private SQLException notGenuine() {
        return new SQLException(
                "the replicas agreed on an answer that was not made with the keys of " + type.name()
                        + ": more of them are faulty than the space can bear",
                "XX001");
    }
}
