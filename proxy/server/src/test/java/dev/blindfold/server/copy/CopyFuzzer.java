package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.values.error.SqlException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** COPY data means the same however it is cut into messages, and its rows survive being written and read again. */
public final class CopyFuzzer {
    private static final FileEncoding UNICODE = new FileEncoding("UTF8", UTF_8);
    private static final ErrorContext CONTEXT = new ErrorContext("t");
    private static final CopyOptions.Columns NONE = new CopyOptions.Columns("", false, List.of());
    private static final List<CopyOptions> OPTIONS = List.of(
            options(CopyOptions.Format.TEXT, '\t', "\\N", '"'),
            options(CopyOptions.Format.TEXT, '|', "\\N", '"'),
            options(CopyOptions.Format.CSV, ',', "", '"'),
            options(CopyOptions.Format.CSV, ';', "NULL", '\\'),
            options(CopyOptions.Format.BINARY, '\t', "", '"'));

    /** The rows up to the first error, and that error's SQLSTATE. */
    private record Reading(List<List<byte[]>> rows, String state) {
        String spelling() {
            return Arrays.deepToString(rows.stream().map(List::toArray).toArray());
        }
    }

    private CopyFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length < 2) {
            return;
        }
        CopyOptions options = OPTIONS.get(Math.floorMod(input[0], OPTIONS.size()));
        RowFormat format = RowFormat.of(options);
        int major = input[1] < 0 ? 15 : 18;
        byte[] opening = (input[1] & 0x40) == 0 ? format.opening() : new byte[0];
        byte[] data = new Bytes(0).add(opening).add(input, 2, input.length).take();

        Reading whole = read(data, data.length + 1, options, major);
        Reading pieces = read(data, 1 + (input[1] & 7), options, major);
        assertThat(pieces.spelling() + pieces.state()).isEqualTo(whole.spelling() + whole.state());

        Bytes again = new Bytes(0).add(format.opening());
        whole.rows().forEach(row -> format.write(row, _ -> false, again));
        Reading reread = read(again.add(format.closing()).take(), 64, options, major);
        assertThat(reread.spelling() + reread.state()).isEqualTo(whole.spelling());
    }

    private static Reading read(byte[] data, int messageBytes, CopyOptions options, int major) {
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        MessageWriter out = new MessageWriter(stream);
        for (int at = 0; at < data.length; at += messageBytes) {
            out.relay(new Message('d', Arrays.copyOfRange(data, at, Math.min(data.length, at + messageBytes))));
        }
        out.begin('c').end();
        out.flush();
        ClientData client = new ClientData(new MessageReader(new ByteArrayInputStream(stream.toByteArray())));
        InputRow.Source source = options.isBinary()
                ? new TupleReader(client, List.of("a", "b"), CONTEXT)
                : new LineReader(client, options, UNICODE, CONTEXT, major);
        List<List<byte[]>> rows = new ArrayList<>();
        try {
            for (InputRow row = source.next(); row != null; row = source.next()) {
                rows.add(
                        switch (row) {
                            case InputRow.Line line -> new FieldSplitter(options).split(line.text());
                            case InputRow.Tuple tuple -> tuple.fields();
                        });
            }
            return new Reading(rows, "");
        } catch (SqlException e) {
            return new Reading(rows, e.state());
        }
    }

    private static CopyOptions options(CopyOptions.Format format, char delimiter, String nullText, char escape) {
        return new CopyOptions(
                format,
                (byte) delimiter,
                nullText,
                CopyOptions.Header.NONE,
                (byte) '"',
                (byte) escape,
                false,
                null,
                NONE,
                NONE,
                NONE,
                null,
                CopyOptions.Tolerance.NONE);
    }
}
