package dev.blindfold.server.session;

import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.command.AssignedColumns;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.List;
import java.util.stream.Stream;

/** Keeps a limited user from giving a value to an encrypted column that is not theirs, however the write is then planned. */
final class WriteRights {
    private final Context context;

    private WriteRights(Context context) {
        this.context = context;
    }

    static void require(Context context, ParsedStatement statement) {
        if (context.identity().isLimited()) {
            AssignedColumns.in(statement).forEach(new WriteRights(context)::require);
        }
    }

    private void require(AssignedColumns write) {
        context.catalog().relation(write.table()).stream()
                .flatMap(table -> reached(table, write.names()))
                .forEach(context.identity()::requireWrite);
    }

    /** A stub does not show where its columns lead, so all those of its tables count. */
    private Stream<EncryptedColumn> reached(Relation table, List<String> names) {
        String query = table.expansion();
        if (query != null) {
            return WrittenQuery.parse(query).bindUnexpanded(context.catalog()).tables().values().stream()
                    .flatMap(below -> reached(below, List.of()));
        }
        return table.columns().stream()
                .filter(column -> names.isEmpty() || names.contains(column.name()))
                .flatMap(column -> Stream.ofNullable(column.encrypted()));
    }
}
