package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.routine.CallPlan;
import dev.blindfold.sql.routine.Place;
import dev.blindfold.sql.routine.RecordErrors;
import dev.blindfold.sql.routine.Sql;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Assigns to a field, an element or a slice inside a value. */
final class Parts {
    private final Interpreter interpreter;
    private final Conversions conversions;
    private final Function<Sql, Value> subscripts;

    Parts(Interpreter interpreter, Function<Sql, Value> subscripts) {
        this.interpreter = interpreter;
        this.subscripts = subscripts;
        conversions = interpreter.conversions();
    }

    /** The old value, of a variable or a part with this name and type, with the new one at the end of the path. */
    Value replace(String name, Value old, SqlType type, List<Place.Part> path, Value value) {
        if (path.isEmpty()) {
            return conversions.assign(value, type);
        }
        if (path.getFirst() instanceof Place.Field(String field)) {
            if (old.equals(Value.Row.UNASSIGNED)) {
                throw RecordErrors.unassigned(name);
            }
            if (!(old instanceof Value.Row row) || !row.names().contains(field)) {
                throw RecordErrors.noField(name, field);
            }
            List<Value> fields = new ArrayList<>(row.fields());
            int index = row.names().indexOf(field);
            fields.set(
                    index, replace(field, fields.get(index), fields.get(index).type(), Lists.rest(path), value));
            return row.with(fields);
        }
        return conversions.assign(
                old.type().is(CallPlan.JSONB) ? inJson(old, path, value) : inArray(name, old, path, value), type);
    }

    private Value inArray(String name, Value old, List<Place.Part> path, Value value) {
        SqlType element = conversions
                .elementOf(old.type())
                .orElseThrow(() -> new SqlException(
                        SqlState.DATATYPE_MISMATCH,
                        "cannot subscript type " + BuiltinTypes.displayName(old.type())
                                + " because it does not support subscripting"));
        String text = conversions.text(old);
        ArrayValue array = text == null ? ArrayValue.EMPTY : ArrayValue.parse(text);
        List<Value> used = new ArrayList<>(List.of(old));
        if (path.getFirst() instanceof Place.Slice slice) {
            if (path.size() > 1) {
                throw SqlException.refusal(
                        "a routine on the trusted side cannot assign to a slice in several dimensions",
                        "Assign the elements.");
            }
            int first = index(slice.lower(), used);
            int last = index(slice.upper(), used);
            used.add(conversions.assign(value, old.type()));
            String source = conversions.text(used.getLast());
            List<@Nullable String> elements =
                    source == null ? List.of() : ArrayValue.parse(source).elements();
            if (last < first || (source != null && elements.size() <= (long) last - first)) {
                throw ArrayValue.error(
                        last < first ? "upper bound cannot be less than lower bound" : "source array too small");
            }
            for (int i = 0; source != null && i <= last - first; i++) {
                array = array.with(List.of(first + i), elements.get(i));
            }
        } else {
            List<Integer> at = path.stream()
                    .takeWhile(Place.Subscript.class::isInstance)
                    .map(it -> index(((Place.Subscript) it).index(), used))
                    .toList();
            Value before = conversions.printed(array.get(at), element).concealed(old.secret());
            used.add(replace(name, before, element, path.subList(at.size(), path.size()), value));
            array = array.with(at, conversions.text(used.getLast()));
        }
        return conversions
                .printed(array.text(), old.type())
                .concealed(Value.Row.of(List.of(), used).secret());
    }

    /** Like PostgreSQL, it makes the objects and arrays that the path needs. */
    private Value inJson(Value old, List<Place.Part> path, Value value) {
        if (path.isEmpty()) {
            return conversions.assign(value, CallPlan.JSONB);
        }
        if (!(path.getFirst() instanceof Place.Subscript(Sql subscript))) {
            throw new SqlException(SqlState.DATATYPE_MISMATCH, "jsonb subscript does not support slices");
        }
        Value key = subscripts.apply(subscript);
        Value inner = inJson(first("SELECT $1 -> $2", List.of(old, key)), Lists.rest(path), value);
        return first(
                "SELECT pg_catalog.jsonb_set(COALESCE($1, '%s'), ARRAY[CAST($2 AS pg_catalog.text)], COALESCE($3, 'null'))"
                        .formatted(Family.of(key.type()) == Family.INTEGER ? "[]" : "{}"),
                List.of(old, key, inner));
    }

    private Value first(String sql, List<Value> values) {
        return interpreter.runner().run(sql, values).first().fields().getFirst();
    }

    private int index(Sql subscript, List<Value> used) {
        used.add(conversions.assign(subscripts.apply(subscript), SqlType.INTEGER));
        if (used.getLast().isNull()) {
            throw new SqlException("22004", "array subscript in assignment must not be null");
        }
        return (int) Datums.toLong(((Value.Scalar) used.getLast()).datum());
    }
}
