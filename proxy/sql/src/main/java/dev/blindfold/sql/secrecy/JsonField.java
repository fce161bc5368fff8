package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A field that a statement takes from a JSON literal or parameter, which may hold several rows. Only the fields that
 * meet an encrypted column are secret.
 *
 * @param containers the names of the fields that it lies in
 * @param documents the literals and parameters that it may come from
 * @param others the other values that it may be
 * @param parent the value that it is taken from
 */
record JsonField(String name, List<String> containers, List<Expr> documents, List<Expr> others, Expr parent) {
    private static final Pattern PATH = Pattern.compile("\\{\\w+(,\\w+)*}");
    private static final Pattern INDEX = Pattern.compile("0|[1-9]\\d*");
    private static final Pattern NUMBER = Pattern.compile("[-+ ]*\\d.*");
    private static final Pattern RECORDS = Pattern.compile("jsonb?_to_record(set)?");

    /** They change how objects are listed, and not what is in them. */
    private static final Pattern LISTINGS = Pattern.compile("jsonb?_(array_elements|build_array|agg)");

    static Optional<JsonField> of(Expr expr, Lineage lineage) {
        return switch (expr) {
            case Expr.Column it
            when lineage.of(it).size() == 1
                    && lineage.of(it).getFirst() instanceof Expr.Call call
                    && !lineage.mayBeRenamed(it)
                    && isCall(call, RECORDS) -> at(call.arguments().getFirst(), List.of(it.name()), lineage);
            case Expr.Operator it
            when it.operands().getLast() instanceof Expr.Literal key ->
                switch (it.symbol()) {
                    case "->", "->>" -> at(it.operands().getFirst(), List.of(key.text()), lineage);
                    case "#>", "#>>" ->
                        PATH.matcher(key.text()).matches()
                                ? at(
                                        it.operands().getFirst(),
                                        List.of(key.text()
                                                .replaceAll("[{}]", "")
                                                .split(",", -1)),
                                        lineage)
                                : Optional.empty();
                    default -> Optional.empty();
                };
            default -> Optional.empty();
        };
    }

    static boolean isPosition(String name) {
        return INDEX.matcher(name).matches();
    }

    List<String> path() {
        return Lists.concat(containers, List.of(name));
    }

    boolean isOfOneDocument() {
        return documents.size() == 1 && others.isEmpty();
    }

    private static Optional<JsonField> at(Expr parent, List<String> path, Lineage lineage) {
        // An element has several numbers, such as 1, 01 and -1.
        if (path.stream()
                .anyMatch(NUMBER.asMatchPredicate().and(INDEX.asMatchPredicate().negate()))) {
            return Optional.empty();
        }
        return within(parent, path.getFirst(), lineage)
                .map(it -> new JsonField(
                        path.getLast(),
                        Lists.concat(it.containers, path.subList(0, path.size() - 1)),
                        it.documents,
                        it.others,
                        parent));
    }

    /** Any field of this value, if that is a document or a part of one. */
    static Optional<JsonField> inside(Expr value, Lineage lineage) {
        return within(value, "", lineage)
                .filter(it -> it.isOfOneDocument() && it.containers.stream().noneMatch(JsonField::isPosition));
    }

    private static Optional<JsonField> within(Expr value, String name, Lineage lineage) {
        Optional<JsonField> container = of(value, lineage);
        if (container.isPresent()) {
            return container.map(it -> new JsonField(name, it.path(), it.documents, it.others, value));
        }
        return switch (value) {
            case Expr.Literal _, Expr.Param _ ->
                Optional.of(new JsonField(name, List.of(), List.of(value), List.of(), value));
            case Expr.Cast it -> within(it.value(), name, lineage);
            case Expr.Call it when isCall(it, LISTINGS) -> within(it.arguments().getFirst(), name, lineage);
            case Expr.Form it
            when it.syntax() == Syntax.COALESCE && it.operands().size() == 1 ->
                within(it.operands().getFirst(), name, lineage);
            case Expr.Form it when it.syntax() == Syntax.CASE -> either(it, name, lineage);
            case Expr.Operator it
            when it.symbol().equals("||")
                    && it.operands().getFirst() instanceof Expr.Call call
                    && call.function().equals("jsonb_build_object") ->
                within(it.operands().getLast(), name, lineage).flatMap(field -> field.over(call.arguments()));
            case Expr.Column it
            when lineage.of(it).size() == 1 -> within(lineage.of(it).getFirst(), name, lineage);
            // The alias of a function that returns a scalar stands for its value.
            case Expr.Star it
            when lineage.of(it).size() == 1
                    && lineage.of(it).getFirst() instanceof Expr.Call call
                    && isCall(call, LISTINGS) -> within(call, name, lineage);
            default -> Optional.empty();
        };
    }

    /** The field where an object of these keys and values supplies defaults. */
    private Optional<JsonField> over(List<Expr> pairs) {
        List<Expr> values = new ArrayList<>(others);
        for (int i = 0; i + 1 < pairs.size(); i += 2) {
            if (!(pairs.get(i) instanceof Expr.Literal key) || isPosition(name) || name.isEmpty()) {
                return Optional.empty();
            }
            if (key.text().equals(name)) {
                values.add(pairs.get(i + 1));
            }
        }
        return Optional.of(new JsonField(name, containers, documents, values, parent));
    }

    private static Optional<JsonField> either(Expr.Form choice, String name, Lineage lineage) {
        JsonField all = new JsonField(name, List.of(), List.of(), List.of(), choice);
        for (Expr value : Flow.caseResults(choice)) {
            JsonField one = within(value, name, lineage).orElse(null);
            if (one == null) {
                return Optional.empty();
            }
            all = new JsonField(
                    name,
                    Lists.concat(all.containers, one.containers),
                    Lists.concat(all.documents, one.documents),
                    Lists.concat(all.others, one.others),
                    choice);
        }
        return Optional.of(all);
    }

    private static boolean isCall(Expr.Call call, Pattern names) {
        return names.matcher(call.function()).matches() && call.arguments().size() == 1;
    }

    @Override
    public String toString() {
        return "JsonField";
    }
}
