package dev.blindfold.sql.routine;

import dev.blindfold.sql.parse.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A row that is turned into JSON or hstore. Leaving out the fields that are not wanted keeps their secrecy from the result.
 *
 * @param needed the row without them
 * @param isAll whether the SQL is nothing but the call
 */
record RowDocument(Shape.Row needed, boolean isAll) {
    private static final Set<String> MAKERS = Set.of("to_jsonb", "to_json", "row_to_json", "hstore");

    /** The row's name lies between these tokens. */
    static Optional<RowDocument> around(Tokens tokens, int first, int end, Shape.Row row) {
        if (first < 3) {
            return Optional.empty();
        }
        tokens.moveTo(first - 3);
        // An operator on the left might take the whole document first.
        boolean stands = !tokens.next().matches("[-+*/<>~!@#%^&|`?.]+");
        String maker = tokens.next();
        boolean opens = tokens.accept("(");
        tokens.moveTo(end);
        if (!stands || !MAKERS.contains(maker) || !opens || !tokens.accept(")")) {
            return Optional.empty();
        }
        tokens.accept("::", "jsonb");
        if (tokens.atEnd() && first == 3) {
            return Optional.of(new RowDocument(row, true));
        }
        List<String> fields = new ArrayList<>(row.fields());
        if (tokens.accept("-", ">>") || tokens.accept("-", ">")) {
            if (atKey(tokens)
                    && !tokens.peek(1).equals("+")
                    && (!tokens.peek(1).equals("-") || tokens.peek(2).startsWith(">"))) {
                fields.retainAll(List.of(tokens.string()));
            }
        } else if (!maker.equals("hstore")) {
            while (tokens.accept("-") && atKey(tokens)) {
                fields.remove(tokens.string());
            }
        }
        return fields.size() == row.fields().size() || fields.isEmpty()
                ? Optional.empty()
                : Optional.of(new RowDocument(new Shape.Row(fields, row.isNull(), null, false), false));
    }

    private static boolean atKey(Tokens tokens) {
        return tokens.at(Token.Kind.STRING) && !tokens.peek(1).matches("::|[*/%^]");
    }
}
