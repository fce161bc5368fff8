package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.sql.plan.SimpleRows;
import dev.blindfold.sql.plan.SimpleRows.Operation;
import dev.blindfold.sql.plan.SimpleRows.Term;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Utf8;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes {@link SimpleRows} in the proxy. It evaluates every part for every row, even where PostgreSQL would skip one, so
 * it meets any error that PostgreSQL could. It then gives up, and the finishing database decides.
 */
final class SimpleRun {
    /** For more, a round trip is little beside the work. */
    private static final long MOST_BYTES = 64 << 10;

    private static final int MOST_PLACES = 100;

    private static final class Unsure extends RuntimeException {
        Unsure() {
            super(null, null, false, false);
        }
    }

    private final SimpleRows plan;
    private final Values values;
    private final List<Row> rows = new ArrayList<>();
    private final List<@Nullable Datum> arguments = new ArrayList<>();
    private long bytes;

    SimpleRun(SimpleRows plan, Values values) {
        this.plan = plan;
        this.values = values;
    }

    void add(Row fetched) {
        bytes += RowSpool.weight(fetched);
        if (bytes > MOST_BYTES) {
            rows.clear();
        } else {
            rows.add(fetched);
        }
    }

    /** The statement's rows, or null if the finishing database has to compute them. */
    @Nullable
    List<Row> answer(List<Parameter> given, Formats formats) {
        if (bytes > MOST_BYTES || !Lists.map(given, Parameter::type).equals(plan.arguments())) {
            return null;
        }
        try {
            given.forEach(argument -> arguments.add(Lists.ifPresent(
                    argument.bytes(),
                    raw -> argument.binary()
                            ? values.receive(raw, argument.type())
                            : values.parse(raw, argument.type()))));
            List<Row> answer = new ArrayList<>();
            for (Row row : rows) {
                Row computed = outputs(row, formats);
                if (plan.filter() == null || isTrue(evaluate(plan.filter(), row))) {
                    answer.add(computed);
                }
            }
            if (rows.isEmpty()) {
                // PostgreSQL computes the constant parts even then.
                Stream.concat(plan.outputs().stream(), Stream.ofNullable(plan.filter()))
                        .forEach(term -> evaluate(term, null));
            }
            return answer;
        } catch (Unsure | ArithmeticException _) {
            return null;
        } catch (SqlException e) {
            if (e.state().startsWith("22")) {
                return null;
            }
            throw e;
        }
    }

    private Row outputs(Row row, Formats formats) {
        List<byte @Nullable []> outputs = new ArrayList<>(plan.outputs().size());
        for (Term term : plan.outputs()) {
            Datum value = evaluate(term, row);
            boolean binary = formats.isBinary(outputs.size());
            require(binary || Family.of(term.type()) != Family.OPAQUE);
            outputs.add(value == null ? null : binary ? value.bytes() : values.print(value));
        }
        return new Row(outputs);
    }

    private @Nullable Datum evaluate(Term term, @Nullable Row row) {
        return switch (term) {
            case SimpleRows.Fetched it ->
                row == null ? null : Lists.ifPresent(row.raw(it.column()), raw -> new Datum(it.type(), raw));
            case SimpleRows.Argument it -> arguments.get(it.index());
            case SimpleRows.Constant it ->
                Lists.ifPresent(it.text(), text -> values.parse(text.getBytes(UTF_8), it.type()));
            case SimpleRows.Applied it -> {
                List<@Nullable Datum> operands = new ArrayList<>(it.operands().size());
                it.operands().forEach(operand -> operands.add(evaluate(operand, row)));
                List<Datum> present = new ArrayList<>(operands.size());
                for (Datum operand : operands) {
                    if (operand != null) {
                        present.add(operand);
                    }
                }
                yield !it.operation().isStrict()
                        ? lenient(it.operation(), operands, present)
                        : present.size() < operands.size() ? null : strict(it.operation(), present, it.type());
            }
        };
    }

