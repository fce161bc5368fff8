package dev.blindfold.server.admin;

import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.verify.Exposure;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.BuiltinTypes;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An encrypted column, as the console lists it. Names have their schemas. */
record ColumnReport(
        String name,
        String type,
        String label,
        List<String> reveals,
        List<String> sharers,
        @Nullable String values,
        List<String> warnings,
        List<Activity.Event> lately) {
    static List<ColumnReport> of(List<Exposure> exposures, CatalogService catalog, Activity activity) {
        Map<KeyRef, List<EncryptedColumn>> byKey =
                exposures.stream().map(Exposure::column).collect(Collectors.groupingBy(EncryptedColumn::key));
        return exposures.stream()
                .map(exposure -> {
                    EncryptedColumn column = exposure.column();
                    return new ColumnReport(
                            nameOf(column, catalog),
                            BuiltinTypes.isBuiltin(column.type())
                                    ? BuiltinTypes.displayName(column.type())
                                    : "user-defined",
                            LabelParser.print(column.label()),
                            exposure.revealed(),
                            byKey.getOrDefault(column.key(), List.of()).stream()
                                    .filter(other -> other.id() != column.id())
                                    .map(other -> nameOf(other, catalog))
                                    .toList(),
                            exposure.frequencies().orElse(null),
                            exposure.warnings(),
                            activity.of(column));
                })
                .sorted(Comparator.comparing(ColumnReport::name))
                .toList();
    }

    private static String nameOf(EncryptedColumn column, CatalogService catalog) {
        Set<String> schemas = catalog.placeOf(column).schemas();
        return (schemas.isEmpty() ? "" : Collections.min(schemas) + ".") + column.name();
    }
}
