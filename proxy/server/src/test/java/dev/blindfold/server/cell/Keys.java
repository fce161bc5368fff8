package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.FastValues;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;

/** Keys and values for the tests of this package. */
final class Keys {
    /** The common types need no fallback, except for values that are out of range or oddly written. */
    static final Values VALUES = new FastValues(
            Settings.of(at -> switch (Settings.NAMES.get(at)) {
                case "DateStyle" -> "ISO, MDY";
                case "extra_float_digits" -> "1";
                case "bytea_output" -> "hex";
                default -> "on";
            }),
            null,
            UserTypes.NONE,
            (Values) Proxy.newProxyInstance(Keys.class.getClassLoader(), new Class<?>[] {Values.class}, (_, _, _) -> {
                throw SqlException.refusal("this value needs the finishing database", "Use a common one.");
            }));

    private Keys() {}

    static Cells cells(CellFormat format, SqlType type, String label) {
        return cells(material(format, Family.of(type), label), type);
    }

    static KeyMaterial material(CellFormat format, Family family, String label) {
        return KeyMaterial.generate(new KeyRef(7, format, family, Collation.C), LabelParser.parse(label));
    }

    static Cells cells(KeyMaterial material, SqlType type) {
        return material.cells(new EncryptedColumn(1, "t.c", type, Label.of(), material.key(), null, List.of(), null));
    }

    static Datum value(String text, SqlType type) {
        return VALUES.parse(text.getBytes(UTF_8), type);
    }

    static String text(Datum value) {
        return new String(VALUES.print(value), UTF_8);
    }

    static byte[] seal(Cells cells, Facet facet, Datum value) {
        return cells.seal(value, Set.of(facet), VALUES).get(facet);
    }

    static void assertDamaged(Runnable opening) {
        assertThatThrownBy(opening::run)
                .isInstanceOfSatisfying(
                        SqlException.class,
                        error -> assertThat(error.fields())
                                .isEqualTo(SqlException.corrupted("t.c").fields()));
    }
}
