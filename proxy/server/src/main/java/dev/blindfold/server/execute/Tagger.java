package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.catalog.Ledger;
import dev.blindfold.server.cell.TagTokens;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.tree.Lists;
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

    /** A value that is sealed but for its counted facets. */
    record Untagged(Tagger tagger, Datum value, Map<Facet, byte[]> sealed) {}

    /** The counted facets of each value, from one claim; none for NULL. */
    public List<Map<Facet, byte[]>> tags(List<@Nullable Datum> values) {
        if (tokens == null) {
            return Collections.nCopies(values.size(), Map.of());
        }
        List<Map<Facet, byte[]>> tags = Lists.generate(values.size(), _ -> new EnumMap<>(Facet.class));
        complete(values, tags);
        return tags;
    }

    /** Adds them to the other facets of each value. */
    void complete(List<@Nullable Datum> values, List<Map<Facet, byte[]>> sealed) {
        List<Untagged> waiting = new ArrayList<>();
        for (int i = 0; tokens != null && i < values.size(); i++) {
            Datum value = values.get(i);
            if (value != null) {
                waiting.add(new Untagged(this, value, sealed.get(i)));
            }
        }
        complete(ledger, waiting);
    }

    /** The same for values of any columns, which share the claim. */
    static void complete(Ledger ledger, List<Untagged> waiting) {
        List<Ledger.Token> wanted = new ArrayList<>();
        waiting.forEach(it ->
                it.tagger().facets.forEach(facet -> wanted.add(it.tagger().token(facet, it.value()))));
        Iterator<byte[]> claimed = ledger.claim(wanted).iterator();
        waiting.forEach(it -> it.tagger().facets.forEach(facet -> it.sealed().put(facet, claimed.next())));
    }

    private Ledger.Token token(Facet facet, Datum value) {
        return new Ledger.Token(column.key(), requireNonNull(tokens).of(facet, value, codec));
    }
}
