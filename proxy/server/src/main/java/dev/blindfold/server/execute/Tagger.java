package dev.blindfold.server.execute;

import dev.blindfold.server.catalog.Ledger;
import dev.blindfold.server.cell.TagTokens;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives the values that are written to a column their counter tags. Any thread may use it. */
public final class Tagger {
    private final EncryptedColumn column;
    private final List<Facet> facets;
    private final Ledger ledger;
    private final @Nullable TagTokens tokens;
    private final Values codec;

    public Tagger(Context context, EncryptedColumn column) {
        this.column = column;
        facets = column.facets().stream().filter(Facet::isCounted).toList();
        ledger = context.catalog().ledger();
        tokens = facets.isEmpty() ? null : context.catalog().cells(column).tagTokens();
        codec = context.values();
    }

    /** The counted facets of each value, from one claim; none for NULL. */
    public List<Map<Facet, byte[]>> tags(List<@Nullable Datum> values) {
        if (tokens == null) {
            return Collections.nCopies(values.size(), Map.of());
        }
        List<byte[]> wanted = new ArrayList<>();
        for (Datum value : values) {
            if (value != null) {
                facets.forEach(facet -> wanted.add(tokens.of(facet, value, codec)));
            }
        }
        Iterator<byte[]> claimed = ledger.claim(column.key(), wanted).iterator();
        List<Map<Facet, byte[]>> tags = new ArrayList<>();
        for (Datum value : values) {
            Map<Facet, byte[]> own = new EnumMap<>(Facet.class);
            if (value != null) {
                facets.forEach(facet -> own.put(facet, claimed.next()));
            }
            tags.add(own);
        }
        return tags;
    }

    /** Adds them to the other facets of each value. */
    void complete(List<@Nullable Datum> values, List<Map<Facet, byte[]>> sealed) {
        List<Map<Facet, byte[]>> tags = tags(values);
        for (int i = 0; i < tags.size(); i++) {
            tags.get(i).forEach(sealed.get(i)::put);
        }
    }
}
