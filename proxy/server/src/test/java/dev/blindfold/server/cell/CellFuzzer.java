package dev.blindfold.server.cell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A client's bytes are refused or come back from their cell unchanged, and no other cell opens. */
public final class CellFuzzer {
    private record Column(SqlType type, Cells cells) {}

    private static final List<Column> COLUMNS = Stream.of(
                    SqlType.TEXT,
                    SqlType.BYTEA,
                    SqlType.SMALLINT,
                    SqlType.BIGINT,
                    SqlType.NUMERIC,
                    SqlType.REAL,
                    SqlType.DOUBLE,
                    SqlType.BOOLEAN,
                    SqlType.UUID,
                    SqlType.DATE,
                    SqlType.TIME,
                    SqlType.TIMESTAMP,
                    SqlType.TIMESTAMPTZ)
            .flatMap(type -> Stream.of(
                    column(type, CellFormat.RANDOMIZED, "store"),
                    column(type, CellFormat.RANDOMIZED, "store, cipher=ctr"),
                    column(type, CellFormat.RANDOMIZED, "store, cipher=cbc"),
                    column(type, CellFormat.RANDOMIZED, "store, cipher=cpcbc, lanes=3"),
                    column(type, CellFormat.DETERMINISTIC, "equality"),
                    column(type, CellFormat.ORDERED, "order")))
            .toList();

    private CellFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length < 4) {
            return;
        }
        Column column = COLUMNS.get(Math.floorMod(input[0], COLUMNS.size()));
        byte[] body = Arrays.copyOfRange(input, 4, input.length);
        byte[] header = CellHeader.of(7);
        assertDamaged(
                column,
                ByteBuffer.allocate(header.length + body.length)
                        .put(header)
                        .put(body)
                        .array());

        Datum value;
        try {
            value = Keys.VALUES.receive(body, column.type());
        } catch (SqlException _) {
            return;
        }
        byte[] cell = Keys.seal(column.cells(), Facet.CELL, value);
        Datum opened = column.cells().open(cell, column.type());
        Family family = Family.of(column.type());
        assertThat(Canonical.encode(opened, family)).isEqualTo(Canonical.encode(value, family));

        int place = Math.floorMod(input[1] << 8 | (input[2] & 0xff), cell.length);
        assertDamaged(column, Arrays.copyOf(cell, place));
        cell[place] ^= input[3] == 0 ? 1 : input[3];
        assertDamaged(column, cell);
    }

    private static void assertDamaged(Column column, byte[] cell) {
        try {
            column.cells().open(cell, column.type());
            fail("a forged cell opened");
        } catch (SqlException e) {
            assertThat(e.state()).isEqualTo("XX001");
        }
    }

    private static Column column(SqlType type, CellFormat format, String label) {
        return new Column(type, Keys.cells(format, type, label));
    }
}
