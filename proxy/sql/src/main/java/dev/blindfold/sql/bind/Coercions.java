package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.values.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which arguments PostgreSQL converts for which parameters without being asked. Types are OIDs. */
record Coercions(Map<Integer, TypeTraits> types) {
    static final int UNKNOWN = SqlType.UNKNOWN.oid();

    private static final int RECORD = 2249;
    private static final int ANY = 2276;
    private static final TypeTraits MISSING = new TypeTraits('p', 'X', false, 0, 0, Set.of());

    enum Shape {
        VALUE,
        NO_ARRAY,
        ENUM,
        ARRAY,
        RANGE,
        MULTIRANGE
    }

    /** The arguments of the "compatible" ones need only a type in common. Those of the others must agree. */
    record Polymorphic(Shape shape, boolean compatible) {}

    static final Map<Integer, Polymorphic> POLYMORPHIC = Map.ofEntries(
            Map.entry(2283, new Polymorphic(Shape.VALUE, false)),
            Map.entry(2776, new Polymorphic(Shape.NO_ARRAY, false)),
            Map.entry(3500, new Polymorphic(Shape.ENUM, false)),
            Map.entry(2277, new Polymorphic(Shape.ARRAY, false)),
            Map.entry(3831, new Polymorphic(Shape.RANGE, false)),
            Map.entry(4537, new Polymorphic(Shape.MULTIRANGE, false)),
            Map.entry(5077, new Polymorphic(Shape.VALUE, true)),
            Map.entry(5079, new Polymorphic(Shape.NO_ARRAY, true)),
            Map.entry(5078, new Polymorphic(Shape.ARRAY, true)),
            Map.entry(5080, new Polymorphic(Shape.RANGE, true)),
            Map.entry(4538, new Polymorphic(Shape.MULTIRANGE, true)));

    static boolean takesAnyRow(int parameter) {
        Polymorphic polymorphic = POLYMORPHIC.get(parameter);
        return polymorphic == null
                ? parameter == ANY || parameter == RECORD
                : polymorphic.shape() == Shape.VALUE || polymorphic.shape() == Shape.NO_ARRAY;
    }

    TypeTraits traits(int type) {
        return types.getOrDefault(type, MISSING);
    }

    /** The type itself, or what lies under a domain. */
    int base(int type) {
        return traits(type).base() == 0 ? type : base(traits(type).base());
    }

    boolean allFit(List<Integer> arguments, List<Integer> parameters) {
        Set<Integer> same = new HashSet<>();
        Set<Character> categories = new HashSet<>();
        boolean needsEnum = false;
        for (int i = 0; i < arguments.size(); i++) {
            int argument = arguments.get(i);
            if (!fits(argument, parameters.get(i))) {
                return false;
            }
            Polymorphic parameter = POLYMORPHIC.get(parameters.get(i));
            needsEnum |= parameter != null && parameter.shape() == Shape.ENUM;
            if (parameter != null && argument != UNKNOWN) {
                int element = switch (parameter.shape()) {
                    case VALUE, NO_ARRAY, ENUM -> argument;
                    case ARRAY, RANGE, MULTIRANGE -> traits(base(argument)).element();
                };
                if (parameter.compatible()) {
                    categories.add(traits(element).category());
                } else {
                    same.add(element);
                }
            }
        }
        return same.size() <= 1 && categories.size() <= 1 && !(needsEnum && same.isEmpty());
    }

    /** For one argument, whatever the others are. */
    boolean fits(int argument, int parameter) {
        if (argument == parameter || argument == UNKNOWN || parameter == ANY) {
            return true;
        }
        TypeTraits from = traits(base(argument));
        Polymorphic polymorphic = POLYMORPHIC.get(parameter);
        if (polymorphic != null) {
            return switch (polymorphic.shape()) {
                case VALUE -> true;
                case NO_ARRAY -> !from.isArray();
                case ENUM -> traits(argument).kind() == 'e';
                case ARRAY -> from.isArray();
                case RANGE -> from.kind() == 'r';
                case MULTIRANGE -> from.kind() == 'm';
            };
        }
        TypeTraits to = traits(base(parameter));
        return base(argument) == base(parameter)
                || from.implicitCasts().contains(base(parameter))
                || (from.isArray() && to.isArray() && fits(from.element(), to.element()))
                || (argument == RECORD && to.kind() == 'c')
                || (parameter == RECORD && from.kind() == 'c');
    }
}
