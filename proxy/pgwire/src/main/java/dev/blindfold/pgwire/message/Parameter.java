package dev.blindfold.pgwire.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import org.jspecify.annotations.Nullable;

/** A bound value. It does not print its content. */
public record Parameter(SqlType type, boolean binary, byte @Nullable [] bytes) {
    public static Parameter of(Datum value) {
        return new Parameter(value.type(), true, value.bytes());
    }

    /** A byte array goes as bytea and a datum as itself; anything else goes as untyped text. */
    public static Parameter from(@Nullable Object value) {
        return switch (value) {
            case null -> new Parameter(SqlType.UNSPECIFIED, false, null);
            case Parameter parameter -> parameter;
            case Datum datum -> of(datum);
            case byte[] bytes -> new Parameter(SqlType.BYTEA, true, bytes);
            default ->
                new Parameter(SqlType.UNSPECIFIED, false, value.toString().getBytes(UTF_8));
        };
    }

    @Override
    public String toString() {
        return "Parameter[" + type + "]";
    }
}
