package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns assignments to elements, slices and fields, such as {@code tags[1]} or {@code home.zip}, into one of the whole
 * value, which {@code blindfold.with_part} makes in the finishing database.
 */
public final class PartAssignments {
    private static final SqlType JSONB = SqlType.of(3802);
    private static final int MOST_SUBSCRIPTS = 6;

    private final Catalog catalog;
    private final Typing typing;
    private final AssignmentCasts casts;
    private final Relation table;

    PartAssignments(Binder binder, Relation table) {
        catalog = binder.catalog();
        typing = binder.typing();
        casts = new AssignmentCasts(binder);
        this.table = table;
    }

    public static boolean isCall(Expr expr) {
        return expr instanceof Expr.Call call && call.function().equals("blindfold.with_part");
    }

    /** The database assigns to the parts of a plain column itself. */
    List<Write.Assignment> updated(List<Write.Assignment> assignments, String alias) {
        return whole(assignments, column -> column.encrypted() != null, column -> {
            Expr old = Expr.Column.of(alias, column.name());
            return base(column.type()).is(column.type()) ? old : typing.cast(old, base(column.type()));
        });
    }

    /** Each column starts as NULL, and not as its default. */
    List<Write.Assignment> inserted(List<Write.Assignment> assignments) {
        return whole(assignments, _ -> true, column -> typing.cast(Expr.Literal.NULL, base(column.type())));
    }

    /** The value starts without the column's domain, which has to hold only for the result. */
    private List<Write.Assignment> whole(
            List<Write.Assignment> assignments,
            Predicate<Relation.Column> wanted,
            Function<Relation.Column, Expr> start) {
        List<Write.Assignment> whole = new ArrayList<>();
        Map<String, Integer> places = new HashMap<>();
        for (Write.Assignment it : assignments) {
            Relation.Column column = table.column(it.column()).orElseThrow();
            if (it.steps().isEmpty() || !wanted.test(column)) {
                whole.add(it);
                continue;
            }
            if (!catalog.isPortable(column.type())) {
                throw refusal(column, "the trusted side lacks its type");
            }
            if (places.putIfAbsent(column.name(), whole.size()) == null) {
                whole.add(Write.Assignment.of(column.name(), start.apply(column)));
            }
            int place = requireNonNull(places.get(column.name()));
            whole.set(place, whole.get(place).with(changed(whole.get(place).value(), column, it)));
        }
        return whole;
    }

    private Expr changed(Expr before, Relation.Column column, Write.Assignment assignment) {
        List<Expr.Step> steps = assignment.steps();
        if (steps.contains(Expr.Step.EVERY_FIELD)) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "row expansion via \"*\" is not supported here");
        }
        if (assignment.value().equals(Expr.Keyword.DEFAULT)) {
            String part = steps.getFirst().field() == null ? "an array element" : "a subfield";
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "cannot set " + part + " to DEFAULT");
        }
        List<Expr> path = new ArrayList<>();
        SqlType type = base(column.type());
        while (!steps.isEmpty()) {
            String field = steps.getFirst().field();
            List<Expr.Step> subscripts =
                    steps.stream().takeWhile(step -> step.field() == null).toList();
            type = base(field != null ? field(column, type, field, path) : subscripted(column, type, subscripts, path));
            steps = steps.subList(Math.max(1, subscripts.size()), steps.size());
        }
        List<Expr> arguments = Lists.concat(List.of(before, casts.assigned(assignment.value(), type)), path);
        return Expr.Call.of("blindfold", "with_part", arguments.toArray(Expr[]::new));
    }

    /** Adds a step to the path, and returns the type that it leads to. */
    private SqlType field(Relation.Column column, SqlType type, String name, List<Expr> path) {
        String problem = "cannot assign to field \"%s\" of column \"%s\" because ".formatted(name, column.name());
        List<Relation.Column> fields = new CompositeValues(catalog, typing)
                .fieldsOf(type)
                .orElseThrow(() ->
                        new SqlException(SqlState.DATATYPE_MISMATCH, problem + "its type is not a composite type"));
        String all = fields.stream()
                .map(it -> '"' + it.name().replaceAll("[\"\\\\]", "\\\\$0") + '"')
                .collect(Collectors.joining(",", "{", "}"));
        add(path, "field", List.of(Expr.Literal.string(name), Expr.Literal.string(all)));
        return fields.stream()
                .filter(it -> it.name().equals(name))
                .findFirst()
                .orElseThrow(() ->
                        new SqlException(SqlState.UNDEFINED_COLUMN, problem + "there is no such column in its type"))
                .type();
    }

    /** The same for a run of subscripts. */
    private SqlType subscripted(Relation.Column column, SqlType type, List<Expr.Step> steps, List<Expr> path) {
        boolean slices = steps.stream().anyMatch(Expr.Step::slice);
        Optional<SqlType> element = catalog.userTypes().elementOf(type);
        boolean evident = steps.size() <= MOST_SUBSCRIPTS
                && (element.isPresent()
                        || (type.is(JSONB)
                                && !slices
                                && steps.stream().allMatch(step -> typing.isOpen(requireNonNull(step.upper())))));
        // For the rest, the database says what such subscripts would read, or gives its error.
        SqlType result = evident
                ? (slices ? type : element.orElse(JSONB))
                : typing.of(new Expr.Path(typing.cast(Expr.Literal.NULL, type), steps));
        if (steps.size() > MOST_SUBSCRIPTS) {
            throw refusal(column, "it has more than " + MOST_SUBSCRIPTS + " subscripts");
        }
        List<Expr> operands = new ArrayList<>();
        // The other types with subscripts that the trusted side has are points and their kin, and hstore.
        if (type.is(JSONB) || (element.isEmpty() && !BuiltinTypes.isBuiltin(type))) {
            steps.forEach(step -> operands.add(typing.cast(requireNonNull(step.upper()), SqlType.TEXT)));
            Expr first = requireNonNull(steps.getFirst().upper());
            add(path, type.is(JSONB) && casts.isImplicit(first, SqlType.INTEGER) ? "index" : "key", operands);
            return result;
        }
        for (Expr.Step step : steps) {
            if (slices) {
                operands.add(step.slice() ? bound(step.lower()) : Expr.Literal.string("1"));
            }
            operands.add(bound(step.upper()));
        }
        add(path, slices ? "slice" : "element", operands);
        return result;
    }

    private Expr bound(@Nullable Expr subscript) {
        return subscript == null
                ? Expr.Literal.string("")
                : typing.cast(casts.assigned(subscript, SqlType.INTEGER), SqlType.TEXT);
    }

    private static void add(List<Expr> path, String kind, List<Expr> operands) {
        path.add(Expr.Literal.string(kind));
        path.add(Expr.Literal.string(Integer.toString(operands.size())));
        path.addAll(operands);
    }

    /** Lengths and domains are applied as a value is stored, where a cast would cut it or test it too early. */
    private SqlType base(SqlType type) {
        return catalog.userTypes().base(type).unmodified();
    }

    private static SqlException refusal(Relation.Column column, String why) {
        return SqlException.refusal(
                "this part of column " + column.name() + " cannot be assigned: " + why, "Assign the whole value.");
    }
}
