package dev.blindfold.server.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.values.error.SqlException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Any stream from a client or a database is read or refused, and what is read survives being written again. */
public final class WireFuzzer {
    private static final int MOST_BYTES = 512;

    private WireFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length == 0) {
            return;
        }
        byte[] rest = Arrays.copyOfRange(input, 1, input.length);
        try {
            // A bare body, since a fuzzer seldom keeps a frame's length right while it changes the content.
            decode(new Message((char) input[0], rest));
            MessageReader stream = reader(rest);
            Startup.read(stream);
            while (true) {
                decode(stream.read(MOST_BYTES));
            }
        } catch (SqlException | UncheckedIOException _) {
            // The two ways in which bad input may end.
        }
    }

    private static void decode(Message message) {
        switch (message.type()) {
            case 'P' -> roundTrip(message, Parse::read, Parse::write);
            case 'B' -> roundTrip(message, Bind::read, Bind::write);
            case 'T' ->
                roundTrip(
                        message,
                        Descriptions::readFields,
                        (fields, out) -> out.relay(Descriptions.ofFields(fields, Formats.TEXT)));
            case 't' ->
                roundTrip(
                        message,
                        Descriptions::readTypes,
                        (types, out) ->
                                Descriptions.writeTypes(out.begin('t'), types).end());
            case 'D' ->
                roundTrip(
                        message,
                        Message::values,
                        (values, out) -> out.begin('D').values(values).end());
            case 'E' ->
                ErrorResponse.write(new MessageWriter(OutputStream.nullOutputStream()), ErrorResponse.read(message));
            default -> {}
        }
    }

    private static <T> void roundTrip(Message message, Function<Message, T> read, BiConsumer<T, MessageWriter> write) {
        byte[] once = written(read.apply(message), write);
        byte[] twice;
        try {
            twice = written(read.apply(reader(once).read(Integer.MAX_VALUE)), write);
        } catch (SqlException e) {
            throw new AssertionError("the proxy cannot read what it wrote", e);
        }
        assertThat(twice).isEqualTo(once);
    }

    private static <T> byte[] written(T value, BiConsumer<T, MessageWriter> write) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        MessageWriter out = new MessageWriter(bytes);
        write.accept(value, out);
        out.flush();
        return bytes.toByteArray();
    }

    private static MessageReader reader(byte[] bytes) {
        return new MessageReader(new ByteArrayInputStream(bytes));
    }
}