    private Datum strict(Operation operation, List<Datum> operands, SqlType type) {
        Datum first = operands.getFirst();
        Datum last = operands.getLast();
        return switch (operation) {
            case CAST -> values.cast(first, type, Values.Coercion.EXPLICIT);
            case ADD -> number(decimal(first).add(decimal(last)), type);
            case SUBTRACT -> number(decimal(first).subtract(decimal(last)), type);
            case MULTIPLY -> number(decimal(first).multiply(decimal(last)), type);
            case DIVIDE ->
                number(
                        type.is(SqlType.NUMERIC)
                                ? Numerics.divide(decimal(first), decimal(last))
                                : decimal(first).divide(decimal(last), 0, RoundingMode.DOWN),
                        type);
            case REMAINDER -> {
                BigDecimal dividend = decimal(first);
                BigDecimal divisor = decimal(last);
                yield number(dividend.remainder(divisor).setScale(Math.max(dividend.scale(), divisor.scale())), type);
            }
            case NEGATE -> number(decimal(first).negate(), type);
            case ABS -> number(decimal(first).abs(), type);
            case ROUND -> {
                int places = (int) Datums.toLong(last);
                require(places >= -MOST_PLACES && places <= MOST_PLACES);
                yield number(
                        decimal(first).setScale(places, RoundingMode.HALF_UP).setScale(Math.max(0, places)), type);
            }
            // A database's own collation is always deterministic.
            case EQUAL ->
                Datums.ofBoolean(
                        first.type().is(SqlType.NUMERIC)
                                ? decimal(first).compareTo(decimal(last)) == 0
                                : Arrays.equals(first.bytes(), last.bytes()));
            case LESS -> Datums.ofBoolean(decimal(first).compareTo(decimal(last)) < 0);
            case NOT -> Datums.ofBoolean(!isTrue(first));
            case JOIN -> joined(operands);
            case UPPER -> values.upper(ascii(first), values.defaultCollation());
            case LOWER -> values.lower(ascii(first), values.defaultCollation());
            case LENGTH -> Datums.ofInteger((int) length(first));
            case LEFT -> part(first, 0, Datums.toLong(last) + (Datums.toLong(last) < 0 ? length(first) : 0));
            case RIGHT -> {
                long count = Datums.toLong(last);
                // Negating the least integer overflows in PostgreSQL.
                require(count != Integer.MIN_VALUE);
                yield part(first, count < 0 ? -count : length(first) - count, Long.MAX_VALUE);
            }
            case SUBSTRING -> {
                long from = Datums.toLong(operands.get(1)) - 1;
                long count = operands.size() > 2 ? Datums.toLong(last) : 1L << 40;
                require(count >= 0);
                yield part(first, from, from + count);
            }
            case TRIM -> trimmed(first.bytes());
            case COALESCE, GREATEST, LEAST, CONCAT, IS_NULL, AND, OR, CASE ->
                throw new IllegalArgumentException(operation.name());
        };
    }

    private static @Nullable Datum lenient(Operation operation, List<@Nullable Datum> operands, List<Datum> present) {
        return switch (operation) {
            case COALESCE -> present.isEmpty() ? null : present.getFirst();
            case GREATEST, LEAST -> {
                Datum best = null;
                for (Datum each : present) {
                    int order = decimal(each).compareTo(decimal(best == null ? each : best));
                    best = best == null || (operation == Operation.GREATEST ? order > 0 : order < 0) ? each : best;
                }
                yield best;
            }
            case CONCAT -> joined(present);
            case IS_NULL -> Datums.ofBoolean(present.isEmpty());
            case AND, OR -> {
                boolean decisive = operation == Operation.OR;
                if (present.stream().anyMatch(it -> isTrue(it) == decisive)) {
                    yield Datums.ofBoolean(decisive);
                }
                yield present.size() < operands.size() ? null : Datums.ofBoolean(!decisive);
            }
            case CASE -> {
                int at = 0;
                while (at < operands.size() - 1 && !isTrue(operands.get(at))) {
                    at += 2;
                }
                yield operands.get(Math.min(at + 1, operands.size() - 1));
            }
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    /** Throws if it does not fit the type. */
    private Datum number(BigDecimal result, SqlType type) {
        require(result.scale() <= MOST_PLACES);
        return type.is(SqlType.NUMERIC)
                ? Numerics.of(result)
                : values.cast(Datums.ofBigint(result.longValueExact()), type, Values.Coercion.EXPLICIT);
    }

    private static BigDecimal decimal(Datum number) {
        return Numerics.toDecimal(number).orElseThrow(Unsure::new);
    }

    private static boolean isTrue(@Nullable Datum truth) {
        return truth != null && Datums.toBoolean(truth);
    }

    /** The case of other letters depends on the locale. */
    private static Datum ascii(Datum text) {
        require(Utf8.isAscii(text.bytes()));
        return text;
    }

    private static Datum joined(List<Datum> texts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        texts.forEach(text -> joined.writeBytes(text.bytes()));
        require(joined.size() <= MOST_BYTES);
        return new Datum(SqlType.TEXT, joined.toByteArray());
    }

    private static long length(Datum text) {
        return Datums.text(text).codePoints().count();
    }

    /** The characters between two positions from 0, either of which may lie outside the text. */
    private static Datum part(Datum text, long from, long to) {
        int[] characters = Datums.text(text).codePoints().toArray();
        int start = Math.clamp(from, 0, characters.length);
        return Datums.ofText(new String(characters, start, Math.clamp(to, start, characters.length) - start));
    }

    private static Datum trimmed(byte[] text) {
        int start = 0;
        while (start < text.length && text[start] == ' ') {
            start++;
        }
        return new Datum(SqlType.TEXT, Utf8.withoutPadding(Arrays.copyOfRange(text, start, text.length)));
    }

    private static void require(boolean sure) {
        if (!sure) {
            throw new Unsure();
        }
    }
}
