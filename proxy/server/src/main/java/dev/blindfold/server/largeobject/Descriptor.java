package dev.blindfold.server.largeobject;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * The stored bytes behind one of the database's descriptors. Its position there is the client's, in the content, so the
 * proxy has no state of its own to keep in step with savepoints.
 */
final class Descriptor {
    private static final String SEEK = "pg_catalog.lo_lseek64($1, $%d, 0)";
    private static final String FIRST_BLOCK =
            "pg_catalog.lo_lseek64($1, 0, 0), pg_catalog.loread($1, " + ObjectCipher.BLOCK + ")";
    private static final String INSPECT = "SELECT pg_catalog.lo_tell64($1), " + FIRST_BLOCK;

    /** Some stored bytes, and the object's first block as it was right after they were read. */
    record Reading(byte[] bytes, byte[] firstBlock) {}

    private final SqlChannel database;
    private final Datum number;
    private final long position;
    private final byte[] firstBlock;

    /** This leaves the database's position elsewhere, until {@link #moveTo}. */
    Descriptor(SqlChannel database, int number) {
        this.database = database;
        this.number = Datums.ofInteger(number);
        Row row = run(INSPECT);
        position = ByteBuffer.wrap(bytes(row, 0)).getLong();
        firstBlock = bytes(row, 2);
    }

    /** Where the client had left it. */
    long position() {
        return position;
    }

    /** As it was at first. */
    byte[] firstBlock() {
        return firstBlock;
    }

    void moveTo(long offset) {
        run("SELECT " + SEEK.formatted(2), Datums.ofBigint(offset));
    }

    long storedSize() {
        return ByteBuffer.wrap(bytes(run("SELECT pg_catalog.lo_lseek64($1, 0, 2)"), 0))
                .getLong();
    }

    Reading read(long offset, int length) {
        Row row = run(
                "SELECT " + SEEK.formatted(2) + ", pg_catalog.loread($1, $3), " + FIRST_BLOCK,
                Datums.ofBigint(offset),
                Datums.ofInteger(length));
        return new Reading(bytes(row, 1), bytes(row, 3));
    }

    void write(long offset, byte[] bytes) {
        run("SELECT " + SEEK.formatted(2) + ", pg_catalog.lowrite($1, $3)", Datums.ofBigint(offset), bytes);
    }

    void truncate(long size) {
        run("SELECT pg_catalog.lo_truncate64($1, $2)", Datums.ofBigint(size));
    }

    /**
     * Keeps other writers out until the transaction ends, by storing the first byte again. Each write changes the header,
     * so one that was committed since {@link #firstBlock} was read shows.
     */
    void claim() {
        byte[] firstByte = Arrays.copyOf(firstBlock, 1);
        Row row = run("SELECT pg_catalog.lo_lseek64($1, 0, 0), pg_catalog.lowrite($1, $2), " + FIRST_BLOCK, firstByte);
        if (!Arrays.equals(bytes(row, 3), firstBlock.length == 0 ? firstByte : firstBlock)) {
            throw changedMeanwhile();
        }
    }

    static SqlException changedMeanwhile() {
        return new SqlException(
                SqlState.SERIALIZATION_FAILURE,
                "could not serialize access due to a concurrent write to a large object");
    }

    private Row run(String sql, Object... values) {
        List<Parameter> parameters = Lists.map(Lists.concat(List.of(number), List.of(values)), Parameter::from);
        return database.query(new Request(sql, parameters, Formats.BINARY)).getFirst();
    }

    private static byte[] bytes(Row row, int column) {
        return requireNonNull(row.raw(column));
    }
}
