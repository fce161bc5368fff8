package dev.blindfold.server.verify;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.cell.Cells;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
                            : name;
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
        return authenticates(() -> {
            Datum value = cells.open(cell, column.type());
            return facets.stream().allMatch(facet -> agrees(facet, stored, cell, value));
        });
    }

    private boolean agrees(Facet facet, Map<Facet, byte[]> stored, byte[] cell, Datum value) {
        byte[] companion = requireNonNull(stored.get(facet));
        return switch (facet) {
            case WRITTEN -> Arrays.equals(cell, seal(cells.open(companion, column.type()), Facet.CELL));
            case WORDS, GRAMS, LOWER, UPPER -> Arrays.equals(companion, seal(value, facet));
            case SUM -> isNumber(cells.openSum(companion), value);
            case PRODUCT ->
                isNumber(
                        Numerics.toDecimal(cells.openProduct(companion, requireNonNull(stored.get(Facet.TALLY)))),
                        value);
            // Opened already: the one as the value, the other with the product.
            case CELL, TALLY -> true;
        };
    }

    private byte[] seal(Datum value, Facet facet) {
        return requireNonNull(cells.seal(value, Set.of(facet), values).get(facet));
    }

    private static boolean isNumber(Optional<BigDecimal> number, Datum value) {
        return number.map(BigDecimal::stripTrailingZeros)
                .equals(Numerics.toDecimal(value).map(BigDecimal::stripTrailingZeros));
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
