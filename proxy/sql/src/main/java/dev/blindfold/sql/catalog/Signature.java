package dev.blindfold.sql.catalog;

import java.util.List;

/**
 * What tells a function or an operator from the others of its name.
 *
 * @param builtin whether it is PostgreSQL's own
 * @param place its schema's position in the search path
 * @param parameters their types' OIDs
 * @param names their names; may be shorter
 * @param variadic the type of the arguments that the last parameter gathers, or 0
 * @param defaults how many of the last parameters can be left out
 */
public record Signature(
        boolean builtin,
        String schema,
        int place,
        List<Integer> parameters,
        List<String> names,
        int variadic,
        int defaults) {
    public static Signature of(boolean builtin, String schema, int place, List<Integer> parameters) {
        return new Signature(builtin, schema, place, parameters, List.of(), 0, 0);
    }

    public boolean takes(int arguments) {
        return arguments >= parameters.size() - defaults && (arguments <= parameters.size() || variadic != 0);
    }
}
