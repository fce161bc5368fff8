package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Turns {@code SET tags[1] = x} or {@code SET home.zip = x} on an encrypted column into an assignment of the whole value, which the finishing database makes. */
public final class PartAssignments {
    /** Only the finishing database has them. */
    public static final Set<String> FUNCTIONS =
            Set.of("blindfold.with_element", "blindfold.with_slice", "blindfold.with_key");

    private static final SqlType JSONB = SqlType.of(3802);
    private static final int MOST_SUBSCRIPTS = 3;

    private final Catalog catalog;
    private final CompositeValues composites;
    private final Relation table;
    private final String alias;

    PartAssignments(Binder binder, Relation table, String alias) {
        catalog = binder.catalog();
        composites = new CompositeValues(catalog, binder.typing());
        this.table = table;
        this.alias = alias;
    }

    /** Leaves alone a column that has an assignment of another form. */
    List<Write.Assignment> whole(List<Write.Assignment> assignments) {
        Map<String, Optional<Expr>> values = new LinkedHashMap<>();
        for (Write.Assignment it : assignments) {
            values.put(
                    it.column(),
                    values.getOrDefault(it.column(), Optional.of(Expr.Column.of(alias, it.column())))
                            .flatMap(before -> changed(before, it)));
        }
        List<Write.Assignment> whole = new ArrayList<>(assignments);
        values.forEach((column, value) -> value.ifPresent(computed -> {
            whole.removeIf(it -> it.column().equals(column));
            whole.add(Write.Assignment.of(column, computed));
        }));
        return whole;
    }

    private Optional<Expr> changed(Expr before, Write.Assignment assignment) {
        Relation.Column column = table.column(assignment.column()).orElseThrow();
        return column.encrypted() == null || assignment.steps().isEmpty()
                ? Optional.empty()
                : changed(before, column.type().unmodified(), assignment.steps(), assignment.value());
    }

    private Optional<Expr> changed(Expr before, SqlType type, List<Expr.Step> steps, Expr value) {
        if (steps.isEmpty()) {
            return Optional.of(value);
        }
        Expr.Step first = steps.getFirst();
        if (first.field() != null) {
            return composites.withField(
                    before,
                    type,
                    first.field(),
                    (field, its) -> changed(field, its.unmodified(), Lists.rest(steps), value));
        }
        if (steps.size() > MOST_SUBSCRIPTS || steps.stream().anyMatch(step -> step.upper() == null)) {
            return Optional.empty();
        }
        Optional<SqlType> element = catalog.userTypes().elementOf(type);
        if (steps.stream().anyMatch(Expr.Step::slice)) {
            return element.filter(_ -> steps.size() == 1 && first.lower() != null)
                    .map(_ -> Expr.Call.of(
                            "blindfold",
                            "with_slice",
                            before,
                            typed(value, type),
                            cast(requireNonNull(first.lower()), SqlType.INTEGER),
                            cast(requireNonNull(first.upper()), SqlType.INTEGER)));
        }
        // A number in first place would make an array of NULL, where a key makes an object.
        if (element.isEmpty() && !(type.is(JSONB) && isOpen(requireNonNull(first.upper())))) {
            return Optional.empty();
        }
        List<Expr> arguments = new ArrayList<>(List.of(before, typed(value, element.orElse(JSONB))));
        steps.forEach(step -> arguments.add(
                cast(requireNonNull(step.upper()), element.isPresent() ? SqlType.INTEGER : SqlType.TEXT)));
        return Optional.of(Expr.Call.of(
                "blindfold", element.isPresent() ? "with_element" : "with_key", arguments.toArray(Expr[]::new)));
    }

    private Expr typed(Expr value, SqlType type) {
        return isOpen(value) || value.equals(Expr.Literal.NULL) ? cast(value, type) : composites.typed(value, type);
    }

    private static boolean isOpen(Expr value) {
        return value instanceof Expr.Param
                || (value instanceof Expr.Literal it && it.kind() == Expr.Literal.Kind.STRING);
    }

    private Expr cast(Expr value, SqlType type) {
        return new Expr.Cast(value, Typing.nameOf(type, catalog));
    }
}
