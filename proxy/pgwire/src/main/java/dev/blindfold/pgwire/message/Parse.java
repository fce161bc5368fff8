package dev.blindfold.pgwire.message;

import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;

/** The Parse message. */
public record Parse(String name, String sql, List<SqlType> types) {
    /** The protocol counts parameters in 16 bits. */
    public static final int MOST_PARAMETERS = 0xffff;

    public static Parse read(Message message) {
        return new Parse(message.string(), message.string(), Descriptions.readTypes(message));
    }

    public void write(MessageWriter out) {
        if (types.size() > MOST_PARAMETERS) {
            throw new SqlException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "statement needs more than " + MOST_PARAMETERS + " parameters");
        }
        Descriptions.writeTypes(out.begin('P').string(name).string(sql), types).end();
    }

    @Override
    public String toString() {
        return "Parse[" + name + "]";
    }
}
