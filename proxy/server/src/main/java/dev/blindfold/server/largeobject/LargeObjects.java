package dev.blindfold.server.largeobject;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.cell.ObjectHeader;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.lookup.ObjectKeys;
import dev.blindfold.sql.largeobject.ObjectFunction;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datums;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's large-object functions, over encrypted content. An object that is still plain is read as it is, and
 * encrypted by its first write.
 */
public final class LargeObjects {
    private static final int FOR_READING = 0x40000;
    private static final int FOR_WRITING = 0x20000;
    private static final int FROM_END = 2;
    private static final long MOST_STORED_BYTES = (long) Integer.MAX_VALUE * ObjectCipher.BLOCK;
    private static final long MOST_BYTES = (Integer.MAX_VALUE - 1L) * ObjectCipher.PAGE;
    private static final long MOST_READ_BYTES = Math.min(Runtime.getRuntime().maxMemory() / 6, 1_000_000_000);

    private final Context context;

    /** For a database whose objects are encrypted. */
    public LargeObjects(Context context) {
        this.context = context;
    }

    /** Takes and returns values in the binary format. */
    public byte @Nullable [] call(ObjectFunction function, List<byte @Nullable []> given) {
        if (given.stream().anyMatch(Objects::isNull)) {
            return null;
        }
        IntFunction<byte[]> bytes = index -> requireNonNull(given.get(index));
        IntToLongFunction number = index -> new BigInteger(bytes.apply(index)).longValue();
        int first = (int) number.applyAsLong(0);
        return switch (function) {
            case CREAT, CREATE, UNLINK, OPEN, CLOSE, TELL, TELL64 -> inDatabase(function, given);
            case SEEK, SEEK64 -> {
                if (number.applyAsLong(2) != FROM_END) {
                    yield inDatabase(function, given);
                }
                long position = seekFromEnd(first, number.applyAsLong(1));
                yield function == ObjectFunction.SEEK64
                        ? Datums.ofBigint(position).bytes()
                        : narrow(position, first);
            }
            case TRUNCATE, TRUNCATE64 -> {
                truncate(first, number.applyAsLong(1));
                yield integer(0);
            }
            case READ -> {
                Descriptor stored = descriptor(first);
                yield read(stored, stored.position(), Math.max(0, number.applyAsLong(1)));
            }
            case WRITE -> {
                Descriptor stored = descriptor(first);
                write(stored, stored.position(), bytes.apply(1));
                yield integer(bytes.apply(1).length);
            }
            case GET -> opened(first, FOR_READING, stored -> read(stored, 0, Long.MAX_VALUE));
            case GET_PART -> {
                if (number.applyAsLong(2) < 0) {
                    throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "requested length cannot be negative");
                }
                yield opened(first, FOR_READING, stored -> {
                    stored.moveTo(number.applyAsLong(1));
                    return read(stored, number.applyAsLong(1), number.applyAsLong(2));
                });
            }
            case PUT -> {
                put(first, number.applyAsLong(1), bytes.apply(2));
                yield new byte[0];
            }
            case FROM_BYTEA -> {
                byte[] made = inDatabase(ObjectFunction.CREATE, given.subList(0, 1));
                put(ByteBuffer.wrap(made).getInt(), 0, bytes.apply(1));
                yield made;
            }
        };
    }

    public void put(int object, long offset, byte[] content) {
        opened(object, FOR_WRITING, stored -> {
            stored.moveTo(offset);
            write(stored, offset, content);
            return true;
        });
    }

    public void encrypt(int object) {
        opened(object, FOR_WRITING, stored -> {
            if (stored.firstBlock().length > 0 && !ObjectHeader.isSealed(stored.firstBlock())) {
                claim(stored);
            }
            return true;
        });
    }

    /** Moves an encrypted object to this key. */
    public void rekey(int object, KeyMaterial key) {
        opened(object, FOR_WRITING, stored -> {
            if (ObjectHeader.isSealed(stored.firstBlock())) {
                claim(stored).rekey(key);
            }
            return true;
        });
    }

    public void decrypt(int object) {
        opened(object, FOR_WRITING, stored -> {
            if (ObjectHeader.isSealed(stored.firstBlock())) {
                claim(stored).decrypt();
            }
            return true;
        });
    }

    private byte[] read(Descriptor stored, long offset, long wanted) {
        SealedObject sealed = sealed(stored);
        if (sealed != null && !context.identity().mayDecrypt(ObjectKeys.CONTENT)) {
            throw new SqlException(
                    SqlState.INSUFFICIENT_PRIVILEGE,
                    "permission denied for encrypted column " + ObjectKeys.CONTENT.name());
        }
        long length = Math.clamp((sealed == null ? stored.storedSize() : sealed.size()) - offset, 0, wanted);
        if (length > MOST_READ_BYTES) {
            throw new SqlException(SqlState.PROGRAM_LIMIT_EXCEEDED, "large object read request is too large")
                    .with(SqlException.HINT, "Read it in parts, or give the proxy a larger heap.");
        }
        byte[] bytes = sealed == null ? readPlain(stored, offset, (int) length) : sealed.read(offset, (int) length);
        stored.moveTo(offset + bytes.length);
        return bytes;
    }

    private static byte[] readPlain(Descriptor stored, long offset, int length) {
        Descriptor.Reading reading = stored.read(offset, length);
        if (ObjectHeader.isSealed(reading.firstBlock())) {
            throw Descriptor.changedMeanwhile();
        }
        return reading.bytes();
    }

    private void write(Descriptor stored, long offset, byte[] bytes) {
        // An empty write is only for the database's errors.
        if (bytes.length == 0 || staysPlain(stored)) {
            stored.write(offset, bytes);
            return;
        }
        requireRoom(offset + bytes.length);
        claim(stored).write(offset, bytes);
        stored.moveTo(offset + bytes.length);
    }

    private void truncate(int descriptor, long size) {
        Descriptor stored = descriptor(descriptor);
        if (size <= 0 || size > MOST_STORED_BYTES || staysPlain(stored)) {
            // An empty object has no header, and the database has the error for a bad size.
            stored.truncate(size);
        } else {
            requireRoom(size);
            claim(stored).truncate(size);
        }
        stored.moveTo(stored.position());
    }

    private long seekFromEnd(int descriptor, long offset) {
        Descriptor stored = descriptor(descriptor);
        SealedObject sealed = sealed(stored);
        long position = (sealed == null ? stored.storedSize() : sealed.size()) + offset;
        stored.moveTo(position);
        return position;
    }

    private boolean staysPlain(Descriptor stored) {
        return !ObjectHeader.isSealed(stored.firstBlock())
                && !context.catalog().objectKeys().areWanted();
    }

    private SealedObject claim(Descriptor stored) {
        context.identity().requireWrite(ObjectKeys.CONTENT);
        SealedObject sealed = sealed(stored);
        if (sealed == null) {
            return SealedObject.encrypt(stored, context.catalog().objectKeys().current());
        }
        stored.claim();
        return sealed;
    }

    private @Nullable SealedObject sealed(Descriptor stored) {
        return ObjectHeader.isSealed(stored.firstBlock())
                ? SealedObject.open(stored, context.catalog().objectKeys()::withId)
                : null;
    }

    private <T> T opened(int object, int mode, Function<Descriptor, T> work) {
        byte[] descriptor = inDatabase(ObjectFunction.OPEN, List.of(integer(object), integer(mode)));
        T result = work.apply(descriptor(ByteBuffer.wrap(descriptor).getInt()));
        inDatabase(ObjectFunction.CLOSE, List.of(descriptor));
        return result;
    }

    private Descriptor descriptor(int number) {
        if (context.isCancelled()) {
            throw new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to user request");
        }
        return new Descriptor(context.database(), number);
    }

    private byte[] inDatabase(ObjectFunction function, List<? extends byte @Nullable []> arguments) {
        String sql = "SELECT pg_catalog.%s(%s)"
                .formatted(function.sqlName(), String.join(", ", Lists.generate(arguments.size(), i -> "$" + (i + 1))));
        List<Parameter> parameters = Lists.generate(
                arguments.size(), i -> new Parameter(function.parameters().get(i), true, arguments.get(i)));
        return requireNonNull(context.database()
                .query(new Request(sql, parameters, Formats.BINARY))
                .getFirst()
                .raw(0));
    }

    private static void requireRoom(long size) {
        if (size > MOST_BYTES) {
            throw new SqlException(
                    size > MOST_STORED_BYTES ? SqlState.INVALID_PARAMETER_VALUE : SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "an encrypted large object holds at most " + MOST_BYTES + " bytes");
        }
    }

    private static byte[] narrow(long position, int descriptor) {
        if (position > Integer.MAX_VALUE) {
            throw new SqlException(
                    SqlState.NUMERIC_VALUE_OUT_OF_RANGE,
                    "lo_lseek result out of range for large-object descriptor " + descriptor);
        }
        return integer((int) position);
    }

    private static byte[] integer(int value) {
        return Datums.ofInteger(value).bytes();
    }
}
