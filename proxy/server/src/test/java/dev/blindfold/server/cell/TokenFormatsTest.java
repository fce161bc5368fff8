package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.search.CounterTags;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.IndexOptions;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** The expected bytes come from another implementation of the documented formulas. If they differ, stored rows are not found. */
class TokenFormatsTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final Datum SEVEN = Datums.ofInteger(7);

    @Test
    void aValueKeepsItsTokenTagsAndChecks() {
        byte[] token =
                Keys.cells(key(Family.INTEGER), SqlType.INTEGER).tagTokens().of(Facet.TAG, SEVEN, Keys.VALUES);
        assertThat(HEX.formatHex(token)).isEqualTo("ad410446a9a482047868e9d93d4e02cec3145188d6f671e784a6a72e7f618037");
        assertThat(HEX.formatHex(CounterTags.tag(token, 3))).isEqualTo("aa6220f7fe4450c0287d081942eb2c11");
        assertThat(CounterTags.passes(token, HEX.parseHex("00".repeat(16) + "33b26286623f1c10")))
                .isTrue();
        assertThat(CounterTags.passes(token, HEX.parseHex("01".repeat(16) + "33b26286623f1c10")))
                .isFalse();
    }

    @Test
    void aValueKeepsItsBucketWhenTheKeyIsStored() {
        KeyMaterial key = key(Family.INTEGER);
        IndexOptions options =
                LabelParser.parse("range, min=0, max=20, buckets=4").index();
        byte[] stored = key.with(new BoundaryChoice(key.key(), options, Keys.VALUES).choose("t.c", SqlType.INTEGER))
                .serialize();
        TagTokens tokens =
                Keys.cells(KeyMaterial.parse(stored), SqlType.INTEGER).tagTokens();
        assertThat(HEX.formatHex(tokens.of(Facet.BUCKET, SEVEN, Keys.VALUES)))
                .isEqualTo("bc43f43385a6a3964a60fd2a24c688d02739726bbddd55257c5bca0fac261b0c");
    }

    @Test
    void aDocumentKeepsItsTokens() {
        Datum document = new Datum(SqlType.JSONB, "\1{\"a\": [1.50, {}, [\"x\"]]}".getBytes(UTF_8));
        assertThat(HEX.formatHex(Keys.seal(Keys.cells(key(Family.OPAQUE), SqlType.JSONB), Facet.PATHS, document)))
                .isEqualTo("b7853fb25d4bc8a7c7720c883c8165b3d57209f78240be72");
    }

    private static KeyMaterial key(Family family) {
        Secret root = Secret.of(HEX.parseHex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"));
        KeyRef key = new KeyRef(7, CellFormat.RANDOMIZED, family, Collation.C);
        return KeyMaterial.parse(
                new StoredKey(key, CellOptions.of(Label.of()), root, null, null, null, null).serialize());
    }
}
