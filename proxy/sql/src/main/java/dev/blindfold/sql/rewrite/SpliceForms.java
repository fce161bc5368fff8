package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The expressions that read or edit part of a spliced value without handling all of it. */
public final class SpliceForms {
    static final String RAW_CELL = "cell";

    private static final Map<String, String> LENGTHS = Map.of(
            "length", "length", "char_length", "length", "character_length", "length", "octet_length", "octet_length");

    /** An expression for the cell to start from, and the edits to make, in order. */
    public record Editing(Expr cell, List<Plan.Edit> edits) {}

    private SpliceForms() {}

    /** A column's cell as it is stored, not decrypted. */
    public static Expr rawCell(Expr.Column column) {
        return Expr.Call.of(Effects.INTERNAL, RAW_CELL, column);
    }

    /** {@code substring} or a length of a spliced value, or null for any other call. */
    static @Nullable Operand slice(Expr.Call call, Operand.Encrypted value, Rewriter rewriter) {
        if (value.column().key().format() != CellFormat.SPLICED || !call.isSimple()) {
            return null;
        }
        String length = LENGTHS.get(call.function());
        boolean measures = length != null
                && call.arguments().size() == 1
                && (value.type().is(SqlType.TEXT) || !call.function().startsWith("char"));
        List<Source> positions = isSubstring(call, value.column(), rewriter.analysis())
                ? arguments(Lists.rest(call.arguments()), SqlType.INTEGER, value.column(), rewriter)
                : null;
        if (!measures && positions == null) {
            return null;
        }
        Formula.Slice slice = positions == null
                ? new Formula.Slice(value.column(), requireNonNull(length), List.of())
                : new Formula.Slice(value.column(), "substring", positions);
        return new Operand.Computed(
                value.column(),
                call.function() + "()",
                Formula.reading(slice, measures ? SqlType.INTEGER : value.type().unmodified(), List.of(value.cell())));
    }

    /** The value that an UPDATE gives a spliced column, as edits of the column itself; null if it is anything else. */
    public static @Nullable Editing editing(Expr value, Expr.Column self, EncryptedColumn column, Analysis analysis) {
        if (column.key().format() != CellFormat.SPLICED
                || column.isChecked()
                || column.type().modifier() != -1) {
            return null;
        }
        Rewriter rewriter = new Rewriter(analysis);
        List<Plan.Edit> edits = new ArrayList<>();
        Expr rest = value;
        while (!rest.equals(self)) {
            List<Expr> operands = Trees.children(rest);
            Plan.Edit.Kind kind;
            List<Source> arguments;
            if (rest instanceof Expr.Operator it && it.symbol().equals("||") && operands.size() == 2) {
                boolean prefix = analysis.effects().isConstant(operands.getFirst());
                kind = prefix ? Plan.Edit.Kind.PREPEND : Plan.Edit.Kind.APPEND;
                operands = prefix ? operands.reversed() : operands;
                arguments = arguments(Lists.rest(operands), column.type(), column, rewriter);
            } else if (rest instanceof Expr.Call it
                    && it.isSimple()
                    && it.function().equals("overlay")
                    && (operands.size() == 3 || operands.size() == 4)) {
                kind = Plan.Edit.Kind.OVERLAY;
                List<Source> placing = arguments(operands.subList(1, 2), column.type(), column, rewriter);
                List<Source> positions =
                        arguments(operands.subList(2, operands.size()), SqlType.INTEGER, column, rewriter);
                arguments = placing == null || positions == null ? null : Lists.concat(placing, positions);
            } else if (rest instanceof Expr.Call it && it.isSimple() && isSubstring(it, column, analysis)) {
                kind = Plan.Edit.Kind.KEEP;
                arguments = arguments(Lists.rest(operands), SqlType.INTEGER, column, rewriter);
            } else {
                return null;
            }
            if (arguments == null) {
                return null;
            }
            edits.addFirst(new Plan.Edit(kind, arguments));
            rest = operands.getFirst();
        }
        return edits.isEmpty() ? null : new Editing(rawCell(self), edits);
    }

    /** On text, {@code substring} with untyped arguments is the one that takes a pattern. */
    private static boolean isSubstring(Expr.Call call, EncryptedColumn column, Analysis analysis) {
        List<Expr> arguments = call.arguments();
        if (arguments.size() != 2 && arguments.size() != 3) {
            return false;
        }
        boolean pattern = !column.type().is(SqlType.BYTEA)
                && Lists.rest(arguments).stream().allMatch(analysis.constants()::isOpen);
        return call.function().equals("substr") || (call.function().equals("substring") && !pattern);
    }

    /** The expressions as constants of a type, or null if one is not. */
    private static @Nullable List<Source> arguments(
            List<Expr> exprs, SqlType type, EncryptedColumn column, Rewriter rewriter) {
        List<Source> sources = new ArrayList<>();
        for (Expr expr : exprs) {
            if (!rewriter.effects().isConstant(expr) || rewriter.effects().isVolatile(Trees.inventory(expr))) {
                return null;
            }
            Constants.Typed value = rewriter.constant(expr, type, column);
            if (Family.of(value.type()) != Family.of(type) || value.type().is(SqlType.BIGINT)) {
                return null;
            }
            sources.add(value.as(type.unmodified(), Values.Coercion.IMPLICIT));
        }
        return sources;
    }
}
