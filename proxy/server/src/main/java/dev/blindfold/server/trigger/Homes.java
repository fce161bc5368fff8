package dev.blindfold.server.trigger;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the table that holds a row of a write, since the row's triggers are that partition's or that child's. */
final class Homes {
    /** The columns of a partition key are plain, so the database may see them. */
    private static final String ROUTING = "SELECT * FROM blindfold.routing($1)";

    private static final String CHILD =
            "SELECT FROM pg_catalog.pg_inherits WHERE inhparent OPERATOR(pg_catalog.=) $1 LIMIT 1";

    private record Routing(String sql, List<Integer> keys) {}

    private final Context context;
    private final Relation table;
    private final Map<Integer, Relation> known = new HashMap<>();
    private @Nullable Routing routing;
    private boolean childless;

    Homes(Context context, Relation table) {
        this.context = context;
        this.table = table;
    }

    /** Where a new row goes; nowhere if no partition takes it. */
    Optional<Relation> ofNew(Value.Row row) {
        if (table.kind() != 'p') {
            return Optional.of(table);
        }
        Routing by = routing();
        List<Parameter> key = Lists.map(by.keys(), i -> parameter(row.fields().get(i)));
        Row found = context.database()
                .query(new Request(by.sql(), key, Formats.TEXT))
                .getFirst();
        return found.isNull(0) ? Optional.empty() : Optional.of(withOid(found.integer(0)));
    }

    /** Where a stored row is. The source is its table's OID, or 0 if the write has not read that. */
    Relation ofOld(Value.Row row, int source) {
        if (source != 0) {
            return withOid(source);
        }
        if (table.kind() == 'r' && !childless) {
            if (!context.database()
                    .query(CHILD, Integer.toUnsignedString(table.oid()))
                    .isEmpty()) {
                throw SqlException.refusal(
                        "this write cannot tell which child of " + table.name().name()
                                + " holds a row, and so which triggers on encrypted columns to fire",
                        "Use UPDATE or DELETE, with the SELECT privilege on the whole table.");
            }
            childless = true;
        }
        return ofNew(row).orElseThrow();
    }

    private Parameter parameter(Value field) {
        if (field instanceof Value.Scalar scalar) {
            return scalar.parameter();
        }
        throw SqlException.refusal(
                "the triggers of " + table.name().name() + " use encrypted columns, and its partition key is composite",
                "Write to the partition.");
    }

    private Relation withOid(int oid) {
        return oid == table.oid()
                ? table
                : known.computeIfAbsent(
                        oid, _ -> context.catalog().edit().relation(oid).orElseThrow());
    }

    private Routing routing() {
        if (routing == null) {
            Row row = context.database()
                    .query(ROUTING, Integer.toUnsignedString(table.oid()))
                    .getFirst();
            List<String> names = Lists.map(table.columns(), Relation.Column::name);
            routing = new Routing(row.text(0), Lists.map(SqlArrays.names(row.text(1)), names::indexOf));
        }
        return routing;
    }
}
