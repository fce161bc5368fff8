package dev.blindfold.pgwire.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The Bind message. It does not carry types, so the parameters that are read have none. */
public record Bind(String portal, String statement, List<Parameter> parameters, Formats results) {
    public static Bind read(Message message) {
        String portal = message.string();
        String statement = message.string();
        Formats formats = Formats.read(message);
        List<byte @Nullable []> values = message.values();
        if (!formats.fits(values.size())) {
            throw new SqlException(
                    SqlState.PROTOCOL_VIOLATION,
                    "bind message has %d parameter formats but %d parameters"
                            .formatted(formats.binary().size(), values.size()));
        }
        List<Parameter> parameters = new ArrayList<>(values.size());
        for (int i = 0; i < values.size(); i++) {
            parameters.add(new Parameter(SqlType.UNSPECIFIED, formats.isBinary(i), values.get(i)));
        }
        return new Bind(portal, statement, parameters, Formats.read(message));
    }

    public long size() {
        long size = 0;
        for (Parameter parameter : parameters) {
            size += 6 + (parameter.bytes() == null ? 0 : parameter.bytes().length);
        }
        return size;
    }

    /** Writes it with further parameters. */
    public void write(MessageWriter out, List<Piecewise> more) {
        int count = parameters.size() + more.size();
        byte[] portalName = portal.getBytes(UTF_8);
        byte[] statementName = statement.getBytes(UTF_8);
        long length = Integer.BYTES
                + portalName.length
                + statementName.length
                + 2
                + Short.BYTES * (3L + results.binary().size())
                + size();
        for (Piecewise parameter : more) {
            length += 6L + parameter.length();
        }
        out.int8('B')
                .int32(Math.toIntExact(length))
                .bytes(portalName)
                .int8(0)
                .bytes(statementName)
                .int8(0)
                .int16(count);
        parameters.forEach(parameter -> out.int16(parameter.binary() ? 1 : 0));
        more.forEach(parameter -> out.int16(parameter.binary() ? 1 : 0));
        out.int16(count);
        parameters.forEach(parameter -> out.value(parameter.bytes()));
        for (Piecewise parameter : more) {
            out.int32(parameter.length());
            parameter.pieces().accept(out::piece);
        }
        results.write(out);
        out.piece(new byte[0]);
    }

    public void write(MessageWriter out) {
        write(out, List.of());
    }
}
