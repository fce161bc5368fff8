package dev.blindfold.server.copy;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.values.error.SqlException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * One COPY statement in progress in the database. While data is sent, a second thread reads: a trigger's notices would
 * otherwise fill the socket and stop both ends, and an error would be seen only at the end.
 */
final class CopyStream {
    private static final String NAME = "blindfold copy";

    private final Backend backend;
    private final CompletableFuture<String> tag = new CompletableFuture<>();

    private CopyStream(Backend backend) {
        this.backend = backend;
    }

    /**
     * Runs a COPY until it ends or asks for data. Every message but CommandComplete goes to the listener.
     *
     * @return a stream that {@link #isOpen} if the database waits for data
     */
    static CopyStream start(Backend backend, String sql, Consumer<Message> listener) {
        CopyStream stream = new CopyStream(backend);
        // An error may have left the last ones open.
        backend.close('P', NAME, Reply.IGNORE);
        backend.close('S', NAME, Reply.IGNORE);
        backend.parse(new Parse(NAME, sql, List.of()), Reply.IGNORE);
        backend.bind(new Bind(NAME, NAME, List.of(), Formats.TEXT), Reply.IGNORE);
        backend.execute(NAME, 0, message -> {
            if (message.type() == 'C') {
                return stream.tag.complete(message.string());
            }
            listener.accept(message);
            return message.type() == 'G';
        });
        backend.await();
        return stream;
    }

    boolean isOpen() {
        return !tag.isDone();
    }

    /** Starts the reading thread. Until {@link #finish} or {@link #fail}, the caller must not write to the client. */
    void listen() {
        StringBuilder received = new StringBuilder();
        backend.expect(message -> {
            received.append(message.string());
            return true;
        });
        Thread.startVirtualThread(() -> {
            try {
                backend.readAnswers();
                tag.complete(received.toString());
            } catch (RuntimeException | Error e) {
                tag.completeExceptionally(e);
            }
        });
    }

    /** Does nothing once the database has failed, which {@link #isOpen} tells and {@link #finish} reports. */
    void send(byte[] data) {
        if (isOpen() && data.length > 0) {
            write(out -> out.begin('d').bytes(data).end());
        }
    }

    /** Returns the command tag, or throws the database's error. */
    String finish() {
        end(out -> out.begin('c').end());
        try {
            String finished = tag.join();
            backend.close('P', NAME, Reply.IGNORE);
            backend.close('S', NAME, Reply.IGNORE);
            return finished;
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Aborts the COPY without telling the database why. Returns the cause, or an earlier error of the database's. */
    RuntimeException fail(RuntimeException cause, UnaryOperator<SqlException> explain) {
        String reason = "stopped by the proxy";
        end(out -> out.begin('f').string(reason).end());
        boolean survivable = cause instanceof SqlException error && !ErrorResponse.isFatal(error);
        Throwable theirs = tag.handle((_, thrown) -> thrown).join();
        if (survivable && theirs instanceof SqlException error) {
            return error.text().contains(reason) ? cause : explain.apply(error);
        }
        return survivable && theirs instanceof RuntimeException lost ? lost : cause;
    }

    private void end(Consumer<MessageWriter> last) {
        if (isOpen()) {
            write(out -> {
                last.accept(out);
                out.begin('H').end();
                out.flush();
            });
        }
    }

    private void write(Consumer<MessageWriter> messages) {
        try {
            messages.accept(backend.out());
        } catch (UncheckedIOException _) {
            // The reading thread fails too, and may have the database's last words.
            tag.exceptionally(_ -> "").join();
        }
    }
}
