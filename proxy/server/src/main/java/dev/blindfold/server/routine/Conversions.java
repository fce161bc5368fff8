package dev.blindfold.server.routine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.planner.Tableless;
import dev.blindfold.sql.routine.Carriers;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.ClockWords;
import dev.blindfold.values.Datums;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads, prints and converts the values of variables. Each result is as secret as what it is made from. */
final class Conversions {
    private static final Set<String> NO_SUCH_CAST = Set.of(SqlState.DATATYPE_MISMATCH, SqlState.CANNOT_COERCE);

    private final Context context;
    private final Runner runner;
    private final Map<Integer, String> spellings = new HashMap<>();

    Conversions(Context context, Runner runner) {
        this.context = context;
        this.runner = runner;
    }

    /** Whether to ask for an output in binary. Only there does a record show its fields' types. */
    static boolean readsBinary(SqlType type) {
        return Value.Scalar.isBinary(type) || type.is(Code.RECORD);
    }

    Value nullOf(SqlType type) {
        if (type.is(Code.RECORD)) {
            return Value.Row.UNASSIGNED;
        }
        return relation(type)
                .<Value>map(relation -> nullRow(base(type), Callee.columnsOf(relation)))
                .orElseGet(() -> Value.Scalar.nullOf(base(type)));
    }

    Value.Row nullRow(SqlType type, List<Callee.Column> columns) {
        return new Value.Row(
                type, Lists.map(columns, Callee.Column::name), Lists.map(columns, it -> nullOf(it.type())), true);
    }

    /** From an output, in the format that {@link #readsBinary} asks for. */
    Value read(SqlType type, byte @Nullable [] bytes) {
        if (bytes == null) {
            return nullOf(type);
        }
        if (type.is(Code.RECORD)) {
            return record(ByteBuffer.wrap(bytes));
        }
        return relation(type).isPresent()
                ? printed(new String(bytes, UTF_8), type)
                : new Value.Scalar(type, bytes, null);
    }

    /** From a client's parameter. */
    Value receive(Parameter parameter, SqlType type) {
        byte[] bytes = parameter.bytes();
        if (bytes == null || !parameter.binary()) {
            return parse(bytes == null ? null : new String(bytes, UTF_8), type);
        }
        if (Value.Scalar.isBinary(base(type))) {
            return assign(Value.Scalar.of(context.values().receive(bytes, base(type))), type);
        }
        return type.is(Code.RECORD) || relation(type).isPresent()
                ? assign(record(ByteBuffer.wrap(bytes)), type)
                : runner.echo(type, parameter);
    }

    /** For a client. */
    byte @Nullable [] send(Value value, boolean binary) {
        String text =
                binary && value instanceof Value.Scalar it && Value.Scalar.isBinary(it.type()) ? null : text(value);
        if (value.isNull() || !binary || value.type().is(Code.VOID)) {
            return text == null ? null : text.getBytes(UTF_8);
        }
        if (value instanceof Value.Scalar it) {
            return text == null ? it.bytes() : runner.binary(it);
        }
        List<Value> fields = ((Value.Row) value).fields();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(Datums.ofInteger(fields.size()).bytes());
        for (Value field : fields) {
            byte[] bytes = send(field, true);
            out.writeBytes(Datums.ofInteger(field.type().oid()).bytes());
            out.writeBytes(Datums.ofInteger(bytes == null ? -1 : bytes.length).bytes());
            out.writeBytes(bytes == null ? new byte[0] : bytes);
        }
        return out.toByteArray();
    }

    @Nullable
    String text(Value value) {
        if (value.isNull()) {
            return null;
        }
        return switch (value) {
            case Value.Scalar it ->
                new String(
                        Value.Scalar.isBinary(it.type())
                                ? context.values().print(it.datum())
                                : requireNonNull(it.bytes()),
                        UTF_8);
            case Value.Row it -> TextForms.row(texts(it.fields()));
        };
    }

    List<@Nullable String> texts(List<Value> values) {
        List<@Nullable String> texts = new ArrayList<>();
        values.forEach(value -> texts.add(text(value)));
        return texts;
    }

