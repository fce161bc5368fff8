package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Lookups;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.command.CursorTables;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * What WHERE CURRENT OF needs of a cursor: two more outputs for each table that it may be used on, which the client does
 * not see. They are the OID of the row's own table and its ctid.
 *
 * @param statement the DECLARE, with those outputs
 * @param tables the OIDs of those tables, as the query names them
 */
record Addresses(ParsedStatement statement, List<String> tables) {
    private static final String CHANGEABLE = """
            SELECT oid FROM pg_catalog.pg_class
            WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1) AND relkind OPERATOR(pg_catalog.=) ANY ('{r,p}')
              AND pg_catalog.has_table_privilege(oid, 'SELECT')
              AND (pg_catalog.has_table_privilege(oid, 'DELETE') OR pg_catalog.has_any_column_privilege(oid, 'UPDATE'))""";

    /** Empty unless the cursor locks rows, or reads one table row for row. */
    static Optional<Addresses> of(ClientState state, ParsedStatement declare) {
        Lookups lookups = new Lookups(state.catalog());
        if (!CursorTables.mayBeOnRows(declare, lookups)) {
            return Optional.empty();
        }
        List<String> tables = new ArrayList<>();
        List<String> outputs = new ArrayList<>();
        for (CursorTables.Table table : CursorTables.of(declare)) {
            Name name = table.name();
            String qualified = (name.schema() == null ? "" : Name.quote(name.schema()) + ".") + Name.quote(name.name());
            for (Row found : state.database().query(CHANGEABLE, qualified)) {
                tables.add(found.text(0));
                outputs.add(
                        "%1$s.tableoid::pg_catalog.text AS \"row's table\", %1$s.ctid::pg_catalog.text AS \"row's place\""
                                .formatted(Name.quote(table.alias())));
            }
        }
        return tables.isEmpty()
                ? Optional.of(new Addresses(declare, tables))
                : Optional.of(new Addresses(CursorTables.withOutputs(declare, String.join(", ", outputs)), tables));
    }

    static List<String> last(Row row, int count) {
        int first = row.values().size() - count;
        return Lists.generate(count, i -> Objects.requireNonNullElse(row.optionalText(first + i), ""));
    }
}
