package dev.blindfold.server.cell;

import static dev.blindfold.server.cell.Keys.cells;
import static dev.blindfold.server.cell.Keys.material;
import static dev.blindfold.server.cell.Keys.seal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyMaterialTest {
    private static final Datum NUMBER = Datums.ofBigint(42);

    @ParameterizedTest
    @ValueSource(
            strings = {"store", "store, cipher=cpcbc, lanes=3, sign=ecdsa, strength=192", "store, sign=rsa", "sum"})
    void survivesStorage(String label) {
        KeyMaterial key = material(CellFormat.RANDOMIZED, Family.INTEGER, label);
        KeyMaterial parsed = KeyMaterial.parse(key.serialize());
        byte[] cell = seal(cells(key, SqlType.BIGINT), Facet.CELL, NUMBER);
        assertThat(cells(parsed, SqlType.BIGINT).open(cell, SqlType.BIGINT)).isEqualTo(NUMBER);
        assertThat(parsed.serialize()).isEqualTo(key.serialize());
        assertThat(parsed.extendedFor(LabelParser.parse(label))).isSameAs(parsed);
        assertThat(parsed.subkey("a")).isEqualTo(key.subkey("a")).isNotEqualTo(key.subkey("b"));
        assertThat(parsed.verifier().filter(verifier -> verifier.verifies(cell)).isPresent())
                .isEqualTo(label.contains("sign"));
    }

    @Test
    void rejectsDamagedAndNewerBytes() {
        byte[] bytes = material(CellFormat.RANDOMIZED, Family.INTEGER, "store").serialize();
        for (int length = 0; length <= bytes.length + 1; length += length == bytes.length - 1 ? 2 : 1) {
            byte[] resized = Arrays.copyOf(bytes, length);
            assertThatThrownBy(() -> KeyMaterial.parse(resized)).isInstanceOf(IllegalArgumentException.class);
        }
        bytes[0] = 3;
        assertThatThrownBy(() -> KeyMaterial.parse(bytes)).hasMessageContaining("newer");
    }

    @Test
    void extendingKeepsWhatTheKeyHad() {
        KeyMaterial key = material(CellFormat.DETERMINISTIC, Family.INTEGER, "equality, sum");
        Cells before = cells(key, SqlType.BIGINT);
        Cells after = cells(
                KeyMaterial.parse(key.extendedFor(Label.of(Capability.PRODUCT)).serialize()), SqlType.BIGINT);
        assertThat(seal(after, Facet.CELL, NUMBER)).isEqualTo(seal(before, Facet.CELL, NUMBER));
        assertThat(after.openSum(seal(before, Facet.SUM, NUMBER))).contains(BigDecimal.valueOf(42));
        assertThat(after.parameter(Facet.PRODUCT, Keys.VALUES)).isNotEmpty();
        assertThatThrownBy(() -> key.extendedFor(LabelParser.parse("sum, strength=128")))
                .isInstanceOf(SqlException.class);
    }

    @Test
    void servesOnlyLabelsWhoseOptionsItMeets() {
        KeyMaterial key = material(CellFormat.RANDOMIZED, Family.TEXT, "store, cipher=ctr, sign=ecdsa, strength=192");
        assertThat(key.serves(LabelParser.parse("store, cipher=ctr, sign=ecdsa")))
                .isTrue();
        for (String other :
                List.of("sign=ecdsa", "cipher=ctr", "cipher=ctr, sign=rsa", "cipher=ctr, sign=ecdsa, strength=256")) {
            assertThatThrownBy(() -> key.extendedFor(LabelParser.parse("store, " + other)))
                    .isInstanceOfSatisfying(
                            SqlException.class,
                            error -> assertThat(error.state()).isEqualTo("22023"));
        }
    }

    /** Bytes that version 1 wrote. If this fails, stored data has become unreadable or no longer matches. */
    @ParameterizedTest
    @CsvFileSource(resources = "/cells-version-1.csv")
    void theStoredFormatsHaveNotChanged(String key, Facet facet, String type, String text, String stored) {
        SqlType sqlType = SqlType.of(Integer.parseInt(type));
        KeyMaterial material = KeyMaterial.parse(HexFormat.of().parseHex(key));
        Cells cells = cells(material, sqlType);
        Datum value = Keys.value(text, sqlType);
        byte[] bytes = HexFormat.of().parseHex(stored);
        if (facet == Facet.CELL || facet == Facet.WRITTEN) {
            assertThat(cells.open(bytes, sqlType)).isEqualTo(value);
        }
        if (facet != Facet.WRITTEN
                && (facet != Facet.CELL || material.key().format().isComparable())) {
            assertThat(seal(cells, facet, value)).isEqualTo(bytes);
        }
    }
}
