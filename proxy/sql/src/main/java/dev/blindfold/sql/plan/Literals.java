package dev.blindfold.sql.plan;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Settings;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A statement's literals, which PostgreSQL reads once, when the statement is prepared.
 *
 * @param settings those of that moment, for the literals that stay in a plan's SQL
 * @param values the ones that the trusted side evaluates
 */
public record Literals(Settings settings, Map<Source.Text, Datum> values) {
    public static Set<Source.Text> in(Plan plan) {
        Set<Source.Text> found = new LinkedHashSet<>();
        collect(plan, found);
        return found;
    }

    @Override
    public String toString() {
        return "Literals";
    }

    private static void collect(@Nullable Plan plan, Set<Source.Text> found) {
        switch (plan) {
            case null -> {}
            case Plan.Direct it -> {
                it.slots().forEach(slot -> collect(slot, found));
                it.outputs().stream().flatMap(Optional::stream).forEach(formula -> collect(formula, found));
            }
            case Plan.Finished it -> collect(it.fetch(), found);
            case Plan.Staged it -> {
                it.pipeline().plans().forEach(step -> collect(step, found));
                it.pipeline().columns().stream()
                        .flatMap(column -> column.edits().stream())
                        .forEach(edit -> edit.arguments().forEach(argument -> collect(argument, found)));
                collect(it.write(), found);
            }
            case Plan.Locked it -> {
                collect(it.judge(), found);
                collect(it.locks().recheck(), found);
            }
        }
    }

    private static void collect(Slot slot, Set<Source.Text> found) {
        switch (slot) {
            case Slot.Sealed it -> collect(it.sealing().value(), found);
            case Slot.Pool it -> collect(it.sealing().value(), found);
            case Slot.Verdict it -> collect(it.sealing().value(), found);
            case Slot.Probe it -> collect(it.value(), found);
            case Slot.Search it -> collect(it.value(), found);
            case Slot.Spellings it -> collect(it.value(), found);
            case Slot.Tokens it -> it.selection().constants().forEach(constant -> collect(constant, found));
            case Slot.Covers it -> it.selection().constants().forEach(constant -> collect(constant, found));
            case Slot.Paths it ->
                Lists.concat(it.query().steps(), it.query().operands()).forEach(constant -> collect(constant, found));
            case Slot.Outcome it -> collect(it.test(), found);
            case Slot.Packed it -> it.slots().forEach(each -> collect(each, found));
            case Slot.Plain _, Slot.OfScheme _, Slot.Staged _ -> {}
        }
    }

    private static void collect(Formula<Integer> formula, Set<Source.Text> found) {
        if (formula.operation() instanceof Formula.Constant it) {
            collect(it.value(), found);
        } else if (formula.operation() instanceof Formula.Slice it) {
            it.arguments().forEach(argument -> collect(argument, found));
        }
        formula.operands().forEach(operand -> collect(operand, found));
    }

    private static void collect(Source source, Set<Source.Text> found) {
        switch (source) {
            case Source.Text it -> found.add(it);
            case Source.Cast it -> collect(it.value(), found);
            case Source.Unchanged it -> collect(it.value(), found);
            case Source.Finite it -> collect(it.value(), found);
            case Source.Fold it -> collect(it.value(), found);
            case Source.NullTest it -> collect(it.value(), found);
            case Source.Computed it -> collect(it.plan(), found);
            case Source.Reach it -> collect(it.probe(), found);
            case Source.Null _, Source.Argument _ -> {}
        }
    }
}
