package dev.blindfold.server.cell;

import static dev.blindfold.server.cell.Keys.VALUES;
import static dev.blindfold.server.cell.Keys.assertDamaged;
import static dev.blindfold.server.cell.Keys.cells;
import static dev.blindfold.server.cell.Keys.material;
import static dev.blindfold.server.cell.Keys.seal;
import static dev.blindfold.server.cell.Keys.text;
import static dev.blindfold.server.cell.Keys.value;
import static dev.blindfold.sql.catalog.Facet.CELL;
import static dev.blindfold.sql.catalog.Facet.WRITTEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CellsTest {
    private static final SqlType CHAR_5 = new SqlType(SqlType.CHAR.oid(), 5 + 4);

    /** Each in ascending order. */
    private static final Map<SqlType, List<String>> SAMPLES = Map.of(
            SqlType.BIGINT, List.of("-9223372036854775808", "-1", "0", "1", "255", "256", "9223372036854775807"),
            SqlType.NUMERIC,
                    List.of("-Infinity", "-1000000000000", "-0.01", "0", "0.0001", "7.5", "123456789012.3456", "NaN"),
            SqlType.DOUBLE, List.of("-Infinity", "-1.5", "0", "1e-300", "2", "Infinity", "NaN"),
            SqlType.BOOLEAN, List.of("f", "t"),
            SqlType.DATE, List.of("-infinity", "1999-12-31", "2000-01-01", "infinity"),
            SqlType.TEXT, List.of("", "a", "a ", "ab", "b".repeat(237), "b".repeat(238), "b".repeat(300), "é"),
            SqlType.BYTEA, List.of("\\x", "\\x00", "\\x0000", "\\x01", "\\xff"));

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "SPLICED")
    void cellsOpenAndLeakOnlyWhatTheirFormatSays(CellFormat format) {
        SAMPLES.forEach((type, samples) -> {
            Cells cells = cells(format, type, "store");
            List<byte[]> sealed = new ArrayList<>();
            for (String sample : samples) {
                Datum value = value(sample, type);
                byte[] cell = seal(cells, CELL, value);
                byte[] written = seal(cells, WRITTEN, value);
                assertThat(cell).startsWith(CellHeader.of(7));
                assertThat(Arrays.equals(cell, seal(cells, CELL, value))).isEqualTo(format.isComparable());
                assertThat(written).isNotEqualTo(seal(cells, WRITTEN, value));
                assertThat(cells.open(written, type)).isEqualTo(value);
                if (!type.is(SqlType.NUMERIC)) {
                    assertThat(cells.open(cell, type)).isEqualTo(value);
                }
                sealed.add(cell);
            }
            if (format.isOrdered()) {
                assertThat(sealed).isSortedAccordingTo(Arrays::compareUnsigned);
            }
            if (!type.is(SqlType.TEXT) && !type.is(SqlType.BYTEA)) {
                assertThat(sealed.stream().map(cell -> cell.length).distinct())
                        .as("lengths of %s", samples)
                        .hasSize(1);
            }
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"RANDOMIZED", "DETERMINISTIC"})
    void shortTextsLookAlike(CellFormat format) {
        Cells cells = cells(format, SqlType.TEXT, "store");
        assertThat(seal(cells, CELL, Datums.ofText("no")))
                .hasSameSizeAs(seal(cells, CELL, Datums.ofText("fifteen letters")));
    }

    @ParameterizedTest
    @CsvSource({
        "RANDOMIZED, store", "RANDOMIZED, 'store, cipher=ctr, strength=128'",
                "RANDOMIZED, 'store, cipher=cbc, strength=192'",
        "RANDOMIZED, 'store, cipher=cpcbc'", "RANDOMIZED, 'store, sign=ecdsa'", "RANDOMIZED, 'store, sign=rsa'",
        "DETERMINISTIC, equality", "ORDERED, order", "ORDERED_BOLDYREVA, 'order, ope=boldyreva'"
    })
    void everyChangeGivesTheSameError(CellFormat format, String label) {
        Cells cells = cells(format, SqlType.TEXT, label);
        for (int length : format.isOrdered() ? new int[] {3, 260} : new int[] {3}) {
            Datum value = Datums.ofText("x".repeat(length));
            byte[] cell = seal(cells, CELL, value);
            for (int at = 0; at < cell.length; at++) {
                int end = at;
                byte[] changed = cell.clone();
                changed[at] ^= (byte) (1 << (at % 8));
                assertDamaged(() -> cells.open(changed, SqlType.TEXT));
                assertDamaged(() -> cells.open(Arrays.copyOf(cell, end), SqlType.TEXT));
            }
            assertDamaged(() -> cells.open(Arrays.copyOf(cell, cell.length + 1), SqlType.TEXT));
            assertDamaged(() -> cells(format, SqlType.TEXT, label).open(cell, SqlType.TEXT));
            assertThat(cells.open(cell, SqlType.TEXT)).isEqualTo(value);
        }
    }

    @Test
    void anOrderedCellHasOneSpellingOfItsLength() {
        Cells cells = cells(CellFormat.ORDERED, SqlType.BIGINT, "order");
        byte[] cell = seal(cells, CELL, Datums.ofBigint(1));
        byte[] respelled = ByteBuffer.allocate(cell.length + 4)
                .put(cell, 0, cell.length - 1)
                .putInt(cell[cell.length - 1])
                .put((byte) 0xff)
                .array();
        assertDamaged(() -> cells.open(respelled, SqlType.BIGINT));
    }

    @Test
    void aRandomizedCellOpensAsAnyTypeOfItsFamily() {
        assertThat(copied(Family.INTEGER, "-7", SqlType.SMALLINT, SqlType.BIGINT))
                .isEqualTo("-7");
        assertThat(copied(Family.NUMERIC, "7", SqlType.INTEGER, Numerics.type(6, 2)))
                .isEqualTo("7.00");
        assertThat(copied(Family.NUMERIC, "7.5", Numerics.type(6, 2), SqlType.NUMERIC))
                .isEqualTo("7.50");
        assertThat(copied(Family.NUMERIC, "7.5", Numerics.type(6, 1), Numerics.type(9, 3)))
                .isEqualTo("7.500");
        assertThat(copied(Family.NUMERIC, "7.0", SqlType.NUMERIC, SqlType.INTEGER))
                .isEqualTo("7");
        assertThat(copied(Family.FLOAT, "-0", SqlType.REAL, SqlType.DOUBLE)).isEqualTo("-0");
        assertThat(copied(Family.FLOAT, "0.1", SqlType.REAL, SqlType.REAL)).isEqualTo("0.1");
        assertThat(copied(Family.TEXT, "ab", CHAR_5, SqlType.TEXT)).isEqualTo("ab");
        assertThat(copied(Family.TEXT, "ab", CHAR_5, SqlType.CHAR)).isEqualTo("ab   ");
        assertThat(copied(Family.TEXT, "ab", SqlType.VARCHAR, CHAR_5)).isEqualTo("ab   ");
        assertThat(copied(Family.TEXT, "ab ", SqlType.VARCHAR, SqlType.TEXT)).isEqualTo("ab ");
    }

    private static String copied(Family family, String text, SqlType from, SqlType to) {
        KeyMaterial key = material(CellFormat.RANDOMIZED, family, "store");
        return text(cells(key, to).open(seal(cells(key, from), CELL, value(text, from)), to));
    }

    @Test
    void equalValuesShareACellAndKeepTheirSpelling() {
        Cells cells = cells(CellFormat.ORDERED, SqlType.NUMERIC, "order");
        Datum longer = value("7.00", SqlType.NUMERIC);
        assertThat(seal(cells, CELL, longer)).isEqualTo(seal(cells, CELL, Datums.ofInteger(7)));
        assertThat(text(cells.open(seal(cells, WRITTEN, longer), SqlType.NUMERIC)))
                .isEqualTo("7.00");
    }

    @ParameterizedTest
    @EnumSource(names = {"DETERMINISTIC", "ORDERED", "ORDERED_BOLDYREVA"})
    void aProbeComparesAsItsConstant(CellFormat format) {
        Cells cells = cells(format, SqlType.BIGINT, "equality");
        for (String constant : List.of("-1e30", "-2.5", "-2", "0.001", "2", "2.5", "9223372036854775807", "1e30")) {
            byte[] probe = cells.probe(value(constant, SqlType.NUMERIC), SqlType.BIGINT, VALUES);
            for (long stored : new long[] {Long.MIN_VALUE, -3, -2, 0, 1, 2, 3, Long.MAX_VALUE}) {
                int expected = new BigDecimal(constant).compareTo(BigDecimal.valueOf(stored));
                int found = Integer.signum(Arrays.compareUnsigned(probe, seal(cells, CELL, Datums.ofBigint(stored))));
                assertThat(format.isOrdered() ? found : Math.abs(found))
                        .as("%s against %d", constant, stored)
                        .isEqualTo(format.isOrdered() ? expected : Math.abs(expected));
            }
        }
    }

    @Test
    void foldedTextMatchesItsCompanion() {
        Cells cells = cells(CellFormat.RANDOMIZED, CHAR_5, "nocase");
        Map<Facet, byte[]> sealed = cells.seal(value("aB", CHAR_5), Set.of(Facet.LOWER, Facet.UPPER), VALUES);
        assertThat(sealed.get(Facet.LOWER))
                .isEqualTo(cells.sought(Facet.LOWER, Datums.ofText("ab"), Keys.VALUES))
                .isNotEqualTo(cells.sought(Facet.UPPER, Datums.ofText("ab"), Keys.VALUES));
        assertThat(sealed.get(Facet.UPPER)).isEqualTo(cells.sought(Facet.UPPER, Datums.ofText("AB"), Keys.VALUES));
    }

    @Test
    void sumsAndProductsOpenAtTheColumnsScale() {
        SqlType type = Numerics.type(8, 2);
        Cells cells = cells(CellFormat.RANDOMIZED, type, "sum, product");
        Set<Facet> facets = Set.of(Facet.SUM, Facet.PRODUCT, Facet.TALLY);
        Map<Facet, byte[]> number = cells.seal(value("-12.5", type), facets, VALUES);
        Map<Facet, byte[]> nan = cells.seal(value("NaN", type), facets, VALUES);
        assertThat(cells.openSum(number.get(Facet.SUM))).contains(new BigDecimal("-12.50"));
        assertThat(cells.openSum(nan.get(Facet.SUM))).isEmpty();
        assertThat(text(cells.openProduct(number.get(Facet.PRODUCT), number.get(Facet.TALLY))))
                .isEqualTo("-12.50");
        assertThat(cells.openProduct(nan.get(Facet.PRODUCT), nan.get(Facet.TALLY)))
                .isEqualTo(Numerics.NAN);
        assertDamaged(() -> cells.openSum(number.get(Facet.TALLY)));
        assertDamaged(() -> cells.openProduct(nan.get(Facet.PRODUCT), number.get(Facet.TALLY)));
    }
}
