package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.SecretKeys;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a variable holds. It does not print its content. */
public sealed interface Value {
    SqlType type();

    boolean isNull();

    /** An encrypted column that the value, or a part of it, comes from or is meant for. */
    @Nullable
    EncryptedColumn secret();

    /** The same value, and secret because of this column, if there is one. */
    Value concealed(@Nullable EncryptedColumn column);

    /** For a secret: the same, but if it is JSON, only these of its fields are secret. With null, no change. */
    default Value onlyIn(@Nullable SecretKeys keys) {
        return keys != null && this instanceof Scalar it && it.secret() != null
                ? new Scalar(it.type(), it.bytes(), it.secret(), keys)
                : this;
    }

    /** Any value but a row. Its bytes are in the binary format if {@link #isBinary} says so for its type, and else text. */
    record Scalar(
            SqlType type,
            byte @Nullable [] bytes,
            @Nullable EncryptedColumn secret,
            @Nullable SecretKeys keys) implements Value {
        public Scalar(SqlType type, byte @Nullable [] bytes, @Nullable EncryptedColumn secret) {
            this(type, bytes, secret, null);
        }

        public static Scalar of(Datum value) {
            return new Scalar(value.type(), value.bytes(), null);
        }

        public static Scalar text(String text) {
            return of(Datums.ofText(text));
        }

        public static Scalar nullOf(SqlType type) {
            return new Scalar(type, null, null);
        }

        /** Text means the same in the database and in the finisher, where the binary format may hold OIDs. */
        public static boolean isBinary(SqlType type) {
            return BuiltinTypes.isPortable(type);
        }

        public Parameter parameter() {
            return new Parameter(type.unmodified(), isBinary(type), bytes);
        }

        /** For a value in the binary format that is not NULL. */
        public Datum datum() {
            return new Datum(type, requireNonNull(bytes));
        }

        @Override
        public boolean isNull() {
            return bytes == null;
        }

        @Override
        public Scalar concealed(@Nullable EncryptedColumn column) {
            return column == null || (secret != null && keys == null) ? this : new Scalar(type, bytes, column);
        }

        @Override
        public String toString() {
            return "Scalar[" + type + "]";
        }
    }

    /** A value of a composite type, or a record. One that is NULL still has its fields, which are NULL. */
    record Row(SqlType type, List<String> names, List<Value> fields, boolean isNull) implements Value {
        /** A record variable before its first assignment. */
        public static final Row UNASSIGNED = new Row(Code.RECORD, List.of(), List.of(), true);

        public static Row of(List<String> names, List<Value> fields) {
            return new Row(Code.RECORD, names, fields, false);
        }

        public Row with(List<Value> changed) {
            return new Row(type, names, changed, false);
        }

        @Override
        public @Nullable EncryptedColumn secret() {
            return fields.stream()
                    .map(Value::secret)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
        }

        @Override
        public Row concealed(@Nullable EncryptedColumn column) {
            return column == null
                    ? this
                    : new Row(type, names, Lists.map(fields, field -> field.concealed(column)), isNull);
        }
    }
}
