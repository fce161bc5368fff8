package dev.blindfold.server.admin;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;

/** A column of what the database returns. */
record Heading(String name, boolean ciphertext) {
    /** For each column of a rewritten statement. */
    static List<Heading> of(Plan.Direct plan) {
        List<Target> targets = switch (plan.tree()) {
            case Write it -> it.returning();
            case Query it -> it.body() instanceof Query.Select select ? select.targets() : List.of();
        };
        List<Heading> headings = new ArrayList<>(Lists.generate(
                plan.width(), i -> new Heading(i < targets.size() ? nameOf(targets.get(i)) : "", false)));
        for (int place = 0; place < plan.outputs().size(); place++) {
            Formula<Integer> formula = plan.outputs().get(place).orElse(null);
            if (formula != null) {
                mark(formula, headings);
                // The cell keeps its place for the database to compare, even if the value is read from a companion.
                if (formula.operation() instanceof Formula.Decrypt it) {
                    headings.set(place, new Heading(it.column().name(), true));
                }
            }
        }
        return headings;
    }

    /** A column is called ciphertext only if the proxy decrypts it or its value, so that nothing plain can look protected. */
    private static void mark(Formula<Integer> formula, List<Heading> headings) {
        List<Integer> inputs = switch (formula.operation()) {
            case Formula.Known _ -> List.of();
            // The weights that may follow are plain.
            case Formula.Addends _ -> formula.inputs().subList(0, 1);
            default -> formula.inputs();
        };
        for (int input : inputs) {
            String name = formula.operation() instanceof Formula.Decrypt it
                    ? it.column().name()
                    : headings.get(input).name();
            headings.set(input, new Heading(name, true));
        }
        formula.operands().forEach(operand -> mark(operand, headings));
    }

    private static String nameOf(Target target) {
        String name = target.name();
        return target.value() instanceof Expr.Column it
                ? it.name()
                : name != null && !name.startsWith(Facet.HIDDEN_PREFIX) && !name.matches("c\\d+")
                        ? name
                        : Grid.clip(Printer.print(target.value()), 40);
    }
}
