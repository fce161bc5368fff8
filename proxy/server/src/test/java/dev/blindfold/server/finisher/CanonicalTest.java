package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Checks encodings, sort keys and comparisons against the order that plain PostgreSQL gives. */
class CanonicalTest {
    private final Reference plain = new Reference();
    private final Random random = new Random(11);

    @AfterEach
    void disconnect() {
        plain.close();
    }

    @Test
    void cellsCompareWithConstantsAndWithEachOtherAsValuesDo() {
        plain.set("TimeZone", "America/New_York");
        Values values = plain.finishingDatabase().newFinisher().values(plain.settings());
        Map<SqlType, List<Datum>> samples = scalars(values);
        int pairs = 0;
        for (List<Datum> column : samples.values()) {
            for (List<Datum> constants : samples.values()) {
                if (Comparison.isExact(
                        column.getFirst().type(), constants.getFirst().type())) {
                    compareAll(column, constants, values);
                    pairs++;
                }
            }
        }
        assertThat(pairs).isGreaterThan(80);
    }

    @Test
    void decodingRestoresWhatTheColumnHeld() {
        Values values = plain.finishingDatabase().newFinisher().values(plain.settings());
        scalars(values).forEach((type, sample) -> {
            Family family = Family.of(type);
            for (Family key : family == Family.INTEGER ? List.of(family, Family.NUMERIC) : List.of(family)) {
                for (Datum value : sample) {
                    byte[] canonical = Canonical.encode(value, key);
                    Datum decoded = Canonical.decode(canonical, key, type);
                    assertThat(Canonical.encode(decoded, key)).isEqualTo(canonical);
                    if (!Family.hasManySpellings(type)) {
                        assertThat(decoded).isEqualTo(value);
                    }
                }
            }
        });
    }

    @Test
    void storedFormatsDoNotChange() {
        Datum price = Numerics.of(new BigDecimal("-12345.60"));
        HexFormat hex = HexFormat.of();
        assertThat(hex.formatHex(Canonical.encode(price, Family.NUMERIC)))
                .isEqualTo("400001" + "000109291770" + "00".repeat(18));
        assertThat(Canonical.sortKey(price, Family.NUMERIC, Collation.C))
                .isEqualTo(ByteBuffer.allocate(8)
                        .putLong(~(0xc3L << 56 | 1234560000000000L << 1))
                        .array());
        assertThat(hex.formatHex(Canonical.encode(Datums.ofInteger(-2), Family.INTEGER)))
                .isEqualTo("fffffffffffffffe");
        assertThat(hex.formatHex(Canonical.sortKey(Datums.ofInteger(-2), Family.INTEGER, Collation.C)))
                .isEqualTo("7ffffffffffffffe");
        assertThat(hex.formatHex(Canonical.sortKey(Datums.ofText("a"), Family.TEXT, Collation.C)))
                .isEqualTo("6100");
        assertThat(hex.formatHex(Canonical.sortKey(Datums.ofBytea(new byte[] {0, -1}), Family.BYTEA, Collation.C)))
                .isEqualTo("807fc0");
    }

    @Test
    void dividesAsPostgresDoes() {
        for (int i = 0; i < 300; i++) {
            BigDecimal dividend = new BigDecimal(new BigInteger(random.nextInt(120), random), random.nextInt(25));
            BigDecimal divisor = BigDecimal.valueOf(
                    (1 + random.nextLong(1L << random.nextInt(40))) * (i % 2 * 2 - 1), random.nextInt(6));
            assertThat(Numerics.of(Numerics.divide(dividend, divisor)).bytes())
                    .isEqualTo(plain.value(Request.of("SELECT $1::numeric / $2::numeric", dividend, divisor)
                            .binary()));
        }
    }

    @Test
    void knowsTheBuiltinTypes() {
        // An aclitem grew from 12 bytes to 16 in PostgreSQL 16, and is never encrypted.
        String all = """
                SELECT oid, CASE typname WHEN 'aclitem' THEN 12 ELSE typlen END, typcollation <> 0, format_type(oid, NULL)
                FROM pg_type WHERE oid < 10000 AND typtype IN ('b', 'r', 'm')""";
        List<Row> known = plain.query(Request.of(all)).stream()
                .filter(row -> BuiltinTypes.isBuiltin(SqlType.of(row.integer(0))))
                .toList();
        assertThat(known).hasSizeGreaterThan(150);
        for (Row row : known) {
            SqlType type = SqlType.of(row.integer(0));
            assertThat(List.of(
                            BuiltinTypes.length(type), BuiltinTypes.isCollatable(type), BuiltinTypes.displayName(type)))
                    .isEqualTo(List.of(row.integer(1), row.flag(2), row.text(3)));
            assertThat(plain.type(BuiltinTypes.spelling(type))).isEqualTo(type);
        }
        for (String name : List.of(
                "numeric(5,-2)",
                "character(3)[]",
                "character varying(9)",
                "bit varying(4)",
                "time(2) with time zone",
                "timestamp(0) without time zone",
                "interval(3)",
                "interval year to month",
                "interval day to second(1)",
                "interval minute")) {
            SqlType type = plain.type(name);
            assertThat(BuiltinTypes.displayName(type)).isEqualTo(name);
            assertThat(plain.type(BuiltinTypes.spelling(type))).isEqualTo(type);
        }
    }

