package dev.blindfold.server.cell;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.sign.SigningKey;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Header, randomized ciphertext, and perhaps a signature of both. */
final class RandomizedCodec implements Codec {
    private final byte[] header;
    private final Payload payload;
    private final Aead cipher;
    private final @Nullable SigningKey signer;

    RandomizedCodec(KeyRef key, int pad, Aead cipher, @Nullable SigningKey signer) {
        this.header = CellHeader.of(key);
        this.payload = new Payload(key, pad);
        this.cipher = cipher;
        this.signer = signer;
    }

    @Override
    public byte[] cell(Datum value) {
        byte[] cell = Bytes.concat(header, cipher.encrypt(payload.written(value), header));
        return signer == null ? cell : signer.sign(cell);
    }

    @Override
    public byte[] written(Datum value) {
        return cell(value);
    }

    @Override
    public Datum open(byte[] cell, SqlType stored) {
        int end = cell.length
                - (signer == null ? 0 : signer.verificationKey().scheme().signatureLength());
        if (end < header.length
                || !CellHeader.starts(header, cell)
                || (signer != null && !signer.verificationKey().verifies(cell))) {
            throw new DecryptionException();
        }
        return payload.read(cipher.decrypt(Arrays.copyOfRange(cell, header.length, end), header), stored);
    }
}
