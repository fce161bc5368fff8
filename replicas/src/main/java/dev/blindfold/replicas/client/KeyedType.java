package dev.blindfold.replicas.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.blindfold.client.space.Field;
import dev.blindfold.client.space.Operation;
import dev.blindfold.client.space.TupleType;
import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.ProductCipher;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.randomized.XAesGcm;
import dev.blindfold.replicas.protocol.Protobuf;
import java.sql.SQLException;
import java.util.List;

/**
 * A type and its keys. Replicas hold it sealed under the space's key, so they can neither read the keys nor, even all
 * together, talk a client into leaving a field plain.
 *
 * @param seed what the symmetric keys are derived from
 * @param sumKeys one for each encrypted field that allows sums
 * @param productKeys one for each field that allows products
 */
record KeyedType(TupleType type, Secret seed, List<Secret> sumKeys, List<Secret> productKeys) {
    private static final int FORMAT = 1;

    static KeyedType generate(TupleType type) {
        List<Field> encrypted = type.fields().stream().filter(Field::encrypted).toList();
        return new KeyedType(
                type,
                Secret.random(32),
                encrypted.stream()
                        .filter(field -> field.allows(Operation.SUM))
                        .map(_ -> SumCipher.generate(Totalling.STRENGTH).key())
                        .toList(),
                encrypted.stream()
                        .filter(field -> field.allows(Operation.PRODUCT))
                        .map(_ -> ProductCipher.generate(Totalling.STRENGTH).key())
                        .toList());
    }

    static KeyedType open(Secret spaceKey, String name, ByteString sealed) throws SQLException {
        Protobuf fields;
        try {
            fields = Protobuf.of(
                    ByteString.copyFrom(cipher(spaceKey).decrypt(sealed.toByteArray(), name.getBytes(UTF_8))));
        } catch (DecryptionException _) {
            throw new SQLException("type " + name + " was not defined with the key in this client's file", "XX001");
        }
        if (fields.number(1) != FORMAT) {
            throw new SQLException("type " + name + " was defined by a newer version of Blindfold", "0A000");
        }
        return new KeyedType(
                TupleType.parse(name, fields.text(2)),
                secret(fields.bytes(3)),
                fields.all(4).stream().map(KeyedType::secret).toList(),
                fields.all(5).stream().map(KeyedType::secret).toList());
    }

    ByteString seal(Secret spaceKey) {
        ByteString plain = Protobuf.writer()
                .put(1, FORMAT)
                .put(2, type.description())
                .put(3, bytes(seed))
                .putAll(4, sumKeys, KeyedType::bytes)
                .putAll(5, productKeys, KeyedType::bytes)
                .bytes();
        return ByteString.copyFrom(
                cipher(spaceKey).encrypt(plain.toByteArray(), type.name().getBytes(UTF_8)));
    }

    private static Aead cipher(Secret spaceKey) {
        return new XAesGcm(spaceKey.derive("definitions", 32));
    }

    private static Secret secret(ByteString bytes) {
        return Secret.of(bytes.toByteArray());
    }

    private static ByteString bytes(Secret secret) {
        return ByteString.copyFrom(secret.reveal());
    }
}
