package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.PathQuery;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.scheme.JsonTest;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;

/** Narrows a test of a JSON document by the tokens of the label {@code json}. */
record PathFilter(Rewriter rewriter) {
    private static final String OPERATION = "testing a document";

    Expr rewrite(JsonTest test) {
        if (!(rewriter.exprs().operand(test.column()) instanceof Operand.Encrypted value
                && value.facets().containsKey(Facet.PATHS))) {
            throw Obstacle.of(rewriter.secrets().origin(test.column()).orElseThrow(), OPERATION, null);
        }
        EncryptedColumn column = value.column();
        boolean contains = test.kind() == PathQuery.Kind.CONTAINS;
        List<Source> steps = test.steps().stream()
                .filter(step -> step.array()
                        || Family.of(rewriter.constant(step.expr(), SqlType.TEXT, column)
                                        .type())
                                != Family.INTEGER)
                .map(step -> texts(step, column))
                .toList();
        List<Source> operands =
                Lists.map(test.operands(), it -> contains ? document(it.expr(), column) : texts(it, column));
        PathQuery query = new PathQuery(column, test.kind(), steps, operands);
        Expr stored = requireNonNull(value.facets().get(Facet.PATHS));
        Expr all = Expr.Operator.of(stored, "@>", tokens(query, false));
        return contains ? all : Expr.Form.of(Syntax.OR, all, Expr.Operator.of(stored, "&&", tokens(query, true)));
    }

    private Expr tokens(PathQuery query, boolean any) {
        return Rewriter.unpack(Facet.PATHS, rewriter.slot(new Slot.Paths(query, any)));
    }

    private Source document(Expr constant, EncryptedColumn column) {
        Constants.Typed typed = rewriter.constant(constant, SqlType.JSONB, column);
        if (!typed.type().is(SqlType.JSONB)) {
            throw Obstacle.of(column, OPERATION, null);
        }
        return typed.source();
    }

    private Source texts(JsonTest.Constant constant, EncryptedColumn column) {
        SqlType wanted = constant.array() ? BuiltinTypes.arrayOf(SqlType.TEXT).orElseThrow() : SqlType.TEXT;
        Constants.Typed typed = rewriter.constant(constant.expr(), wanted, column);
        Optional<SqlType> element = constant.array() ? BuiltinTypes.elementOf(typed.type()) : Optional.of(typed.type());
        if (element.filter(type -> type.is(SqlType.TEXT) || type.is(SqlType.VARCHAR))
                .isEmpty()) {
            throw Obstacle.of(column, OPERATION, null);
        }
        return typed.source();
    }
}
