package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;
import java.util.Optional;

/** The cause of the refusal to write a secret to a plain column, for those who may label the column instead. */
public final class PlainTarget extends Exception {
    private final transient EncryptedColumn source;
    private final transient Relation table;
    private final String column;

    PlainTarget(EncryptedColumn source, Relation table, String column) {
        this.source = source;
        this.table = table;
        this.column = column;
    }

    public static Optional<PlainTarget> behind(SqlException refusal) {
        return refusal.getCause() instanceof PlainTarget it ? Optional.of(it) : Optional.empty();
    }

    public EncryptedColumn source() {
        return source;
    }

    public Relation table() {
        return table;
    }

    public String column() {
        return column;
    }
}
