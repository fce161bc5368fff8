package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What one call makes of a routine's polymorphic types. Types are OIDs.
 *
 * @param parameters the declared type that each argument goes to
 */
record Polymorphism(
        Catalog catalog, Coercions coercions, Typing typing, List<Integer> parameters, List<Integer> arguments) {
    Code applyTo(Code code) {
        return new Code(
                code.oid(),
                code.name(),
                code.kind(),
                code.language(),
                code.body(),
                Lists.map(
                        code.arguments(),
                        it -> new Code.Argument(it.name(), it.mode(), actual(it.type()), it.defaultSql())),
                actual(code.result()),
                code.returnsSet(),
                code.strict(),
                code.volatility(),
                code.securityDefiner(),
                code.owner(),
                code.settings());
    }

    private SqlType actual(SqlType declared) {
        Coercions.Polymorphic polymorphic = Coercions.POLYMORPHIC.get(declared.oid());
        if (polymorphic == null) {
            return declared;
        }
        Optional<SqlType> actual = switch (polymorphic.shape()) {
            case VALUE, NO_ARRAY, ENUM -> element(polymorphic.compatible());
            case ARRAY ->
                element(polymorphic.compatible())
                        .flatMap(it -> BuiltinTypes.arrayOf(it).or(() -> catalog.type(catalog.spelling(it) + "[]")));
            case RANGE, MULTIRANGE ->
                known().filter(i -> parameters.get(i) == declared.oid())
                        .mapToObj(i -> SqlType.of(arguments.get(i)))
                        .findFirst();
        };
        return actual.orElseThrow(() -> new SqlException(
                SqlState.DATATYPE_MISMATCH, "could not determine polymorphic type because input has type unknown"));
    }

    private Optional<SqlType> element(boolean compatible) {
        return known().boxed()
                .flatMap(i -> Stream.ofNullable(Coercions.POLYMORPHIC.get(parameters.get(i)))
                        .filter(it -> it.compatible() == compatible)
                        .map(it -> switch (it.shape()) {
                            case VALUE, NO_ARRAY, ENUM -> arguments.get(i);
                            case ARRAY, RANGE, MULTIRANGE ->
                                coercions
                                        .traits(coercions.base(arguments.get(i)))
                                        .element();
                        }))
                .map(SqlType::of)
                .reduce(typing::common)
                .or(() -> Optional.of(SqlType.TEXT).filter(_ -> compatible));
    }

    private IntStream known() {
        return IntStream.range(0, arguments.size()).filter(i -> arguments.get(i) != Coercions.UNKNOWN);
    }
}
