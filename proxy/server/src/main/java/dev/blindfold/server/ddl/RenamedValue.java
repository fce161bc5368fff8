package dev.blindfold.server.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An enum's value that has a new name. Cells, defaults and checks hold the name, where PostgreSQL holds an OID. */
record RenamedValue(SchemaWork work, SqlType type, String from, String to) {
    private static final String SHAPE = """
            SELECT typtype, typbasetype, typelem, ARRAY(SELECT type FROM blindfold.declared_fields(typrelid))
            FROM pg_type WHERE oid = $1""";

    private static final Pattern CONSTANT =
            Pattern.compile("('(?:[^']|'')*+')(?:::((?:\"[^\"]*\"|[\\w$.])++(?:\\[])?))?");

    private static final Pattern ELEMENT = Pattern.compile("(?<=[{,])(?:\"(?:[^\"\\\\]|\\\\.)*+\"|[^{},\"]++)(?=[,}])");

    /** An expression of the entry's, with the new name. The default of an enum column has no cast. */
    String inRule(String printed, EncryptedColumn entry) {
        return entry.type().is(type) && Printer.quote(from).equals(printed) && printed.equals(entry.defaultSql())
                ? Printer.quote(to)
                : inText(printed, entry);
    }

    private String inText(String printed, EncryptedColumn entry) {
        return CONSTANT.matcher(printed).replaceAll(constant -> {
            String spelling = constant.group(2);
            SqlType of = spelling == null || !spelling.contains(".")
                    ? SqlType.TEXT
                    : work.context().catalog().type(spelling).orElse(SqlType.TEXT);
            if (of.is(type) && constant.group(1).equals(Printer.quote(from))) {
                return Matcher.quoteReplacement(Printer.quote(to) + "::" + spelling);
            }
            if (work.context()
                    .catalog()
                    .userTypes()
                    .elementOf(of)
                    .filter(type::is)
                    .isPresent()) {
                return Matcher.quoteReplacement(inArray(constant.group(1)) + "::" + spelling);
            }
            if (!of.is(type) && constant.group(1).contains(from.replace("'", "''")) && inValues(of, entry) != null) {
                throw SqlException.refusal(
                        "cannot rename an enum's value that the default, a check or a generated column of encrypted column "
                                + entry.name() + " has inside a quoted row",
                        "Drop that, and add it again afterwards.");
            }
            return Matcher.quoteReplacement(constant.group());
        });
    }

    private String inArray(String constant) {
        String old = asElement(from);
        return ELEMENT.matcher(constant)
                .replaceAll(it -> Matcher.quoteReplacement(it.group().equals(old) ? asElement(to) : it.group()));
    }

    /** As PostgreSQL prints it in a quoted array. */
    private String asElement(String label) {
        String array = work.texts("SELECT ARRAY[$1::text]::text", label).getFirst();
        return array.substring(1, array.length() - 1).replace("'", "''");
    }

    /** What becomes of a type's values, in binary; null if they cannot hold the enum. */
    @Nullable
    UnaryOperator<byte[]> inValues(SqlType holder, EncryptedColumn entry) {
        if (holder.is(type)) {
            return value -> Arrays.equals(value, from.getBytes(UTF_8)) ? to.getBytes(UTF_8) : value;
        }
        if (BuiltinTypes.isBuiltin(holder)) {
            return null;
        }
        Row shape = work.query(SHAPE, SchemaWork.oid(holder.oid())).getFirst();
        return switch (shape.text(0)) {
            case "d" -> inValues(SqlType.of(shape.integer(1)), entry);
            case "b" ->
                shape.integer(2) == 0
                        ? null
                        : Lists.ifPresent(inValues(SqlType.of(shape.integer(2)), entry), RenamedValue::inElements);
            case "c" -> {
                List<@Nullable UnaryOperator<byte[]>> fields = new ArrayList<>();
                ArrayText.names(shape.text(3))
                        .forEach(oid -> fields.add(inValues(SqlType.of(Integer.parseUnsignedInt(oid)), entry)));
                yield fields.stream().allMatch(Objects::isNull) ? null : inFields(fields);
            }
            case "r", "m" -> {
                int bound = work.query(
                                "SELECT rngsubtype FROM pg_range WHERE $1::oid IN (rngtypid, rngmultitypid)",
                                SchemaWork.oid(holder.oid()))
                        .getFirst()
                        .integer(0);
                if (inValues(SqlType.of(bound), entry) != null) {
                    throw SqlException.refusal(
                            "cannot rename a value of an enum that encrypted column " + entry.name() + " has ranges of",
                            "Remove the column's label first.");
                }
                yield null;
            }
            default -> null;
        };
    }

    private static UnaryOperator<byte[]> inElements(UnaryOperator<byte[]> element) {
        return array -> {
            ByteBuffer in = ByteBuffer.wrap(array);
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            out.writeBytes(take(in, Integer.BYTES * (3 + 2 * in.getInt(0))));
            while (in.hasRemaining()) {
                copyPart(in, element, out);
            }
            return out.toByteArray();
        };
    }

    private static UnaryOperator<byte[]> inFields(List<@Nullable UnaryOperator<byte[]>> fields) {
        return row -> {
            ByteBuffer in = ByteBuffer.wrap(row);
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            out.writeBytes(take(in, Integer.BYTES));
            for (UnaryOperator<byte[]> field : fields) {
                out.writeBytes(take(in, Integer.BYTES));
                copyPart(in, field == null ? UnaryOperator.identity() : field, out);
            }
            return out.toByteArray();
        };
    }

    private static void copyPart(ByteBuffer in, UnaryOperator<byte[]> change, ByteArrayOutputStream out) {
        int length = in.getInt();
        byte[] part = length < 0 ? new byte[0] : change.apply(take(in, length));
        out.writeBytes(ByteBuffer.allocate(Integer.BYTES)
                .putInt(length < 0 ? length : part.length)
                .array());
        out.writeBytes(part);
    }

    private static byte[] take(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }
}
