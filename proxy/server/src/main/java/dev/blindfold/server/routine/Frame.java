package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.Program;
import dev.blindfold.sql.routine.RecordErrors;
import dev.blindfold.sql.routine.Reference;
import dev.blindfold.sql.routine.Shape;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.routine.Variable;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The variables of one call of a routine. */
final class Frame {
    private static final SqlType REFCURSOR = SqlType.of(1790);

    private final Interpreter interpreter;
    private final Conversions conversions;
    private final Code code;
    private final Program program;
    private final SqlType[] types;
    private final Value[] values;

    /** Those of OLD, in a trigger. */
    private @Nullable Map<String, Value> system;

    Frame(Interpreter interpreter, Code code, Program program) {
        this.interpreter = interpreter;
        this.code = code;
        this.program = program;
        conversions = interpreter.conversions();
        types = new SqlType[program.variables().size()];
        values = new Value[types.length];
        for (Variable variable : program.variables()) {
            SqlType type = variable.type() instanceof Variable.Known(SqlType known) ? known : SqlType.TEXT;
            types[variable.slot()] = type;
            values[variable.slot()] = conversions.nullOf(type);
        }
        set("found", Shortcut.truth(false));
    }

    Code code() {
        return code;
    }

    Program program() {
        return program;
    }

    /** Gives a variable its type, and makes it NULL. */
    void declare(Variable variable) {
        types[variable.slot()] = typeOf(variable.type());
        values[variable.slot()] = conversions.nullOf(types[variable.slot()]);
    }

    Value get(int slot) {
        return values[slot];
    }

    Value get(Reference reference) {
        Value value = values[reference.variable().slot()];
        for (String field : reference.fields()) {
            int index = ((Value.Row) value).names().indexOf(field);
            value = index < 0
                    ? systemColumn(reference.variable().name(), field)
                    : ((Value.Row) value).fields().get(index);
        }
        return value;
    }

    void setSystemColumns(Map<String, Value> known) {
        system = known;
    }

    private Value systemColumn(String row, String name) {
        if (system == null) {
            throw RecordErrors.noField(row, name);
        }
        Value value = row.equals("old") ? system.get(name) : null;
        if (value == null) {
            throw SqlException.refusal(
                    "a trigger that uses encrypted columns cannot read system column %s.%s here".formatted(row, name),
                    "Only a BEFORE trigger can, for OLD.xmin, OLD.ctid and OLD.tableoid. Use TG_RELID, or select it from the table.");
        }
        return value;
    }

    SqlType typeOf(Variable variable) {
        return types[variable.slot()];
    }

    /** For a value that has the variable's type. */
    void set(int slot, Value value) {
        values[slot] = value;
    }

    /** One that the language declares. */
    void set(String name, Value value) {
        program.variable(name)
                .filter(it -> it.slot() >= code.arguments().size())
                .ifPresent(it -> set(it.slot(), value));
    }

    Shape shapeOf(Reference reference) {
        return switch (get(reference)) {
            case Value.Scalar it ->
                it.type().is(REFCURSOR) && !it.isNull() ? new Shape.Cursor(Datums.text(it.datum())) : Shape.SCALAR;
            case Value.Row it
            when it.names().isEmpty() && it.isNull() && it.type().is(Code.RECORD) -> Shape.UNASSIGNED;
            case Value.Row it ->
                new Shape.Row(
                        it.names(),
                        it.isNull(),
                        it.type().is(Code.RECORD) ? null : conversions.spelling(it.type()),
                        (it.secret() == null || interpreter.context().catalog().isPortable(it.type()))
                                && conversions
                                        .relation(it.type())
                                        .filter(Relation::isEncrypted)
                                        .isEmpty());
        };
    }

    /** The function evaluates subscripts. */
    void assign(Place place, Value value, Function<Sql, Value> subscripts) {
        Variable variable = place.variable();
        if (value.isNull() && variable.notNull() && place.path().isEmpty()) {
            throw new SqlException(
                    "22004", "null value cannot be assigned to variable \"" + variable.name() + "\" declared NOT NULL");
        }
        int slot = variable.slot();
        Value whole = new Parts(interpreter, subscripts)
                .replace(variable.name(), values[slot], types[slot], place.path(), value);
        // A new field may break the check of a domain over the row.
        values[slot] =
                whole instanceof Value.Row && !place.path().isEmpty() ? conversions.assign(whole, types[slot]) : whole;
    }

    private SqlType typeOf(Variable.Type declared) {
        Catalog catalog = interpreter.context().catalog();
        return switch (declared) {
            case Variable.Known it -> it.type();
            case Variable.Cursor _ -> REFCURSOR;
            case Variable.Collated it -> typeOf(it.type());
            case Variable.Spelled it -> named(it.spelling());
            case Variable.OfVariable it ->
                arrayIf(it.array(), it.field() == null ? typeOf(it.variable()) : fieldType(it.variable(), it.field()));
            case Variable.OfColumn it ->
                arrayIf(
                        it.array(),
                        catalog.relation(it.table())
                                .orElseThrow(() -> new SqlException(
                                        SqlState.UNDEFINED_TABLE, "relation \"" + it.table() + "\" does not exist"))
                                .column(it.column())
                                .orElseThrow(() -> new SqlException(
                                        SqlState.UNDEFINED_COLUMN,
                                        "column \"%s\" of relation \"%s\" does not exist"
                                                .formatted(
                                                        it.column(), it.table().name())))
                                .type());
        };
    }

    /** {@code t.c%TYPE} means a table's column, even where a variable has the table's name. */
    private SqlType fieldType(Variable variable, String field) {
        return get(variable.slot()) instanceof Value.Row row && row.names().contains(field)
                ? get(Reference.to(variable).field(field)).type()
                : typeOf(new Variable.OfColumn(new Name(null, variable.name()), field, false));
    }

    private SqlType arrayIf(boolean array, SqlType type) {
        return array && conversions.elementOf(type).isEmpty() ? named(conversions.spelling(type) + "[]") : type;
    }

    private SqlType named(String spelling) {
        return interpreter
                .context()
                .catalog()
                .type(spelling)
                .orElseThrow(() -> new SqlException(
                        SqlState.UNDEFINED_OBJECT, "type \"" + spelling.replace("\"", "") + "\" does not exist"));
    }
}
