package dev.blindfold.server.view;

import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import java.util.Optional;

/** Finds the relation that stands where CREATE would put one. */
final class Destinations {
    private Destinations() {}

    static Optional<Relation> find(SchemaWork work, Destination destination) {
        String schema =
                destination.isTemporary() ? "pg_temp" : destination.name().schema();
        if (schema == null) {
            schema = work.context()
                    .database()
                    .query("SELECT pg_catalog.current_schema()")
                    .getFirst()
                    .optionalText(0);
        }
        return schema == null
                ? Optional.empty()
                : work.context()
                        .catalog()
                        .relation(new Name(schema, destination.name().name()));
    }

    /** For one that the statement has just made. */
    static Relation made(SchemaWork work, Destination destination) {
        work.changed();
        return find(work, destination).orElseThrow();
    }
}
