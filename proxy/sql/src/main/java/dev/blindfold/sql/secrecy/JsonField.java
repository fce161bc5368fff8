package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A field that a statement takes from a JSON literal or parameter, which may hold several rows. Only the fields that
 * meet an encrypted column are secret.
 *
 * @param containers the names of the fields that it lies in
 * @param document the literal or parameter
 */
record JsonField(String name, List<String> containers, Expr document) {
    private static final Pattern RECORDS = Pattern.compile("jsonb?_to_record(set)?");
    private static final Pattern ELEMENTS = Pattern.compile("jsonb?_array_elements");

    static Optional<JsonField> of(Expr expr, Lineage lineage) {
        return switch (expr) {
            case Expr.Column it
            when lineage.of(it).size() == 1
                    && lineage.of(it).getFirst() instanceof Expr.Call call
                    && isCall(call, RECORDS) -> within(call.arguments().getFirst(), it.name(), lineage);
            case Expr.Operator it
            when Set.of("->", "->>").contains(it.symbol())
                    && it.operands().getLast() instanceof Expr.Literal key
                    && key.kind() == Expr.Literal.Kind.STRING ->
                within(it.operands().getFirst(), key.text(), lineage);
            default -> Optional.empty();
        };
    }

    /** Any field of this value, if that is a document or a part of one. */
    static Optional<JsonField> inside(Expr value, Lineage lineage) {
        return within(value, "", lineage);
    }

    private static Optional<JsonField> within(Expr value, String name, Lineage lineage) {
        Optional<JsonField> container = of(value, lineage);
        if (container.isPresent()) {
            return container.map(it -> new JsonField(name, Lists.concat(it.containers, List.of(it.name)), it.document));
        }
        return switch (value) {
            case Expr.Literal _, Expr.Param _ -> Optional.of(new JsonField(name, List.of(), value));
            case Expr.Cast it -> within(it.value(), name, lineage);
            case Expr.Call it when isCall(it, ELEMENTS) -> within(it.arguments().getFirst(), name, lineage);
            case Expr.Column it
            when lineage.of(it).size() == 1 -> within(lineage.of(it).getFirst(), name, lineage);
            default -> Optional.empty();
        };
    }

    private static boolean isCall(Expr.Call call, Pattern names) {
        return names.matcher(call.function()).matches() && call.arguments().size() == 1;
    }

    @Override
    public String toString() {
        return "JsonField";
    }
}