    @Test
    void whatAlwaysFitsIsAssignedUnchanged() {
        Values values = plain.finishingDatabase().newFinisher().values(plain.settings());
        Map<SqlType, List<Datum>> samples = scalars(values);
        samples.forEach((from, sample) -> samples.keySet().stream()
                .filter(to -> BuiltinTypes.alwaysFits(from, to))
                .forEach(to -> sample.forEach(
                        value -> assertThat(values.print(values.cast(value, to, Values.Coercion.ASSIGNMENT)))
                                .isEqualTo(values.print(value)))));
        assertThat(BuiltinTypes.alwaysFits(SqlType.INTEGER, Numerics.type(10, 0)))
                .isTrue();
        assertThat(BuiltinTypes.alwaysFits(SqlType.INTEGER, Numerics.type(12, 2)))
                .isFalse();
    }

    private Map<SqlType, List<Datum>> scalars(Values values) {
        Map<SqlType, List<Datum>> samples = new LinkedHashMap<>();
        for (String name : Spellings.BY_TYPE.keySet()) {
            SqlType type = plain.type(name);
            if (Family.of(type) != Family.OPAQUE) {
                samples.put(type, Spellings.valid(name, type, values));
            }
        }
        return samples;
    }

    private void compareAll(List<Datum> column, List<Datum> allConstants, Values values) {
        SqlType type = column.getFirst().type();
        Family family = Family.of(type);
        // A numeric too big for a double is an error in PostgreSQL too.
        List<Datum> constants = allConstants.stream()
                .filter(each -> !Reference.outcome(() -> place(Comparison.locate(each, type, family, values), family))
                        .equals("error 22003"))
                .toList();
        Iterator<Row> expected = plain.query(Request.of(
                        "SELECT (a > b)::int - (a < b)::int FROM unnest($1) WITH ORDINALITY x (a, i), unnest($2) WITH ORDINALITY y (b, j) ORDER BY i, j",
                        array(column),
                        array(constants)))
                .iterator();
        for (Datum value : column) {
            for (Datum constant : constants) {
                int order = expected.next().integer(0);
                Supplier<String> what = () -> type + " " + new String(values.print(value), UTF_8) + " against "
                        + constant + " " + new String(values.print(constant), UTF_8);
                byte[] probe = place(Comparison.locate(constant, type, family, values), family);
                assertThat(Integer.signum(Arrays.compareUnsigned(key(value, family), probe)))
                        .as(what)
                        .isEqualTo(order);
                if (Comparison.areComparable(type, constant.type())) {
                    Family shared = family == Family.of(constant.type()) ? family : Family.NUMERIC;
                    byte[] a = key(value, shared);
                    byte[] b = key(constant, shared);
                    int common = Math.min(a.length, b.length);
                    // The common length decides, so neither is a prefix of the other.
                    assertThat(Integer.signum(Arrays.compareUnsigned(a, 0, common, b, 0, common)))
                            .as(what)
                            .isEqualTo(order);
                    assertThat(Arrays.equals(Canonical.encode(value, shared), Canonical.encode(constant, shared)))
                            .as(what)
                            .isEqualTo(order == 0);
                }
            }
        }
    }

    private static byte[] place(Comparison.Location location, Family family) {
        return switch (location) {
            case Comparison.Exact(Datum value) -> key(value, family);
            case Comparison.JustAbove(Datum value) -> Arrays.copyOf(key(value, family), key(value, family).length + 1);
            case Comparison.BelowAll() -> new byte[0];
        };
    }

    private static byte[] key(Datum value, Family family) {
        return Canonical.sortKey(value, family, Reference.COLLATION);
    }

    private static Datum array(List<Datum> values) {
        List<byte @Nullable []> elements = new ArrayList<>();
        values.forEach(value -> elements.add(value.bytes()));
        return PgArrays.of(values.getFirst().type(), elements);
    }
}
