package dev.blindfold.pgwire.message;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** The codes that begin a connection, and those of the Authentication message. */
public final class Startup {
    public static final int PROTOCOL_3_0 = 3 << 16;
    public static final int PROTOCOL_3_2 = PROTOCOL_3_0 + 2;
    public static final int CANCEL_REQUEST = 80877102;
    public static final int SSL_REQUEST = 80877103;
    public static final int GSSENC_REQUEST = 80877104;

    public static final int AUTHENTICATION_OK = 0;
    public static final int AUTHENTICATION_CLEARTEXT = 3;
    public static final int AUTHENTICATION_MD5 = 5;
    public static final int AUTHENTICATION_SASL = 10;
    public static final int AUTHENTICATION_SASL_CONTINUE = 11;
    public static final int AUTHENTICATION_SASL_FINAL = 12;

    /** PostgreSQL's own limit on a start-up packet. */
    private static final int MOST_BYTES = 10_000;

    private Startup() {}

    /** Reads a length and a body from a client that has not logged in, and does not wait for one that is too long. */
    public static Message read(MessageReader in) {
        int length = in.readByte() << 24 | in.readByte() << 16 | in.readByte() << 8 | in.readByte();
        if (length < 4 || length > MOST_BYTES) {
            throw new SqlException(
                    length < 4 ? SqlState.PROTOCOL_VIOLATION : SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "invalid length of startup packet");
        }
        byte[] body = new byte[length - 4];
        for (int i = 0; i < body.length; i++) {
            body[i] = (byte) in.readByte();
        }
        return new Message('\0', body);
    }
}
