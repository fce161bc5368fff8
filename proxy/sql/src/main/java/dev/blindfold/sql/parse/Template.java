package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement with parameters in place of the literals for which that changes nothing: those that a condition compares
 * with a column, and those that are stored. Any statement with the same skeleton, and the same other literals, is this
 * one with other arguments.
 *
 * @param fixed the literals that stay, by their number in the skeleton
 * @param negative the numbers of those whose minus sign goes into the parameter
 */
public record Template(String sql, List<SqlType> types, Map<Integer, String> fixed, Set<Integer> negative) {
    private static final Set<String> OPERATORS = Set.of("=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "~~", "~~*");

    public static Template of(Skeleton skeleton, Statement statement) {
        Set<Integer> offsets = variableOffsets(statement);
        byte[] source = skeleton.source();
        StringBuilder sql = new StringBuilder();
        List<SqlType> types = new ArrayList<>();
        Map<Integer, String> fixed = new HashMap<>();
        Set<Integer> negative = new HashSet<>();
        int copied = 0;
        for (int i = 0; i < skeleton.literals().size(); i++) {
            Token token = skeleton.literals().get(i);
            boolean signed = token.kind() == Token.Kind.NUMBER
                    && offsets.contains(token.start() - 1)
                    && source[token.start() - 1] == '-';
            if (!signed && !offsets.contains(token.start())) {
                fixed.put(i, skeleton.valueOf(i));
                continue;
            }
            if (signed) {
                negative.add(i);
            }
            types.add(skeleton.typeOf(i));
            sql.append(new String(source, copied, token.start() - (signed ? 1 : 0) - copied, UTF_8))
                    .append(" $")
                    .append(types.size());
            copied = token.end();
        }
        return new Template(
                sql.append(new String(source, copied, source.length - copied, UTF_8))
                        .toString(),
                types,
                fixed,
                negative);
    }

    /** The arguments, as text, that make this the statement with that skeleton; null if none do. */
    public @Nullable List<String> arguments(Skeleton skeleton) {
        List<String> arguments = new ArrayList<>(types.size());
        for (int i = 0; i < skeleton.literals().size(); i++) {
            String value = skeleton.valueOf(i);
            if (!fixed.containsKey(i)) {
                arguments.add(negative.contains(i) ? "-" + value : value);
            } else if (!fixed.get(i).equals(value)) {
                return null;
            }
        }
        return arguments;
    }

    @Override
    public String toString() {
        return "Template";
    }

    private static Set<Integer> variableOffsets(Statement statement) {
        List<Expr> places = new ArrayList<>();
        switch (statement) {
            case Query query -> compared(query.body() instanceof Query.Select select ? select.where() : null, places);
            case Write.Insert it -> it.rows().orElse(List.of()).forEach(places::addAll);
            case Write.Update it -> {
                compared(it.where(), places);
                for (Write.Assignment assignment : it.assignments()) {
                    places.add(assignment.value());
                    compared(assignment.value(), places);
                }
            }
            case Write.Delete it -> compared(it.where(), places);
            case Write.Merge _ -> {}
        }
        return places.stream()
                .filter(Expr.Literal.class::isInstance)
                .map(place -> ((Expr.Literal) place).at().offset())
                .collect(Collectors.toSet());
    }

    private static void compared(@Nullable Expr condition, List<Expr> places) {
        if (condition instanceof Expr.Form form && form.syntax().isLogical()) {
            form.operands().forEach(operand -> compared(operand, places));
            return;
        }
        boolean compares = condition instanceof Expr.Operator operator
                ? OPERATORS.contains(operator.symbol())
                : condition instanceof Expr.Form form
                        && (form.syntax() == Syntax.IN || form.syntax() == Syntax.BETWEEN);
        if (compares && Trees.children(requireNonNull(condition)).getFirst() instanceof Expr.Column) {
            places.addAll(Trees.children(condition));
        }
    }
}
