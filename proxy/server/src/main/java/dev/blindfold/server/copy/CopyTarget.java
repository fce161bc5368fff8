package dev.blindfold.server.copy;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.Family;
import dev.blindfold.values.error.SqlException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The database's side of a COPY into encrypted columns. It is normally one statement. But a connection that is copying
 * can do nothing else, so when a default or a large splice value needs it, the statement is ended and another begun,
 * in the same transaction.
 */
final class CopyTarget {
    /** Their values do not depend on the time zone or the date style, so the proxy's reading is the database's. */
    private static final Set<Family> SAFE_IN_BINARY = EnumSet.of(
            Family.INTEGER, Family.NUMERIC, Family.FLOAT, Family.BOOLEAN, Family.TEXT, Family.BYTEA, Family.UUID);

    private final Backend backend;
    private final RowFormat format;
    private final String sql;
    private final SentRows sent;
    private @Nullable CopyStream stream;
    private long copied;

    CopyTarget(Backend backend, CopyTable table, CopyOptions options, ErrorContext errors) {
        this.backend = backend;
        this.sent = new SentRows(errors);
        // Binary spares both ends the hexadecimal.
        this.format = RowFormat.standard(options.isBinary()
                || (options.defaultText() == null
                        && table.copied().stream()
                                .allMatch(column -> column.encrypted() != null
                                        || SAFE_IN_BINARY.contains(Family.of(column.type())))));
        this.sql = "COPY %s (%s) FROM STDIN (FORMAT %s, FREEZE %s%s)"
                .formatted(
                        table.relation().name().sql(),
                        table.written().stream()
                                .flatMap(CopyTarget::storedNames)
                                .map(Name::quote)
                                .collect(Collectors.joining(", ")),
                        format.isBinary() ? "binary" : "text",
                        options.freeze(),
                        options.defaultText() == null ? "" : ", DEFAULT '\\D'");
    }

    RowFormat format() {
        return format;
    }

    /** The same context, whose connection can be used in the middle of this COPY, on the session's thread. */
    Context sharedWith(Context context) {
        return new InterruptingContext(context, this::finish);
    }

    /** Begins the statement. The action runs if the database accepts it, and is the last that may write to the client. */
    void open(Runnable accepted) {
        CopyStream opened = CopyStream.start(backend, sql, _ -> {});
        stream = opened;
        sent.clear();
        try {
            accepted.run();
        } catch (RuntimeException e) {
            opened.listen();
            throw fail(e);
        }
        opened.listen();
        opened.send(format.opening());
    }

    void send(List<InputRow> rows, byte[] data) {
        if (rows.isEmpty() || (stream == null && backend.isFailed())) {
            // Nothing to send, or the error that ended the last statement is about to be thrown.
            return;
        }
        if (stream == null) {
            open(() -> {});
        }
        sent.add(rows, data.length);
        requireNonNull(stream).send(data);
    }

    boolean hasFailed() {
        return stream != null && !stream.isOpen();
    }

    /** Returns the command tag, or throws the database's error. */
    String finish() {
        CopyStream ending = stream;
        stream = null;
        if (ending != null) {
            ending.send(format.closing());
            try {
                copied += Long.parseLong(ending.finish().substring("COPY ".length()));
            } catch (SqlException e) {
                throw sent.explain(e);
            }
        }
        return "COPY " + copied;
    }

    /** Aborts the statement, and returns what to throw. */
    RuntimeException fail(RuntimeException cause) {
        CopyStream ending = stream;
        stream = null;
        return ending == null ? cause : ending.fail(cause, sent::explain);
    }

    private static Stream<String> storedNames(Relation.Column column) {
        EncryptedColumn encrypted = column.encrypted();
        if (encrypted == null) {
            return Stream.of(column.name());
        }
        return encrypted.facets().stream().map(facet -> {
            String name =
                    facet == Facet.CELL ? column.name() : column.companions().get(facet);
            if (name == null) {
                throw SqlException.refusal(
                        "cannot copy to encrypted column " + encrypted.name() + " through a view",
                        "Copy to the table.");
            }
            return name;
        });
    }
}