    /** As a type's input function does. */
    Value parse(@Nullable String text, SqlType type) {
        if (text != null && type.is(Code.RECORD)) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented");
        }
        if (text == null || relation(type).isPresent() || type.is(Code.VOID)) {
            return text == null ? assign(nullOf(type), type) : printed(text, type);
        }
        boolean readsClock = ClockWords.matterTo(type) && ClockWords.areIn(text);
        return Value.Scalar.isBinary(type) && !readsClock
                ? Value.Scalar.of(context.values().parse(text.getBytes(UTF_8), type))
                : cast(Value.Scalar.text(text), type);
    }

    /** As PL/pgSQL assigns: by an assignment cast, or else by way of text. */
    Value assign(Value value, SqlType type) {
        boolean same =
                value.type().is(type) && (type.modifier() < 0 || value.type().equals(type));
        if (type.isOpen() || (same && !type.is(Code.RECORD))) {
            return value;
        }
        if (type.is(Code.RECORD)) {
            if (value instanceof Value.Scalar && !value.isNull()) {
                throw new SqlException(
                        SqlState.DATATYPE_MISMATCH, "cannot assign non-composite value to a record variable");
            }
            return value instanceof Value.Row ? value : Value.Row.UNASSIGNED;
        }
        if (value instanceof Value.Row row && nullOf(type) instanceof Value.Row shape) {
            Value.Row fitted = fit(row, shape);
            if (!base(type).is(type)) {
                // For the domain's checks alone, since its result would have one secrecy for all fields.
                cast(fitted, type);
            }
            return fitted;
        }
        return convert(value, type).concealed(value.secret());
    }

    /** Field by field, in order. Those that are missing are NULL. */
    Value.Row fit(Value.Row row, Value.Row shape) {
        return row.isNull()
                ? shape
                : shape.with(Lists.generate(
                        shape.fields().size(),
                        i -> i < row.fields().size()
                                ? assign(
                                        row.fields().get(i),
                                        shape.fields().get(i).type())
                                : shape.fields().get(i)));
    }

    /** The values of one column, as the parameter that {@link Carriers} reads. */
    Value.Scalar array(Value shape, List<Value> values) {
        EncryptedColumn secret = Stream.concat(Stream.of(shape), values.stream())
                .map(Value::secret)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        boolean binary = Carriers.isBinary(shape.type());
        List<byte @Nullable []> elements = new ArrayList<>();
        values.forEach(value -> elements.add(send(value, binary)));
        return Value.Scalar.of(PgArrays.of(binary ? shape.type().unmodified() : SqlType.TEXT, elements))
                .concealed(secret);
    }

    /** A row becomes its text, since a parameter has one secrecy. */
    Value.Scalar scalar(Value value) {
        return value instanceof Value.Scalar it
                ? it
                : new Value.Scalar(value.type(), send(value, false), value.secret());
    }

    Optional<SqlType> elementOf(SqlType type) {
        return BuiltinTypes.isBuiltin(type)
                ? BuiltinTypes.elementOf(type)
                : Optional.ofNullable(
                                context.catalog().traits(Set.of(type.oid())).get(type.oid()))
                        .filter(TypeTraits::isArray)
                        .map(it -> SqlType.of(it.element()));
    }

    /** The table, view or composite type whose rows have this type. */
    Optional<Relation> relation(SqlType type) {
        return Callee.isComposite(type, context.catalog())
                ? context.catalog()
                        .relation(Name.of(((Expr.Cast) ExpressionBuilder.parse("NULL::" + spelling(base(type))))
                                .type()
                                .names()))
                : Optional.empty();
    }

    String spelling(SqlType type) {
        if (BuiltinTypes.isBuiltin(type)) {
            return BuiltinTypes.spelling(type);
        }
        // The catalog remembers which type a spelling means, but not the other way round.
        String known = spellings.get(type.oid());
        if (known == null || context.catalog().type(known).filter(type::is).isEmpty()) {
            known = context.catalog().spelling(type);
            spellings.put(type.oid(), known);
        }
        return known;
    }

    /** Without its schema. The type has been spelled before. */
    String knownName(SqlType type) {
        return spellings.getOrDefault(type.oid(), "").replaceFirst("^[^.]*\\.", "");
    }

    /** From text that is known to be a value of the type. */
    Value printed(@Nullable String text, SqlType type) {
        if (text == null) {
            return nullOf(type);
        }
        if (nullOf(type) instanceof Value.Row shape) {
            List<@Nullable String> fields =
                    TextForms.fields(text, shape.fields().size());
            return shape.with(Lists.generate(
                    fields.size(),
                    i -> printed(fields.get(i), shape.fields().get(i).type())));
        }
        return Value.Scalar.isBinary(base(type))
                ? parse(text, base(type))
                : new Value.Scalar(base(type), text.getBytes(UTF_8), null);
    }

    private Value convert(Value value, SqlType type) {
        SqlType base = base(type);
        if (!base.is(type)) {
            // The cast runs the domain's checks.
            Value whole = assign(value, base);
            Value checked = cast(whole, type);
            requireUncut(whole, checked);
            return checked;
        }
        if (value.isNull()) {
            return nullOf(type);
        }
        if (value instanceof Value.Scalar it && Value.Scalar.isBinary(it.type()) && Value.Scalar.isBinary(type)) {
            boolean readsClock = BuiltinTypes.isCollatable(it.type()) && ClockWords.matterTo(type);
            try {
                return readsClock
                        ? parse(text(it), type)
                        : Value.Scalar.of(context.values().cast(it.datum(), type, Values.Coercion.ASSIGNMENT));
            } catch (SqlException e) {
                if (!NO_SUCH_CAST.contains(e.state())) {
                    throw e;
                }
            }
        }
        boolean namesObject =
                BuiltinTypes.isBuiltin(value.type()) && !readsBinary(value.type()) && !BuiltinTypes.isCollatable(type);
        // As text, an OID would be taken for a name.
        boolean findsObject = Tableless.namesObject(type) && !BuiltinTypes.isCollatable(value.type());
        return namesObject || findsObject ? cast(value, type) : parse(text(value), type, value.secret());
    }

    private Value parse(@Nullable String text, SqlType type, @Nullable EncryptedColumn secret) {
        return text == null || Value.Scalar.isBinary(type) || nullOf(type) instanceof Value.Row || type.is(Code.VOID)
                ? parse(text, type)
                : cast(Value.Scalar.text(text).concealed(secret), type);
    }

    /** A cast cuts a string to its domain's length, where an assignment may only drop spaces. */
    private void requireUncut(Value whole, Value cut) {
        String before = BuiltinTypes.isCollatable(whole.type()) ? text(whole) : null;
        String after = before == null ? null : text(cut);
        if (before != null
                && after != null
                && before.chars().skip(after.length()).anyMatch(it -> it != ' ')) {
            throw new SqlException(
                    "22001",
                    "value too long for type %s(%d)"
                            .formatted(
                                    BuiltinTypes.displayName(whole.type().unmodified()),
                                    after.codePointCount(0, after.length())));
        }
    }

    private Value cast(Value value, SqlType type) {
        return runner.run("SELECT CAST($1 AS " + spelling(type) + ")", List.of(value))
                .first()
                .fields()
                .getFirst();
    }

    private SqlType base(SqlType type) {
        return Callee.base(type, context.catalog());
    }

    private Value.Row record(ByteBuffer in) {
        List<Value> fields = Lists.generate(in.getInt(), _ -> {
            SqlType type = base(SqlType.of(in.getInt()));
            int length = in.getInt();
            if (length < 0) {
                return nullOf(type.isOpen() ? SqlType.TEXT : type);
            }
            byte[] bytes = new byte[length];
            in.get(bytes);
            return type.isOpen()
                    ? read(SqlType.TEXT, bytes)
                    : type.is(Code.RECORD) ? read(type, bytes) : receive(new Parameter(type, true, bytes), type);
        });
        return Value.Row.of(Lists.generate(fields.size(), i -> "f" + (i + 1)), fields);
    }
}
