package dev.blindfold.server.verify;

import dev.blindfold.server.cell.Cells;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Authenticates a cell with its key, and holds its companions against the value inside. */
final class CellCheck implements Scan.Check {
    private final EncryptedColumn column;
    private final Cells cells;
    private final List<Facet> facets;
    private final Values values;

    /** @param facets the companions to check, in the order in which they are fetched */
    CellCheck(EncryptedColumn column, Cells cells, List<Facet> facets, Values values) {
        this.column = column;
        this.cells = cells;
        this.facets = facets;
        this.values = values;
    }

    /** Token sets come joined end to end, as {@link Cells#seal} gives them. */
    List<String> companionSql() {
        return facets.stream()
                .map(facet -> {
                    String name = Name.quote(column.companion(facet));
                    return facet.isTokenSet()
                            ? "CASE WHEN " + name
                                    + " IS NOT NULL THEN (SELECT coalesce(string_agg(t, '' ORDER BY t), '')"
                                    + " FROM unnest(" + name + ") t) END"
                            : facet.isNumber() ? name + "::text" : name;
                })
                .toList();
    }

    @Override
    public boolean isSound(byte[] cell, List<byte @Nullable []> companions) {
        Map<Facet, byte[]> stored = new EnumMap<>(Facet.class);
        for (int i = 0; i < facets.size(); i++) {
            byte[] companion = companions.get(i);
            if (companion == null) {
                return false;
            }
            stored.put(facets.get(i), companion);
        }
        return authenticates(() -> cells.agree(cell, stored, values));
    }

    /** False on XX001; any other error says nothing about the cell. */
    static boolean authenticates(BooleanSupplier opening) {
        try {
            return opening.getAsBoolean();
        } catch (SqlException e) {
            if (e.state().equals(SqlState.DATA_CORRUPTED)) {
                return false;
            }
            throw e;
        }
    }
}
