package dev.blindfold.server.admin;

import dev.blindfold.server.verify.Exposure;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.BuiltinTypes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An encrypted column, as the console lists it. */
record ColumnReport(
        String name,
        String type,
        String label,
        List<String> reveals,
        List<String> sharers,
        @Nullable String values,
        List<String> warnings) {
    static ColumnReport of(Exposure exposure) {
        var column = exposure.column();
        return new ColumnReport(
                column.name(),
                BuiltinTypes.isBuiltin(column.type()) ? BuiltinTypes.displayName(column.type()) : "user-defined",
                LabelParser.print(column.label()),
                exposure.revealed(),
                exposure.sharers(),
                exposure.frequencies().orElse(null),
                exposure.warnings());
    }
}
