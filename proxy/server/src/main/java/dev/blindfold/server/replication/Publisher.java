package dev.blindfold.server.replication;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what a stored table of the stream was declared as. The stream runs behind the catalog, so a column is known by
 * the domain that it had then, which may have been dropped since with a change of label or key.
 */
record Publisher(Context session, Backend sql, CatalogService catalog, List<String> publications) {
    private static final Published.Type BYTEA = new Published.Type("", "bytea");
    private static final int FIRST_NAMED_TYPE = 10_000;

    /** A commit is in the log a moment before other sessions see it. */
    private static final int LOOKS = 20;

    private static final String NAME = """
            WITH RECURSIVE base AS (
                SELECT typname, typnamespace, typbasetype FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.=) $1
                UNION ALL
                SELECT t.typname, t.typnamespace, t.typbasetype FROM pg_catalog.pg_type t, base WHERE t.oid OPERATOR(pg_catalog.=) base.typbasetype)
            SELECT nspname, typname FROM base, pg_catalog.pg_namespace n
            WHERE n.oid OPERATOR(pg_catalog.=) typnamespace AND typbasetype OPERATOR(pg_catalog.=) 0""";

    private record Stored(int flags, String name, SqlType type) {}

    /** Reads a Relation message, given the Type messages before it. */
    Published describe(Message relation, Map<Integer, Published.Type> types) {
        int oid = relation.int32();
        String schema = relation.string();
        String name = relation.string();
        int identity = relation.int8();
        List<Stored> stored = Lists.generate(
                relation.int16(),
                _ -> new Stored(relation.int8(), relation.string(), new SqlType(relation.int32(), relation.int32())));
        Published table = new Published(oid, schema, name, identity, new ArrayList<>());
        List<String> unpublished = table.isHidden() ? List.of() : unpublished(oid);
        for (int at = 0; at < stored.size() && !table.isHidden(); at++) {
            Stored column = stored.get(at);
            if (column.name().startsWith(Facet.HIDDEN_PREFIX) || unpublished.contains(column.name())) {
                continue;
            }
            Published.Type named = types.get(column.type().oid());
            EncryptedColumn entry = BYTEA.equals(named) ? entry(table, column) : null;
            int position = at;
            table.columns()
                    .add(
                            entry == null
                                    ? new Published.Column(
                                            column.flags(),
                                            column.name(),
                                            column.type(),
                                            named,
                                            row -> row.get(position))
                                    : decrypting(table, entry, stored, at));
        }
        return table;
    }

    private List<String> unpublished(int table) {
        return Lists.map(
                sql.transact(database -> database.query(
                        "SELECT column_name FROM blindfold.unpublished_columns($1, $2)",
                        Integer.toUnsignedString(table),
                        SqlArrays.texts(publications))),
                row -> row.text(0));
    }

    /** Null for a user's own domain over bytea. */
    private @Nullable EncryptedColumn entry(Published table, Stored column) {
        for (int look = 0; look < LOOKS; look++) {
            List<Row> found = sql.transact(database -> database.query(
                    "SELECT * FROM blindfold.entry_of_domain($1)",
                    Integer.toUnsignedString(column.type().oid())));
            if (!found.isEmpty()) {
                return found.getFirst().isNull(0)
                        ? null
                        : catalog.entry(found.getFirst().integer(0))
                                .orElseThrow(() -> unreadable(table, column, "its key has been purged"));
            }
            sql.transact(database -> database.execute("SELECT pg_catalog.pg_sleep(0.1)"));
        }
        throw unreadable(table, column, "its type has been dropped, or is not committed");
    }

    private Published.Column decrypting(Published table, EncryptedColumn entry, List<Stored> stored, int at) {
        Stored column = stored.get(at);
        if (!session.identity()
                .mayDecrypt(catalog.entry(new Name(table.schema(), table.name()), column.name())
                        .orElse(entry))) {
            throw new SqlException(
                            SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for encrypted column " + entry.name())
                    .with(SqlException.HINT, "Leave it out of the publication's list of columns.");
        }
        int spelling = entry.facets().contains(Facet.WRITTEN)
                ? Lists.map(stored, Stored::name).indexOf(entry.companion(Facet.WRITTEN))
                : at;
        if (spelling < 0) {
            throw unreadable(
                    table,
                    column,
                    "the publication's list of columns, which was set directly on the database, lacks its spelling");
        }
        Function<byte[], Datum> open = opener(entry);
        Values values = session.values();
        Function<Datum, byte[]> print = printer(entry, values);
        return new Published.Column(
                column.flags(), column.name(), entry.declaredType(), named(entry.declaredType()), row -> {
                    // An old key comes without its companions.
                    Field field = row.get(spelling).kind() == 'n' ? row.get(at) : row.get(spelling);
                    byte[] sent = field.bytes();
                    if (sent == null) {
                        return field;
                    }
                    boolean binary = field.kind() == 'b';
                    Datum value = open.apply(
                            binary ? sent : values.parse(sent, SqlType.BYTEA).bytes());
                    Field plain = new Field(field.kind(), binary ? value.bytes() : print.apply(value));
                    if (!sql.isSynced()) {
                        sql.sync();
                    }
                    return plain;
                });
    }

    /** An enum's value goes out under the name that it had, which its type may have lost since, if it still exists. */
    private Function<Datum, byte[]> printer(EncryptedColumn entry, Values values) {
        UserTypes types = session.catalog().definitionSource();
        if (entry.key().family() == Family.ENUM) {
            return Datum::bytes;
        }
        return types.elementOf(types.base(entry.type()))
                        .filter(element -> types.is(types.base(element), UserType.Kind.ENUM))
                        .isPresent()
                ? array -> values.print(PgArrays.asTexts(array))
                : values::print;
    }

    /** The sweep keeps a spliced value's pages until every slot has passed it. */
    private Function<byte[], Datum> opener(EncryptedColumn entry) {
        if (entry.key().format() == CellFormat.SPLICED) {
            return session.splices(entry)::read;
        }
        Cells cells = session.catalog().cells(entry);
        return cell -> cells.open(cell, entry.type());
    }

    private Published.@Nullable Type named(SqlType type) {
        if (Integer.compareUnsigned(type.oid(), FIRST_NAMED_TYPE) < 0) {
            return null;
        }
        return sql.transact(database -> database.query(NAME, Integer.toUnsignedString(type.oid()))).stream()
                .map(row -> new Published.Type(row.text(0).equals("pg_catalog") ? "" : row.text(0), row.text(1)))
                .findFirst()
                .orElse(null);
    }

    private static SqlException unreadable(Published table, Stored column, String why) {
        return SqlException.refusal(
                "changes to column " + table.name() + "." + column.name() + " cannot be replicated: " + why,
                "Leave the column out of the publication, and make a new slot.");
    }
}
