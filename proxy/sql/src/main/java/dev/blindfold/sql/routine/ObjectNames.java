package dev.blindfold.sql.routine;

import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Only the database knows a type such as regclass. An expression that builds a string from one needs no more than its
 * text, and with that it can be computed on the trusted side.
 *
 * @param sql a query for the expression, with such operands cast to text; empty if it has none but parameters
 * @param printed the parameters of which only the text is used
 */
public record ObjectNames(String sql, Set<Integer> printed) {
    private static final Set<String> PRINTING = Set.of("format", "concat", "concat_ws");

    public static ObjectNames in(Target output) {
        List<Expr> all = new ArrayList<>(Trees.inventory(output.value()).expressions());
        Set<Integer> printed = new HashSet<>();
        List<Expr> operands = all.stream()
                .filter(ObjectNames::prints)
                .flatMap(it -> Trees.children(it).stream())
                .toList();
        operands.forEach(all::remove);
        operands.stream().filter(Expr.Param.class::isInstance).forEach(it -> printed.add(((Expr.Param) it).index()));
        all.stream().filter(Expr.Param.class::isInstance).forEach(it -> printed.remove(((Expr.Param) it).index()));
        Expr cast = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                Expr mapped = super.expr(expr);
                return switch (mapped) {
                    case Expr.Call it
                    when prints(it) -> it.withArguments(Lists.map(it.arguments(), ObjectNames::asText));
                    case Expr.Operator it
                    when prints(it) ->
                        new Expr.Operator(it.name(), Lists.map(it.operands(), ObjectNames::asText), it.at());
                    default -> mapped;
                };
            }
        }.expr(output.value());
        return new ObjectNames(
                cast.equals(output.value())
                        ? ""
                        : Printer.print(Query.of(Query.Select.of(List.of(output.with(cast)), List.of(), null)))
                                .sql(),
                printed);
    }

    private static boolean prints(Expr expr) {
        return switch (expr) {
            case Expr.Call it -> PRINTING.contains(it.function());
            case Expr.Operator it -> it.symbol().equals("||");
            case Expr.Cast it ->
                Set.of("text", "varchar").contains(it.type().names().getLast());
            default -> false;
        };
    }

    private static Expr asText(Expr operand) {
        return Effects.findsObject(operand) ? new Expr.Cast(operand, TypeName.builtin("text")) : operand;
    }

    @Override
    public String toString() {
        return "ObjectNames";
    }
}
