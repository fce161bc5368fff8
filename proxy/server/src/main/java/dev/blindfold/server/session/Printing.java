package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.Family;
import dev.blindfold.values.Settings;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** PostgreSQL prints a value under the settings of the moment when it sends the row. The proxy may print it earlier. */
final class Printing {
    private Printing() {}

    /**
     * Call before a plan runs, and run the result after it. That refuses a statement which has itself changed how the
     * proxy should have printed its rows.
     */
    static Runnable guard(ClientState state, Planned planned, Formats formats) {
        if (!printsBySettings(planned, formats)) {
            return () -> {};
        }
        Settings before = state.settings();
        return () -> {
            List<String> changed = before.differences(state.settings(), Settings.PRINTING);
            if (!changed.isEmpty()) {
                throw SqlException.refusal(
                        "a statement that returns encrypted values cannot also change " + changed.getFirst(),
                        "Change the setting in a statement of its own.");
            }
        };
    }

    /** Prints again, under the session's settings, a row that was printed under earlier ones. */
    static UnaryOperator<Row> again(
            ClientState state, Settings earlier, List<Description.Field> fields, Formats formats) {
        List<String> changed = earlier.differences(state.settings(), Settings.PRINTING);
        if (changed.isEmpty()) {
            return UnaryOperator.identity();
        }
        int[] columns = IntStream.range(0, fields.size())
                .filter(i ->
                        !formats.isBinary(i) && dependsOnSettings(fields.get(i).type()))
                .toArray();
        boolean lossless =
                earlier.get("DateStyle").startsWith("ISO") && Integer.parseInt(earlier.get("extra_float_digits")) > 0;
        if (IntStream.of(columns)
                .anyMatch(
                        i -> !lossless || !BuiltinTypes.isPortable(fields.get(i).type()))) {
            throw SqlException.refusal(
                    "a portal that is finished outside the database cannot follow this change of " + changed.getFirst(),
                    "Change the setting before the portal is opened, or use DECLARE.");
        }
        Values reader = state.finisher().values(earlier);
        Values printer = state.values();
        return row -> {
            for (int i : columns) {
                byte[] text = row.raw(i);
                row.values()
                        .set(
                                i,
                                text == null
                                        ? null
                                        : printer.print(
                                                reader.parse(text, fields.get(i).type())));
            }
            return row;
        };
    }

    private static boolean printsBySettings(Planned planned, Formats formats) {
        if (planned.plan() instanceof Plan.Direct direct) {
            return anyInText(
                    direct.outputs().size(),
                    formats,
                    i -> direct.outputs()
                            .get(i)
                            .filter(it -> dependsOnSettings(it.type()))
                            .isPresent());
        }
        return anyInText(
                planned.fields().size(),
                formats,
                i -> dependsOnSettings(planned.fields().get(i).type()));
    }

    private static boolean anyInText(int count, Formats formats, IntPredicate test) {
        for (int i = 0; i < count && formats.fits(count); i++) {
            if (!formats.isBinary(i) && test.test(i)) {
                return true;
            }
        }
        return false;
    }

    private static boolean dependsOnSettings(SqlType type) {
        return switch (Family.of(BuiltinTypes.elementOf(type).orElse(type))) {
            case INTEGER, NUMERIC, BOOLEAN, TEXT, UUID, TIME -> false;
            case FLOAT, BYTEA, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, INET, ENUM, OPAQUE -> true;
        };
    }
}
