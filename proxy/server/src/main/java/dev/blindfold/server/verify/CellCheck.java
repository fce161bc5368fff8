package dev.blindfold.server.verify;

import dev.blindfold.server.cell.Boundaries;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.cell.TagTokens;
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
    private final @Nullable IssuedTags issued;

    /**
     * @param facets the companions to check, in the order in which they are fetched
     * @param issued null to ask only whether the ledger has each tag, and not whether it is the value's
     */
    CellCheck(EncryptedColumn column, Cells cells, List<Facet> facets, Values values, @Nullable IssuedTags issued) {
        this.column = column;
        this.cells = cells;
        this.facets = facets;
        this.values = values;
        this.issued = issued;
    }

    /** Token sets come joined end to end, as {@link Cells#seal} gives them. */
    List<String> companionSql() {
        return facets.stream()
                .map(facet -> {
                    String name = Name.quote(column.companion(facet));
                    if (facet.isCounted()) {
                        // A tag that the ledger lacks comes empty.
                        return "CASE WHEN %1$s IS NOT NULL THEN coalesce((SELECT tag FROM blindfold.ledger WHERE tag = %1$s), '') END"
                                .formatted(name);
                    }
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
        Map<Facet, byte[]> tags = new EnumMap<>(Facet.class);
        for (int i = 0; i < facets.size(); i++) {
            byte[] companion = companions.get(i);
            if (companion == null) {
                return false;
            }
            (facets.get(i).isCounted() ? tags : stored).put(facets.get(i), companion);
        }
        return authenticates(() -> cells.agree(cell, stored, values)
                && tags.entrySet().stream().allMatch(tag -> isFound(cell, tag.getKey(), tag.getValue())));
    }

    private boolean isFound(byte[] cell, Facet facet, byte[] tag) {
        if (tag.length < Long.BYTES || issued == null) {
            return tag.length >= Long.BYTES;
        }
        TagTokens tokens = cells.tagTokens();
        return issued.has(tokens.of(facet, cells.open(cell, column.type()), values), tag)
                || (facet == Facet.BUCKET
                        && tokens.mayBeUnplaced()
                        && issued.has(tokens.ofBucket(Boundaries.UNPLACED), tag));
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
