package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.execute.CellWriter;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Tagger;
import dev.blindfold.server.lookup.Triggers;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes the fields that the database stores for one encrypted column: the cell, then its companions. */
final class ColumnSealer {
    private static final byte[] DIGITS = "0123456789abcdef".getBytes(UTF_8);

    private final EncryptedColumn column;
    private final Set<Facet> facets;
    private final Function<Datum, Map<Facet, byte[]>> writer;
    private final CellWriter checker;
    private final Tagger tagger;
    private final boolean binary;

    ColumnSealer(Context context, EncryptedColumn column, boolean binary) {
        this.column = column;
        this.facets = column.facets();
        this.binary = binary;
        // The connection is busy by the time that a check fails.
        Optional<String> dropping =
                column.checks().isEmpty() ? Optional.empty() : Triggers.dropping(context.database(), column);
        this.checker = new CellWriter(context, column, () -> dropping);
        this.writer = checker.sealer();
        this.tagger = new Tagger(context, column);
    }

    boolean needsConnection() {
        return column.key().format() == CellFormat.SPLICED;
    }

    void check(List<@Nullable Datum> values) {
        checker.check(values);
    }

    List<Map<Facet, byte[]>> tags(List<@Nullable Datum> values) {
        return tagger.tags(values);
    }

    void seal(@Nullable Datum value, Map<Facet, byte[]> tags, List<byte @Nullable []> fields) {
        Map<Facet, byte[]> sealed = value == null ? Map.of() : writer.apply(value);
        for (Facet facet : facets) {
            byte[] bytes = (facet.isCounted() ? tags : sealed).get(facet);
            fields.add(bytes == null ? null : field(facet, bytes));
        }
    }

    private byte[] field(Facet facet, byte[] sealed) {
        if (!facet.isNumber()) {
            return facet.isTokenSet() ? tokenArray(sealed, facet.tokenWidth()) : bytea(sealed);
        }
        if (!binary) {
            return sealed;
        }
        String digits = new String(sealed, UTF_8);
        return (facet == Facet.REST ? Numerics.of(new BigDecimal(digits)) : Datums.ofBigint(Long.parseLong(digits)))
                .bytes();
    }

    private byte[] tokenArray(byte[] joined, int width) {
        List<byte @Nullable []> tokens = new ArrayList<>();
        for (int at = 0; at < joined.length; at += width) {
            tokens.add(bytea(Arrays.copyOfRange(joined, at, at + width)));
        }
        return binary ? PgArrays.of(SqlType.BYTEA, tokens).bytes() : ArrayText.join(tokens);
    }

    private byte[] bytea(byte[] bytes) {
        if (binary) {
            return bytes;
        }
        byte[] text = new byte[2 + 2 * bytes.length];
        text[0] = '\\';
        text[1] = 'x';
        for (int i = 0; i < bytes.length; i++) {
            text[2 + 2 * i] = DIGITS[bytes[i] >> 4 & 0xf];
            text[3 + 2 * i] = DIGITS[bytes[i] & 0xf];
        }
        return text;
    }
}
