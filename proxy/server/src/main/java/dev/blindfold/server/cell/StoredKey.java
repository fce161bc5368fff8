package dev.blindfold.server.cell;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.sign.SignatureScheme;
import dev.blindfold.crypto.sign.SigningKey;
import dev.blindfold.crypto.sign.VerificationKey;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** What the catalog keeps of a key, and its stored format. Enum constants are written by name. */
record StoredKey(
        KeyRef key,
        CellOptions options,
        Secret root,
        @Nullable SigningKey signer,
        @Nullable Part sum,
        @Nullable Part product,
        @Nullable Boundaries boundaries) {
    /** Version 1 had neither a pad nor boundaries. */
    private static final int VERSION = 2;

    /** The private key of a homomorphic scheme. */
    record Part(int strength, Secret secret) {}

    byte[] serialize() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(VERSION);
            out.writeInt(key.id());
            out.writeUTF(key.format().name());
            out.writeUTF(key.family().name());
            out.writeChar(key.collation().provider());
            out.writeUTF(key.collation().collate());
            out.writeUTF(key.collation().ctype());
            out.writeBoolean(key.collation().deterministic());
            out.writeInt(options.aesBits());
            out.writeUTF(options.cipher().name());
            out.writeInt(options.lanes());
            out.writeInt(options.pad());
            write(out, root.reveal());
            out.writeBoolean(signer != null);
            if (signer != null) {
                out.writeUTF(signer.verificationKey().scheme().name());
                write(out, signer.verificationKey().encoded());
                write(out, signer.encoded().reveal());
            }
            writePart(out, sum);
            writePart(out, product);
            out.writeBoolean(boundaries != null);
            if (boundaries != null) {
                boundaries.write(out, key);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static StoredKey parse(byte[] bytes) {
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes))) {
            int version = in.readUnsignedByte();
            if (version < 1 || version > VERSION) {
                throw new IllegalArgumentException("key material of version " + version + " needs a newer Blindfold");
            }
            KeyRef key = new KeyRef(
                    in.readInt(),
                    CellFormat.valueOf(in.readUTF()),
                    Family.valueOf(in.readUTF()),
                    new Collation(in.readChar(), in.readUTF(), in.readUTF(), in.readBoolean()));
            int aesBits = in.readInt();
            Label.Cipher cipher = Label.Cipher.valueOf(in.readUTF());
            int lanes = in.readInt();
            int pad = version == 1 ? 0 : in.readInt();
            Secret root = Secret.of(read(in));
            SigningKey signer = in.readBoolean() ? readSigner(in) : null;
            CellOptions options = new CellOptions(
                    aesBits,
                    cipher,
                    lanes,
                    pad,
                    signer == null ? null : signer.verificationKey().scheme());
            StoredKey stored = new StoredKey(
                    key,
                    options,
                    root,
                    signer,
                    readPart(in),
                    readPart(in),
                    version > 1 && in.readBoolean() ? Boundaries.read(in, key) : null);
            if (in.available() > 0) {
                throw new IllegalArgumentException("the key material has bytes left over");
            }
            return stored;
        } catch (IOException e) {
            throw new IllegalArgumentException("the key material is damaged", e);
        }
    }

    private static SigningKey readSigner(DataInputStream in) throws IOException {
        VerificationKey publicKey = VerificationKey.parse(SignatureScheme.valueOf(in.readUTF()), read(in));
        return SigningKey.parse(Secret.of(read(in)), publicKey);
    }

    private static void writePart(DataOutputStream out, @Nullable Part part) throws IOException {
        out.writeBoolean(part != null);
        if (part != null) {
            out.writeInt(part.strength());
            write(out, part.secret().reveal());
        }
    }

    private static @Nullable Part readPart(DataInputStream in) throws IOException {
        return in.readBoolean() ? new Part(in.readInt(), Secret.of(read(in))) : null;
    }

    private static void write(DataOutputStream out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static byte[] read(DataInputStream in) throws IOException {
        int length = in.readInt();
        if (length < 0 || length > in.available()) {
            throw new EOFException();
        }
        return in.readNBytes(length);
    }
}
