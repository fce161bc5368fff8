package dev.blindfold.pgwire.message;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;

/** The format codes of a Bind: none for all text, one for all alike, or one each. */
public record Formats(List<Boolean> binary) {
    public static final Formats TEXT = new Formats(List.of());
    public static final Formats BINARY = new Formats(List.of(true));

    public static Formats read(Message message) {
        List<Boolean> binary = new ArrayList<>();
        for (int left = message.int16(); left > 0; left--) {
            int code = message.int16();
            if (code > 1) {
                throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "unsupported format code: " + code);
            }
            binary.add(code == 1);
        }
        return new Formats(binary);
    }

    public boolean isBinary(int index) {
        return !binary.isEmpty() && binary.get(binary.size() == 1 ? 0 : index);
    }

    public boolean fits(int count) {
        return binary.size() <= 1 || binary.size() == count;
    }

    public void write(MessageWriter out) {
        out.int16(binary.size());
        binary.forEach(each -> out.int16(each ? 1 : 0));
    }
}
