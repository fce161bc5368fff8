package dev.blindfold.server.cell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What {@code total}, {@code bound} and {@code pad} store. The numbers were worked out apart from this code. */
class AuthenticatedFormatsTest {
    private static final HexFormat HEX = HexFormat.of();

    private final Cells cells = Keys.cells(
            KeyMaterial.parse(
                    HEX.parseHex(
                            "0100000007000a52414e444f4d495a45440007494e544547455200630001430001430100000100000347434d0000000100000020000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f000000")),
            SqlType.BIGINT);

    @Test
    void aStoredTotalOpens() {
        List<BigInteger> words = LongStream.of(1405677166725775971L, 1862092142713941135L, 474271134780293392L)
                .mapToObj(BigInteger::valueOf)
                .toList();
        assertThat(cells.openTotal(words, HEX.parseHex("00000000000000000000000000000000"), false))
                .contains(BigDecimal.valueOf(-7391234567890L));
    }

    @Test
    void aRowKeepsItsMac() {
        assertThat(cells.bind(new byte[] {1, 2}, Arrays.asList(Datums.ofInteger(7), null)))
                .isEqualTo(HEX.parseHex("6432f7548ac8d1a17260e89457c5afa6"));
    }

    @Test
    void aPaddedPayloadKeepsItsLayout() {
        Payload payload = new Payload(new KeyRef(7, CellFormat.DETERMINISTIC, Family.TEXT, Collation.C), 5);
        assertThat(payload.canonical(Datums.ofText("ab")))
                .isEqualTo(HEX.parseHex("c0" + "00000003" + "6162" + "000000"));
    }
}
