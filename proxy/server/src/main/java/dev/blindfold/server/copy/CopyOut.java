package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.MessageWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes decrypted rows to the client as COPY TO STDOUT does, one message a row. */
final class CopyOut {
    private final MessageWriter client;
    private final CopyOptions options;
    private final FileEncoding encoding;
    private final RowFormat format;
    private final Bytes buffer = new Bytes(256);
    private final List<String> columns;
    private final boolean[] forceQuote;
    private long rows;

    /** The others are the table's columns that are not copied. */
    CopyOut(
            MessageWriter client,
            CopyOptions options,
            FileEncoding encoding,
            List<String> columns,
            List<String> others) {
        this.columns = columns;
        this.forceQuote = options.forceQuote().among(columns, others);
        this.client = client;
        this.options = options;
        this.encoding = encoding;
        this.format = RowFormat.of(options);
    }

    /** CopyInResponse or CopyOutResponse. */
    static void writeResponse(MessageWriter out, char type, CopyOptions options, int columns) {
        int code = options.isBinary() ? 1 : 0;
        out.begin(type).int8(code).int16(columns);
        for (int i = 0; i < columns; i++) {
            out.int16(code);
        }
        out.end();
    }

    /** Left until there is something to say, so that a query that fails at once prints no header. */
    private void begin() {
        writeResponse(client, 'H', options, columns.size());
        buffer.add(format.opening());
        if (options.header() != CopyOptions.Header.NONE) {
            List<byte @Nullable []> names = new ArrayList<>();
            columns.forEach(name -> names.add(name.getBytes(UTF_8)));
            format.write(names, _ -> false, buffer);
            send();
        }
    }

    void row(List<byte @Nullable []> fields) {
        if (rows == 0) {
            begin();
        }
        format.write(fields, column -> forceQuote[column], buffer);
        send();
        rows++;
    }

    /** Returns the command tag. */
    String end() {
        if (rows == 0) {
            begin();
        }
        if (buffer.add(format.closing()).size() > 0) {
            send();
        }
        client.begin('c').end();
        return "COPY " + rows;
    }

    private void send() {
        byte[] data = encoding.encode(buffer.take());
        client.begin('d').bytes(data).end();
    }
}
