package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.lookup.KnownCollations;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The collations of columns, encrypted or not. */
public final class Collations {
    private static final Name DEFAULT = new Name("pg_catalog", "default");

    private static final String NOTED = """
            SELECT nspname, collname FROM pg_collation JOIN pg_namespace n ON n.oid = collnamespace
            WHERE pg_collation.oid = blindfold.noted_collation(to_regtype($1))""";

    private Collations() {}

    public static Collation of(SchemaWork work, TableColumn column) {
        return column.encrypted() != null && column.entry().key().family() != Family.ENUM
                ? column.entry().key().collation()
                : of(work, column.column().type(), column.column().collation());
    }

    /** With no name, the type's default. */
    public static Collation of(SchemaWork work, SqlType type, @Nullable Name name) {
        if (!work.context().catalog().userTypes().isCollatable(type)) {
            return Collation.C;
        }
        return Optional.ofNullable(name)
                .flatMap(it -> KnownCollations.named(work.context().database(), it))
                .orElseGet(work.context().catalog()::defaultCollation);
    }

    /** The collation that a COLLATE clause means to the client. */
    public static Name named(SchemaWork work, Name written) {
        Row found = work.context()
                .database()
                .query(
                        "SELECT (pg_catalog.pg_identify_object_as_address('pg_catalog.pg_collation'::pg_catalog.regclass,"
                                + " $1::pg_catalog.regcollation, 0)).object_names[1]",
                        written.sql())
                .getFirst();
        return new Name(found.text(0), written.name());
    }

    /** With no name, the default. */
    public static void declare(SchemaWork work, EncryptedColumn entry, @Nullable Name name) {
        if (work.context().catalog().userTypes().isCollatable(entry.type())) {
            work.editor().declareCollation(entry, name == null ? DEFAULT : name);
        }
    }

    /** Gives a column's next entry the name of its collation, unless that is a parent's entry and has one. */
    public static void carry(SchemaWork work, TableColumn column, EncryptedColumn target) {
        if (noted(work, target).isPresent()) {
            return;
        }
        if (column.encrypted() == null) {
            declare(work, target, column.column().collation());
        } else {
            noted(work, column.entry()).ifPresent(name -> declare(work, target, name));
        }
    }

    private static Optional<Name> noted(SchemaWork work, EncryptedColumn entry) {
        return work.query(NOTED, "blindfold." + entry.domain()).stream()
                .map(row -> new Name(row.text(0), row.text(1)))
                .findFirst();
    }

    /** What follows a type's name to give a plain column the collation that an entry was declared with. */
    public static String clause(SchemaWork work, EncryptedColumn entry) {
        SqlType type = entry.type();
        if (!work.context().catalog().userTypes().isCollatable(type)) {
            return "";
        }
        Collation collation = entry.key().collation();
        Optional<Name> noted =
                noted(work, entry).filter(name -> of(work, type, name).equals(collation));
        if (noted.isPresent()) {
            return " COLLATE " + noted.get().sql();
        }
        if (collation.equals(of(work, type, null))) {
            return "";
        }
        return KnownCollations.nameOf(work.context().database(), collation)
                .map(name -> " COLLATE " + name.sql())
                .orElseThrow(() -> new SqlException(
                        SqlState.UNDEFINED_OBJECT,
                        "the database no longer has a collation for locale \"" + collation.collate() + "\""));
    }
}
