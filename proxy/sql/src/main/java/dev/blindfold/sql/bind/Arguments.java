package dev.blindfold.sql.bind;

import static dev.blindfold.sql.bind.Coercions.UNKNOWN;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Types the arguments of a call, as far as the choice of its overload needs. Types are OIDs.
 *
 * @param reused the indexes of the parameters that the statement uses in several places
 */
record Arguments(Catalog catalog, Typing typing, Map<String, Relation> tables, Set<Integer> reused) {
    record Typed(List<Integer> types, Coercions coercions) {}

    /** Empty if the types that take no round trip to tell already rule out every user's overload. */
    Optional<Typed> contesting(Candidates candidates, List<Expr> arguments) {
        if (candidates.ofUsers().isEmpty()) {
            return Optional.empty();
        }
        List<Expr> values = Lists.map(arguments, it -> it instanceof Expr.Named named ? named.value() : it);
        List<Integer> seen = Lists.map(
                values, it -> Optional.ofNullable(evident(it)).map(SqlType::oid).orElse(UNKNOWN));
        Coercions first = coercions(candidates, seen);
        Candidates rivals = candidates
                .ofUsers()
                .where(it -> IntStream.range(0, seen.size())
                        .allMatch(i -> first.fits(seen.get(i), it.parameters().get(i))));
        if (rivals.isEmpty()) {
            return Optional.empty();
        }
        List<Integer> types = Lists.generate(values.size(), i -> {
            int type = typeOf(values.get(i));
            boolean domainMatters = rivals.all().stream()
                    .map(it -> it.parameters().get(i))
                    .anyMatch(it -> it != type && first.base(it) == type);
            return domainMatters ? withDomain(values.get(i), type) : type;
        });
        Typed typed = new Typed(types, coercions(candidates, types));
        for (int i = 0; i < values.size(); i++) {
            if (types.get(i) == UNKNOWN
                    && Trees.contains(
                            values.get(i), it -> it instanceof Expr.Param param && reused.contains(param.index()))
                    && decides(i, candidates, typed)) {
                throw SqlException.refusal(
                        "an untyped parameter that is used twice cannot choose between a user's overload and the built-in one"
                                + " in a statement that uses an encrypted table",
                        "Cast the parameter.");
            }
        }
        return Optional.of(typed);
    }

    /** Whether a user's overload and a built-in one take like types in this place, so that the exact type would decide. */
    private static boolean decides(int place, Candidates candidates, Typed typed) {
        Coercions coercions = typed.coercions();
        Candidates fitting = candidates.where(it -> coercions.allFit(typed.types(), it.parameters()));
        return fitting.ofUsers().all().stream()
                .map(it -> it.parameters().get(place))
                .filter(type -> BuiltinTypes.isBuiltin(SqlType.of(type)))
                .anyMatch(type -> fitting.all().stream()
                        .filter(it -> it.signature().builtin())
                        .map(it -> it.parameters().get(place))
                        .anyMatch(other -> coercions.fits(type, other) || coercions.fits(other, type)));
    }

    /** Unknown for a quoted literal, NULL or a parameter that the client left open. */
    int typeOf(Expr value) {
        SqlType evident = evident(value);
        return (evident != null ? evident : typing.of(value)).oid();
    }

    private @Nullable SqlType evident(Expr value) {
        return switch (value) {
            case Expr.Literal it -> it.blank() instanceof Expr.Cast typed ? evident(typed) : SqlType.UNKNOWN;
            case Expr.Param it -> Optional.ofNullable(typing.evident(it)).orElse(SqlType.UNKNOWN);
            // Only their other uses type such parameters, and a probe has none.
            case Expr.Operator it
            when it.operands().stream()
                    .allMatch(part -> !(part instanceof Expr.Literal) && SqlType.UNKNOWN.equals(evident(part))) ->
                SqlType.UNKNOWN;
            case Expr.Cast it -> catalog.type(Printer.print(it.type())).orElse(null);
            case Expr.Column it when tables.containsKey(it.alias()) -> typing.evident(it);
            default -> null;
        };
    }

    /** A description shows only the type under a domain, but an array's shows its element. */
    private int withDomain(Expr value, int base) {
        Relation table = value instanceof Expr.Column it ? tables.get(it.alias()) : null;
        if (table != null && value instanceof Expr.Column column) {
            if (table.column(column.name()).map(Relation.Column::encrypted).isPresent()) {
                return base;
            }
            int array = catalog.outputs("SELECT ARRAY[" + Name.quote(column.name()) + "] FROM "
                            + table.name().sql())
                    .getFirst()
                    .type()
                    .oid();
            return array == base
                    ? base
                    : new Coercions(catalog.traits(Set.of(array))).traits(array).element();
        }
        if (evident(value) != null
                || (value instanceof Expr.Operator it && !it.symbol().isEmpty())
                || (value instanceof Expr.Call call
                        && catalog.routine(Name.of(call.name()))
                                .filter(it -> it.meantBy(call.inputs().size()).builtin())
                                .isPresent())) {
            return base;
        }
        throw SqlException.refusal(
                "a function or operator that is overloaded for a domain needs an argument of an evident type"
                        + " in a statement that uses an encrypted table",
                "Cast the argument.");
    }

    private Coercions coercions(Candidates candidates, List<Integer> arguments) {
        Set<Integer> types = new HashSet<>(arguments);
        candidates.all().forEach(it -> types.addAll(it.parameters()));
        return new Coercions(catalog.traits(types));
    }
}
